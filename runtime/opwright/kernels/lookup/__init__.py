"""The kernels of the ops in `opdefs/lookup/`, a module for each family."""

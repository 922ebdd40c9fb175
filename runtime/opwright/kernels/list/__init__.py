"""The kernels of the ops in `opdefs/list/`, a module for each family."""

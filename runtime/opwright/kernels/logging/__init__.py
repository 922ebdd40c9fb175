"""The kernels of the ops in `opdefs/logging/`, a module for each family."""

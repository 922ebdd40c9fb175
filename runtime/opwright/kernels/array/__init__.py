"""The kernels of the ops in `opdefs/array/`, a module for each family."""

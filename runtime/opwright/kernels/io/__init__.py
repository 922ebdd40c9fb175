"""The kernels of the ops in `opdefs/io/`, a module for each family."""

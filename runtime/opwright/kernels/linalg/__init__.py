"""The kernels of the ops in `opdefs/linalg/`, a module for each family."""

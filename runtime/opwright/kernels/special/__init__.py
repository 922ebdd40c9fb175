"""The kernels of the ops in `opdefs/special/`, a module for each family."""

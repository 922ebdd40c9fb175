"""The kernels of the ops in `opdefs/bitwise/`, a module for each family."""

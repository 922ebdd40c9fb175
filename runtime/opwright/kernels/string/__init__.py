"""The kernels of the ops in `opdefs/string/`, a module for each family."""

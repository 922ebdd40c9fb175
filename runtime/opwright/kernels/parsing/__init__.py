"""The kernels of the ops in `opdefs/parsing/`, a module for each family."""

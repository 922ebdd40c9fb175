"""The kernels of the ops in `opdefs/ctc/`, a module for each family."""

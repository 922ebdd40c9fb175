"""The kernels of the ops in `opdefs/signal/`, a module for each family."""

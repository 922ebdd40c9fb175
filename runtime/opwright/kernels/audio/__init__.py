"""The kernels of the ops in `opdefs/audio/`, a module for each family."""

"""The kernels of the ops in `opdefs/spectral/`, a module for each family."""

"""Kernels of the ops in `opdefs/integrate/`."""

"""Kernels of the ops that compute on quantized levels."""

"""The default back end: straight-line Python that calls NumPy kernels."""

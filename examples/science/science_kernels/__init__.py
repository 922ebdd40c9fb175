"""The kernels that are too long for one expression in a definition."""

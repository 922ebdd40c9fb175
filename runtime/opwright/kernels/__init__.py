"""NumPy kernels of the standard library that are too long for one expression, and the shape rules they share.

A kernel takes arrays and checked attrs, never writes to an input, and refuses bad values with a
plain `ValueError` or `IndexError`: dispatch adds the op's name and makes it an `OpError`.
"""

"""NumPy's functions on traced values, with NumPy's own meaning, written in ops."""

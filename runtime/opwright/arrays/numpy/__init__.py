"""NumPy on traced values, with NumPy's own meaning, written in ops.

`protocols` takes a call from NumPy, and finds in `table` the implementation that a module of `functions` registered.
"""

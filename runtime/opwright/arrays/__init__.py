"""Mutable traced arrays.

A trace records immutable values. User code is given a `TracedArray` around each, which turns NumPy's writes and
views into ops on those values. So no transform knows of writes, and a value that was read earlier never changes.
"""

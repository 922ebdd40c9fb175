"""Comparing two versions of a library, for `opwright compat`."""

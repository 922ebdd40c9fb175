"""The implementations, a module for each family. All are imported when NumPy is first called on a tracer."""

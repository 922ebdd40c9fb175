"""SciPy's functions for traced values. Each module or package here has the name of the subpackage that it covers."""

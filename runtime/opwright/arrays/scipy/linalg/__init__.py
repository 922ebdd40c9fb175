"""`scipy.linalg`. Importing this registers its functions."""

from opwright.arrays.scipy.linalg import builders, factorizations, matrix_functions, solvers  # noqa: F401

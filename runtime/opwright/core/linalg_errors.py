"""The error of linear algebra. It stands apart from `errors.py`, which the generator imports without NumPy."""

from numpy.linalg import LinAlgError

from opwright.core.errors import OpValueError


class OpLinAlgError(OpValueError, LinAlgError):
    """A matrix is singular, or otherwise unfit for the factorization that was asked for."""

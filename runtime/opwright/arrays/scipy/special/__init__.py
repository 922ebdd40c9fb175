"""`scipy.special`. Importing this registers its functions."""

from opwright.arrays.scipy.special import softmax, ufuncs  # noqa: F401

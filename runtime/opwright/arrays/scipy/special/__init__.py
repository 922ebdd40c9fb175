"""`scipy.special`. Importing this registers its functions."""

from opwright.arrays.scipy.special import bessel, gamma, polynomials, softmax, ufuncs  # noqa: F401

"""`scipy.stats`. Importing this registers its distributions and functions."""

from opwright.arrays.scipy.stats import continuous, discrete, multivariate, summaries  # noqa: F401

"""`scipy.signal`. Importing this registers its functions."""

from opwright.arrays.scipy.signal import convolution, filters, spectra  # noqa: F401

"""Ufuncs of `scipy.special` that are not just one op. This is loaded only once SciPy is."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from opwright.autodiff.numpy.table import IMPLEMENTATIONS
from opwright_ops import raw

IMPLEMENTATIONS.update(
    {
        special.logit: lambda p: np.log(p / (1 - p)),
        special.log_expit: lambda x: -raw.Softplus(-x),
        special.ndtr: lambda x: raw.Erfc(-x * math.sqrt(0.5)) / 2,
        special.xlogy: raw.Xlogy,
        special.xlog1py: raw.Xlog1py,
        special.log1p: raw.Log1p,
        special.expm1: raw.Expm1,
    }
)

"""JAX's counterparts of NumPy's and SciPy's ufuncs. An op that needs any other runs its kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.special

from opwright.core.dtypes import DType

_OF_REAL_NUMBERS = ("erf", "erfc", "erfinv", "expit", "gammaln", "i0e", "i1e", "ndtr", "ndtri")
"""The special functions that JAX computes as accurately as SciPy does."""

_SPECIAL = {getattr(scipy.special, name): getattr(jax.scipy.special, name) for name in _OF_REAL_NUMBERS}


def find_ufunc(function: np.ufunc, dtype: DType) -> Callable[..., Any] | None:
    """The function of JAX that means the same for operands of `dtype`, if there is one."""
    if getattr(np, function.__name__, None) is function:
        return getattr(jnp, function.__name__, None)
    return None if dtype.kind == "c" else _SPECIAL.get(function)

"""Living without 64-bit types, which JAX has only under `jax_enable_x64`.

An op's dtypes do not depend on that option. Where one has 64 bits, JAX's array holds its 32-bit counterpart: a kernel
is given it widened, and its result is narrowed.
"""

from __future__ import annotations

import jax
import numpy as np

from opwright.core.dtypes import DType


def narrow(dtype: DType) -> DType:
    """The dtype in which JAX now holds values of `dtype`."""
    return np.dtype(jax.dtypes.canonicalize_dtype(dtype)) if dtype.kind in "iufc" else dtype

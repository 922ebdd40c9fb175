"""NumPy's functions without what is wrapped around them, which on a few elements takes as long as their work.

Most first search their arguments for an `__array_function__` override. A kernel's plain arrays never have one.
"""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy._core import umath

Function = TypeVar("Function")


def _unwrapped(function: Function) -> Function:
    return function.__wrapped__  # type: ignore[attr-defined, no-any-return]


bincount = _unwrapped(np.bincount)
concatenate = _unwrapped(np.concatenate)
copyto = _unwrapped(np.copyto)
count_nonzero = _unwrapped(np.count_nonzero)
putmask = _unwrapped(np.putmask)
ravel_multi_index = _unwrapped(np.ravel_multi_index)
unravel_index = _unwrapped(np.unravel_index)
vdot = _unwrapped(np.vdot)
where = _unwrapped(np.where)

clip: Any = umath.clip  # type: ignore[attr-defined]
"""The ufunc that `ndarray.clip` calls."""

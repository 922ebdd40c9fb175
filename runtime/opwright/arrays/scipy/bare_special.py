"""`scipy.special`, with ufuncs that are ufuncs.

Under `SCIPY_ARRAY_API=1`, SciPy puts many of them inside functions that convert their arguments. Only the ufunc itself
hands a call over to a tracer.
"""

from __future__ import annotations

from typing import Any

import scipy.special

from opwright.arrays.scipy.table import unwrap_ufunc


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    globals()[name] = function = unwrap_ufunc(getattr(scipy.special, name))
    return function

"""Correcting the few elements for which a quick formula fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.kernels.array.filling import stretched
from opwright.kernels.shared.masks import anywhere


def amended(result: Any, where: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """`result`, overwritten `where` with `function` of the matching elements of `arguments`."""
    if not anywhere(where):
        return result
    result = np.asarray(result)
    shape = result.shape
    where = stretched(where, shape)
    result[where] = function(*[stretched(x, shape)[where] for x in arguments])
    return result

"""Correcting the few elements for which a quick formula fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.kernels.filling import fill
from opwright.kernels.masks import anywhere


def amended(result: Any, where: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """`result`, overwritten `where` with `function` of the matching elements of `arguments`."""
    if not anywhere(where):
        return result
    result = np.asarray(result)
    shape = result.shape
    where = _spread(where, shape)
    result[where] = function(*[_spread(x, shape)[where] for x in arguments])
    return result


def _spread(x: Any, shape: tuple[int, ...]) -> Any:
    return x if x.shape == shape else fill(shape, x)

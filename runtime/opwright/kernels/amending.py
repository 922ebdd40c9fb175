"""Correcting the few elements for which a quick formula fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np


def amended(result: Any, where: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """`result`, overwritten `where` with `function` of the matching elements of `arguments`."""
    if not np.count_nonzero(where):
        return result
    result = np.asarray(result)
    where = np.broadcast_to(where, result.shape)
    result[where] = function(*(np.broadcast_to(argument, result.shape)[where] for argument in arguments))
    return result

"""Arrays that nobody can write to."""

from __future__ import annotations

from typing import Any

import numpy as np


def can_change(array: Any) -> bool:
    """Whether anyone could write to `array`, or to the memory that it is a view of."""
    while isinstance(array, np.ndarray):
        if array.flags.writeable:
            return True
        array = array.base
    return array is not None and not isinstance(array, bytes)


def frozen(value: Any) -> Any:
    """`value` if it can never change, and otherwise a read-only copy."""
    if isinstance(value, np.ndarray) and can_change(value):
        value = value.copy()
        value.setflags(write=False)
    return value

"""Finding out who can write to an array's memory, and copying the array where that would be unsafe."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray


def can_change(array: Any) -> bool:
    """Whether anyone could write to `array`, or to the memory that it is a view of."""
    while isinstance(array, np.ndarray):
        if array.flags.writeable:
            return True
        array = array.base
    return array is not None and not isinstance(array, bytes)


def freeze_array(value: Any) -> Any:
    """`value` if it can never change, and otherwise a read-only copy."""
    if isinstance(value, np.ndarray) and can_change(value):
        value = value.copy()
        value.setflags(False)
    return value


def copy_if_shared(results: list[Any], others: Sequence[Any]) -> list[Any]:
    """`results`, copied where need be so that each is writable and shares no memory with another, or with `others`."""
    owners = set(map(id, others))
    for place, value in enumerate(results):
        if type(value) is ndarray:
            owner = id(value)
            if value.base is not None:
                owner = id(value.base)
                owners.update([id(other.base) for other in others if type(other) is np.ndarray])
                others = ()
            if owner in owners or not value.flags.writeable:
                results[place] = value.copy()
            owners.add(owner)
    return results


def is_sole_reference(arrays: list[Any], place: int) -> bool:
    """Whether this list is the only way to reach the memory of `arrays[place]`, so that its holder may write there."""
    # Two references are the holder's and the argument's. A view refers to the array that owns its memory.
    if sys.getrefcount(arrays[place]) > 2 or not arrays[place].flags.writeable:
        return False
    array = arrays[place]
    if type(array.base) is not np.ndarray:
        return bool(array.flags.owndata)
    is_whole = array.flags.forc and array.nbytes == array.base.nbytes
    return bool(is_whole and array.base.flags.owndata and sys.getrefcount(array.base) == 2)

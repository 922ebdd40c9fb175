"""Private copies of the caller's arrays, so that a later write to one cannot change a gradient."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray

from opwright.core.dtypes import Array
from opwright.core.ownership import can_change

_CHEAPER_TO_COPY_BYTES = 8192
"""Up to this size, copying an array is quicker than finding out whether it has to be copied."""


class Snapshots:
    """The copies that one trace has made of arrays that its backward pass will read."""

    def __init__(self) -> None:
        self._latest: dict[int, Array] = {}
        self.borrowed: set[int] = set()
        """The owners, by id, of large arguments that are copied only if a rule turns out to read them."""

    def borrow(self, value: Any) -> Any:
        """Like `take`, but leaves a large array uncopied until it is needed."""
        if type(value) is not ndarray:
            return value
        if value.nbytes <= _CHEAPER_TO_COPY_BYTES:
            return value.copy()
        self.borrowed.add(_find_owner_id(value))
        return value

    def is_borrowed(self, value: Any) -> bool:
        return type(value) is np.ndarray and _find_owner_id(value) in self.borrowed

    def take(self, value: Any) -> Any:
        """Return a copy of `value` if anyone could write to it. A large, unchanged array is copied only once."""
        if type(value) is not ndarray:
            return value
        if value.nbytes <= _CHEAPER_TO_COPY_BYTES:
            return value.copy() if value.base is not None or value.flags.writeable else value
        if not can_change(value):
            return value
        if any(size > 1 and not step for size, step in zip(value.shape, value.strides, strict=True)):
            # Copy only what a broadcast view repeats.
            return np.broadcast_to(
                self.take(value[tuple(slice(None if step else 1) for step in value.strides)]), value.shape
            )
        copy = self._latest.get(id(value))
        if copy is None or not have_same_bits(copy, value):
            copy = self._latest[id(value)] = value.copy(order="K")
        return copy


def _find_owner_id(array: Array) -> int:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return id(array)


def have_same_bits(first: Array, second: Array) -> bool:
    if first.dtype != second.dtype or first.shape != second.shape or first.dtype.hasobject:
        return False
    if first.dtype.kind == "c":
        return have_same_bits(first.real, second.real) and have_same_bits(first.imag, second.imag)
    bits = f"u{first.itemsize}"
    return bool((first.view(bits) == second.view(bits)).all())

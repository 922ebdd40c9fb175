"""Numbers as arrays without axes. Converting a Python number takes NumPy as long as the rest of a small call."""

from __future__ import annotations

import functools

import numpy as np

from opwright.core.dtypes import Array, DType


class Constant(dict[DType, Array]):
    """One number, by dtype."""

    def __init__(self, number: float) -> None:
        self._number = number

    def __missing__(self, dtype: DType) -> Array:
        array = self[dtype] = np.array(self._number, dtype)
        array.setflags(write=False)
        return array


ZERO, HALF, ONE, TWO, SIX, INFINITY, NAN = map(Constant, (0, 0.5, 1, 2, 6, np.inf, np.nan))
MINUS_HALF = Constant(-0.5)


@functools.lru_cache(maxsize=256)
def operands(dtype: DType, *numbers: float) -> list[Array]:
    """For numbers that follow from attrs and shapes. They are shared: never write to one, nor return it."""
    return [np.array(number, dtype) for number in numbers]

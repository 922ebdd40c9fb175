"""Seeded inputs, in the sizes that lead kernels down their different paths."""

import math
from typing import NamedTuple

import numpy as np


class Size(NamedTuple):
    name: str
    rows: int
    columns: int
    batch: int
    side: int
    """The height of an image, and the order of a matrix to factorise."""
    depth: int


# Odd lengths leave a remainder wherever work is cut into blocks.
EMPTY = Size("empty", 0, 6, 0, 6, 4)
SMALL = Size("small", 5, 6, 2, 6, 4)
MEDIUM = Size("medium", 67, 70, 3, 17, 8)
LARGE = Size("large", 727, 730, 2, 51, 64)
"""A float32 matrix of this size has over 2 MiB, from which elementwise work is done in blocks."""
HUGE = Size("huge", 2053, 2056, 2, 51, 64)
"""A float32 matrix of this size has over 16 MiB, from which even the cheapest work is shared among threads."""

_UNIFORM = np.random.default_rng(0).random(2**20 + 7)


class Draw:
    """Makes the arrays of one trial. Given `special` values, it mixes them in and rounds the rest, to cause ties."""

    def __init__(self, size, dtype, special=None):
        self.size, self.dtype, self.special = size, dtype, special
        _, self.rows, self.columns, self.batch, self.side, self.depth = size
        self.random = np.random.default_rng(size.rows)

    def __call__(self, *shape, low=-4, high=4):
        """An array of the trial's dtype, which is a matrix unless `shape` is given."""
        values = self.plain(*shape, low=low, high=high)
        if self.special is not None and self.dtype.kind not in "bO":
            flat = values.reshape(-1)
            if self.dtype.kind not in "iuc":
                flat[:] = np.clip(np.round(flat * 2) / 2, low, high)
            if len(self.special):
                # Only the first third is touched, so that some rows still reduce to finite numbers.
                places = self.indices(-(-flat.size // 3), -(-flat.size // 4))
                flat[places] = self.random.choice(np.array(self.special, self.dtype), len(places))
        return values

    def plain(self, *shape, low=-4, high=4, dtype=None):
        """An array without special values."""
        shape, dtype = shape or (self.rows, self.columns), np.dtype(dtype or self.dtype)
        low = max(low, 0) if dtype.kind == "u" else low
        values = self._uniform(shape, low, high)
        match dtype.kind:
            case "b":
                return values > (low + high) / 2
            case "O":
                return np.array([b"", b"a", b"Bc", b"d e", "é".encode()], object)[self.indices(5, *shape)]
            case "c":
                values = values + 1j * self._uniform(shape, low, high)
            case "i" | "u":
                values = np.round(values)
        return values.astype(dtype)

    def _uniform(self, shape, low, high):
        # Slicing one long run of numbers takes a fraction of the time of drawing new ones.
        count = math.prod(shape)
        pool = _UNIFORM if count < len(_UNIFORM) else np.tile(_UNIFORM, count // len(_UNIFORM) + 1)
        start = self.random.integers(len(pool) - count)
        return (pool[start : start + count] * (high - low) + low).reshape(shape)

    def floats(self, *shape, low=-4, high=4):
        return self.plain(*shape, low=low, high=high, dtype=np.float32)

    def scalar(self, value):
        return np.array(b"a", object) if self.dtype == object else np.array(value).astype(self.dtype)

    def indices(self, limit, *shape, dtype=np.int32):
        return self.random.integers(0, max(limit, 1), shape, dtype)

    def permutation(self, length):
        return self.random.permutation(length).astype(np.int32)

    def images(self, depth=None, **limits):
        return self(self.batch, self.side, self.side + 3, depth or self.depth, **limits)

    def volumes(self):
        side = self.side // 5 + 4
        return self(self.batch, side, side + 1, side + 2, self.depth // 2)

"""The Cooley-Tukey transform, whose short transforms are products with constant matrices."""

from __future__ import annotations

import math

import numpy as np

from opwright.backends.primitives import IrreducibleError, Value, build
from opwright.backends.primitives.compositions import move_axis

_LONGEST_PRODUCT = 32
_LONGEST = 4096
"""A longer transform takes so long that a call of the library costs nothing beside it."""


def _find_radix(length: int) -> int:
    """The largest factor of `length` that is no greater than its square root, and is short enough for a product."""
    return max(radix for radix in range(1, min(math.isqrt(length), _LONGEST_PRODUCT) + 1) if length % radix == 0)


def check_length(length: int) -> None:
    rest = length
    while rest <= _LONGEST and (radix := _find_radix(rest)) > 1:
        rest //= radix
    if rest > 4 * _LONGEST_PRODUCT:
        raise IrreducibleError("the library is quicker for a Fourier transform of this length")


def _make_roots(rows: int, columns: int, length: int, like: Value) -> Value:
    turns = np.outer(np.arange(rows), np.arange(columns)) % length / length
    roots = np.exp(-2j * np.pi * turns)
    # At each quarter turn the root is exact, so that a real signal's mean has no imaginary part.
    return build.constant(np.where(4 * turns % 1 == 0, roots.round(), roots), like.dtype)


def transform(z: Value) -> Value:
    # The zeros of the matrices would turn an infinity into NaN.
    z = build.guard(z, build.ufunc(np.isfinite, z))
    return build.reshape(_transform_rows(build.reshape(z, (z.size // z.shape[-1], z.shape[-1]))), z.shape)


def _transform_rows(z: Value) -> Value:
    count, length = z.shape
    if length <= _LONGEST_PRODUCT or (radix := _find_radix(length)) == 1:
        return build.matmul(z, _make_roots(length, length, length, z))
    rest = length // radix
    columns = build.matmul(_make_roots(radix, radix, radix, z), build.reshape(z, (count, radix, rest)))
    turned = build.ufunc(np.multiply, columns, _make_roots(radix, rest, length, z))
    rows = _transform_rows(build.reshape(turned, (count * radix, rest)))
    return build.reshape(move_axis(build.reshape(rows, (count, radix, rest)), 1, 2), z.shape)

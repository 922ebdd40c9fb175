"""Axes, which may count from the end, and shapes that gain or lose some. Sizes may be unknown."""

from __future__ import annotations

import functools
from typing import Any

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, flat


def from_front(axis: int, rank: int) -> int:
    """`axis`, which may count from the end, as counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for an array of rank {rank}")
    return axis % rank


def single(static: Any) -> Any:
    """The one number, perhaps unknown, in a static input that may be wrapped in axes of size one."""
    return single(static[0]) if isinstance(static, tuple) else static


def listed(axes: Array) -> tuple[int, ...]:
    return tuple(axes.tolist()) if axes.ndim == 1 else tuple(axes.ravel().tolist()) if axes.ndim else (axes.item(),)


@functools.lru_cache(maxsize=1024)
def are_distinct(axes: Any, rank: Any) -> bool:
    axes = flat(axes)
    return all(-rank <= axis < rank for axis in axes) and len({axis % rank for axis in axes}) == len(axes)


def resized(shape: Any, axis: Any, *sizes: Any) -> tuple[Any, ...]:
    """`shape` with `sizes` in place of its size along `axis`."""
    if isinstance(axis, Unknown):
        return tuple(Unknown() for _ in range(len(shape) - 1 + len(sizes)))
    at = from_front(axis, len(shape))
    return (*shape[:at], *sizes, *shape[at + 1 :])


def inserted(shape: Any, axis: Any, size: Any) -> tuple[Any, ...]:
    """`shape` with a new axis, which is `axis` of the result."""
    if isinstance(axis, Unknown):
        return tuple(Unknown() for _ in range(len(shape) + 1))
    at = from_front(axis, len(shape) + 1)
    return (*shape[:at], size, *shape[at:])


def reduced(shape: Any, axes: Any, keep_dims: bool) -> tuple[Any, ...]:
    gone = {int(axis) % len(shape) for axis in flat(axes)}
    return tuple(1 if axis in gone else size for axis, size in enumerate(shape) if keep_dims or axis not in gone)

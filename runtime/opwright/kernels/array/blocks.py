"""Moving blocks of an image into its channels or its batch, and back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.padding import pad, padded
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared.indices import moved

# The axes of each layout, with the block's position (`yx`) first in space and then in depth.
_AXES = {"NHWC": ("nhywxc", "nhwyxc"), "NCHW": ("nchywx", "nyxchw"), "NCHW_VECT_C": ("nchywxv", "nyxchwv")}
_VECTOR = 4
_QUICKER_AS_IT_IS = 1024


def _divided(size: Any, divisor: Any, what: str) -> Any:
    if (size % divisor == 0) is False:
        raise ValueError(f"{what}, {size}, must be a multiple of {divisor}")
    return size // divisor


def _image_sizes(shape: Any, layout: str) -> tuple[Any, Any, Any, Any]:
    return shape[0], shape[layout.index("H")], shape[layout.index("W")], shape[layout.index("C")]


def _image_shape(n: Any, h: Any, w: Any, c: Any, layout: str) -> tuple[Any, ...]:
    return (n, h, w, c) if layout == "NHWC" else (n, c, h, w) if layout == "NCHW" else (n, c, h, w, _VECTOR)


def deepened(shape: Any, block: int, layout: str) -> tuple[Any, ...]:
    n, h, w, c = _image_sizes(shape, layout)
    return _image_shape(n, _divided(h, block, "the height"), _divided(w, block, "the width"), c * block**2, layout)


def widened(shape: Any, block: int, layout: str) -> tuple[Any, ...]:
    n, h, w, c = _image_sizes(shape, layout)
    return _image_shape(n, h * block, w * block, _divided(c, block**2, "the depth"), layout)


@remembered
def _depth_plan(shape: tuple[int, ...], block: int, layout: str, to_depth: bool) -> tuple[Any, Any, Any]:
    result = (deepened if to_depth else widened)(shape, block, layout)
    spatial, deep = (shape, result) if to_depth else (result, shape)
    n, h, w, _ = _image_sizes(deep, layout)
    sizes = {"n": n, "h": h, "w": w, "c": spatial[layout.index("C")], "y": block, "x": block, "v": _VECTOR}
    source, destination = _AXES[layout][:: 1 if to_depth else -1]
    return tuple(sizes[axis] for axis in source), tuple(map(source.index, destination)), result


def space_to_depth(x: Array, block: int, layout: str) -> Array:
    return moved(_by_depth_plan, x, x.size, block, layout, True)


def depth_to_space(x: Array, block: int, layout: str) -> Array:
    return moved(_by_depth_plan, x, x.size, block, layout, False)


def _by_depth_plan(x: Array, block: int, layout: str, to_depth: bool) -> Array:
    return _rearranged(x, *_depth_plan(x.shape, block, layout, to_depth))


def _rearranged(x: Array, split: tuple[int, ...], order: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    if x.size > _QUICKER_AS_IT_IS and x.flags.c_contiguous and not x.dtype.hasobject:
        # NumPy is slow to copy many short runs, unless it takes each for one element.
        moved = max([place + 1 for place, axis in enumerate(order) if place != axis], default=0)
        runs = x.ravel().view(f"V{math.prod(split[moved:]) * x.itemsize}").reshape(split[:moved])
        return runs.transpose(order[:moved]).ravel().view(x.dtype).reshape(shape)
    return x.reshape(split).transpose(order).reshape(shape)


def _check_blocks(blocks: Any) -> None:
    if any((block < 1) is True for block in blocks):
        raise ValueError(f"block sizes must be positive, got {list(blocks)}")


def batched_blocks(shape: Any, blocks: Any, paddings: Any) -> tuple[Any, ...]:
    _check_blocks(blocks)
    extents = padded(shape[1 : len(blocks) + 1], paddings)
    counts = (_divided(extents[axis], block, "a padded size") for axis, block in enumerate(blocks))
    return (shape[0] * math.prod(blocks), *counts, *shape[len(blocks) + 1 :])


def unbatched_blocks(shape: Any, blocks: Any, crops: Any) -> tuple[Any, ...]:
    _check_blocks(blocks)
    extents = []
    for axis, block in enumerate(blocks):
        before, after, whole = crops[axis][0], crops[axis][1], shape[axis + 1] * block
        if any(fault is True for fault in (before < 0, after < 0, before + after > whole)):
            raise ValueError(f"cannot crop {before} and {after} from an axis of size {whole}")
        extents.append(whole - before - after)
    return (_divided(shape[0], math.prod(blocks), "the batch size"), *extents, *shape[len(blocks) + 1 :])


@remembered
def _batch_plan(shape: tuple[int, ...], blocks: tuple[int, ...], widths: Any, to_batch: bool) -> tuple[Any, ...]:
    """The widths to pad by or the index that crops, and how to rearrange an array whose margins are in place."""
    margins = tuple(zip(widths[::2], widths[1::2], strict=True))
    result = (batched_blocks if to_batch else unbatched_blocks)(shape, blocks, margins)
    (n, *_), (_, *counts) = (shape, result) if to_batch else (result, shape)
    counts, rest = counts[: len(blocks)], counts[len(blocks) :]
    split = (n, *(size for pair in zip(counts, blocks, strict=True) for size in pair), math.prod(rest))
    order = (*range(2, len(split) - 1, 2), 0, *range(1, len(split), 2))
    if to_batch:
        return (0, 0, *widths) + (0, 0) * len(rest), split, order, result
    uncropped = (n, *(count * block for count, block in zip(counts, blocks, strict=True)), *rest)
    cropping = (slice(None), *(slice(before, -after or None) for before, after in margins))
    return cropping, tuple(split[axis] for axis in order), tuple(np.argsort(order).tolist()), uncropped


def space_to_batch(x: Array, blocks: tuple[int, ...], paddings: Array) -> Array:
    widths, split, order, shape = _batch_plan(x.shape, blocks, tuple(paddings.ravel().tolist()), True)
    whole = pad(x, widths)
    return moved(_rearranged, whole, whole.size, split, order, shape)


def batch_to_space(x: Array, blocks: tuple[int, ...], crops: Array) -> Array:
    return moved(_batch_to_space, x, x.size, blocks, tuple(crops.ravel().tolist()))


def _batch_to_space(x: Array, blocks: tuple[int, ...], widths: tuple[int, ...]) -> Any:
    cropping, split, order, shape = _batch_plan(x.shape, blocks, widths, False)
    return _rearranged(x, split, order, shape)[cropping]

"""Moving blocks of an image into its channels or its batch, and back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import known_false, known_true
from opwright.kernels.array.padding import pad, padded_shape
from opwright.kernels.shared.caching import cache_by_shape

# For each layout, the order of the axes before and after `SpaceToDepth`. `y` and `x` are the position within a block.
_AXES = {"NHWC": ("nhywxc", "nhwyxc"), "NCHW": ("nchywx", "nyxchw"), "NCHW_VECT_C": ("nchywxv", "nyxchwv")}
_VECTOR = 4


def _divide_exactly(size: Any, divisor: Any, what: str) -> Any:
    if known_false(size % divisor == 0):
        raise ValueError(f"{what}, {size}, must be a multiple of {divisor}")
    return size // divisor


def _unpack_image_shape(shape: Any, layout: str) -> tuple[Any, Any, Any, Any]:
    return shape[0], shape[layout.index("H")], shape[layout.index("W")], shape[layout.index("C")]


def _make_image_shape(n: Any, h: Any, w: Any, c: Any, layout: str) -> tuple[Any, ...]:
    return (n, h, w, c) if layout == "NHWC" else (n, c, h, w) if layout == "NCHW" else (n, c, h, w, _VECTOR)


def space_to_depth_shape(shape: Any, block: int, layout: str) -> tuple[Any, ...]:
    n, h, w, c = _unpack_image_shape(shape, layout)
    return _make_image_shape(
        n, _divide_exactly(h, block, "the height"), _divide_exactly(w, block, "the width"), c * block**2, layout
    )


def depth_to_space_shape(shape: Any, block: int, layout: str) -> tuple[Any, ...]:
    n, h, w, c = _unpack_image_shape(shape, layout)
    return _make_image_shape(n, h * block, w * block, _divide_exactly(c, block**2, "the depth"), layout)


@cache_by_shape
def plan_depth_move(shape: tuple[int, ...], block: int, layout: str, to_depth: bool) -> tuple[Any, Any, Any]:
    """Return the shape that splits the blocks off as axes, the order to put those axes in, and the final shape."""
    result = (space_to_depth_shape if to_depth else depth_to_space_shape)(shape, block, layout)
    spatial, deep = (shape, result) if to_depth else (result, shape)
    n, h, w, _ = _unpack_image_shape(deep, layout)
    sizes = {"n": n, "h": h, "w": w, "c": spatial[layout.index("C")], "y": block, "x": block, "v": _VECTOR}
    source, destination = _AXES[layout][:: 1 if to_depth else -1]
    return tuple(sizes[axis] for axis in source), tuple(map(source.index, destination)), result


def move_depth(x: Array, block: int, layout: str, to_depth: bool) -> Array:
    return _rearrange(x, *plan_depth_move(x.shape, block, layout, to_depth))


def _rearrange(x: Array, split: tuple[int, ...], order: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    return x.reshape(split).transpose(order).reshape(shape)


def _check_blocks(blocks: Any) -> None:
    if any(known_true(block < 1) for block in blocks):
        raise ValueError(f"block sizes must be positive, got {list(blocks)}")


def space_to_batch_shape(shape: Any, blocks: Any, paddings: Any) -> tuple[Any, ...]:
    _check_blocks(blocks)
    extents = padded_shape(shape[1 : len(blocks) + 1], paddings)
    counts = (_divide_exactly(extents[axis], block, "a padded size") for axis, block in enumerate(blocks))
    return (shape[0] * math.prod(blocks), *counts, *shape[len(blocks) + 1 :])


def batch_to_space_shape(shape: Any, blocks: Any, crops: Any) -> tuple[Any, ...]:
    _check_blocks(blocks)
    extents = []
    for axis, block in enumerate(blocks):
        before, after, whole = crops[axis][0], crops[axis][1], shape[axis + 1] * block
        if any(known_true(fault) for fault in (before < 0, after < 0, before + after > whole)):
            raise ValueError(f"cannot crop {before} and {after} from an axis of size {whole}")
        extents.append(whole - before - after)
    return (_divide_exactly(shape[0], math.prod(blocks), "the batch size"), *extents, *shape[len(blocks) + 1 :])


@cache_by_shape
def plan_batch_move(shape: tuple[int, ...], blocks: tuple[int, ...], widths: Any, to_batch: bool) -> tuple[Any, ...]:
    """Return the widths to pad by (or the index that crops), and then the three arguments of `_rearrange`."""
    margins = tuple(zip(widths[::2], widths[1::2], strict=True))
    result = (space_to_batch_shape if to_batch else batch_to_space_shape)(shape, blocks, margins)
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
    widths, split, order, shape = plan_batch_move(x.shape, blocks, tuple(paddings.ravel().tolist()), True)
    return _rearrange(pad(x, widths), split, order, shape)


def batch_to_space(x: Array, blocks: tuple[int, ...], crops: Array) -> Any:
    cropping, split, order, shape = plan_batch_move(x.shape, blocks, tuple(crops.ravel().tolist()), False)
    return _rearrange(x, split, order, shape)[cropping]

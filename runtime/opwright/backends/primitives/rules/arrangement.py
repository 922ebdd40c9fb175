"""The ops that make arrays, and that reshape, join and pad them."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import (
    fill,
    flip,
    get_axis,
    get_constant,
    get_integers,
    pad,
    slice_axis,
)
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.backends.primitives.rules.lists import reduce_list_constant
from opwright.core import shapes
from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.kernels.array.blocks import plan_batch_move, plan_depth_move
from opwright.kernels.array.reordering import make_reversing_index
from opwright.kernels.shared.axes import normalize_axis, replace_axis
from opwright_ops import raw


def _get_shape(result: Spec, *statics: Value) -> Any:
    """The shape of the result. It was inferred from these inputs, so they have to be constants."""
    for static in statics:
        get_constant(static)
    return result.shape


@reduces(raw.Const)
def _constant(result: Spec, value: Any, dtype: Any) -> Value:
    return reduce_list_constant(value) if isinstance(value, Handle) else build.constant(value, result.dtype)


@reduces(raw.Identity, raw.StopGradient, raw.Snapshot, raw.DeepCopy, raw.GuaranteeConst)
@reduces(raw.PreventGradient, raw.EnsureShape, raw.PlaceholderWithDefault, raw.IdentityN)
def _identity(result: Any, x: Any, **_: Any) -> Any:
    return x


@reduces(raw.Shape)
def _shape(result: Spec, input: Value, out_type: Any) -> Value:
    return build.sizes(input.shape, result.dtype)


@reduces(raw.ShapeN)
def _shapes(results: list[Spec], input: list[Value], out_type: Any) -> list[Value]:
    return [build.constant(x.shape, out_type) for x in input]


@reduces(raw.Size)
def _size(result: Spec, input: Value, out_type: Any) -> Value:
    return build.sizes(input.size, result.dtype)


@reduces(raw.BroadcastArgs)
def _broadcast_sizes(result: Spec, s0: Value, s1: Value) -> Value:
    return build.sizes(shapes.broadcast(get_integers(s0), get_integers(s1)), result.dtype)


@reduces(raw.BroadcastGradientArgs)
def _find_broadcast_axes(results: Any, s0: Value, s1: Value) -> Any:
    first, second = get_integers(s0), get_integers(s1)
    if not shapes.broadcasts(first, second):
        raise IrreducibleError("the shapes do not broadcast")
    # The axes depend only on which sizes are 1, so 2 stands for every other size, which may be symbolic.
    stand_ins = [np.array([1 if size == 1 else 2 for size in sizes], s0.dtype) for sizes in (first, second)]
    return [build.constant(axes) for axes in raw.BroadcastGradientArgs(*stand_ins)]


@reduces(raw.Rank)
def _rank(result: Spec, input: Value) -> Value:
    return build.constant(input.ndim, result.dtype)


@reduces(raw.ZerosLike)
def _zeros_like(result: Spec, x: Value) -> Value:
    return build.new_list(build.list_length(x), x.items) if x.items else fill(x.shape, 0, x.dtype)


@reduces(raw.OnesLike)
def _ones_like(result: Spec, x: Value) -> Value:
    return fill(x.shape, 1, x.dtype)


@reduces(raw.Fill)
def _fill(result: Spec, dims: Value, value: Value) -> Value:
    return build.broadcast(build.reshape(value, ()), _get_shape(result, dims))


@reduces(raw.BroadcastTo)
def _broadcast(result: Spec, input: Value, shape: Value) -> Value:
    return build.broadcast(input, _get_shape(result, shape))


@reduces(raw.Reshape, raw.ExpandDims, raw.Squeeze)
def _reshape(result: Spec, x: Value, *statics: Value, **_: Any) -> Value:
    return build.reshape(x, _get_shape(result, *statics))


@reduces(raw.Transpose)
def _transpose(result: Spec, x: Value, perm: Value) -> Value:
    return build.transpose(x, [axis % x.ndim for axis in get_integers(perm)])


@reduces(raw.ConcatV2)
def _concatenate(result: Spec, values: list[Value], axis: Value) -> Value:
    if result.shape is None or any(value.ndim != len(result.shape) or not value.ndim for value in values):
        raise IrreducibleError("it joins arrays of different ranks")
    joined = build.concatenate(values, get_axis(axis, len(result.shape)))
    if joined.shape != result.shape:
        raise IrreducibleError("it joins empty arrays of different shapes")
    return joined


@reduces(raw.Pack)
def _stack(result: Spec, values: list[Value], axis: int) -> Value:
    axis, shape = axis % (values[0].ndim + 1), values[0].shape
    return build.concatenate([build.reshape(value, (*shape[:axis], 1, *shape[axis:])) for value in values], axis)


@reduces(raw.Unpack)
def _unstack(results: list[Any], value: Value, num: int, axis: int) -> list[Value]:
    return [build.reshape(slice_axis(value, axis % value.ndim, i, 1), spec.shape) for i, spec in enumerate(results)]


def _split_into(results: list[Any], value: Value, axis: int) -> list[Value]:
    sizes = [spec.shape[axis] for spec in results]
    return [slice_axis(value, axis, *part) for part in zip(itertools.accumulate([0, *sizes]), sizes, strict=False)]


@reduces(raw.Split)
def _split(results: list[Spec], axis: Value, value: Value, num_split: int) -> list[Value]:
    return _split_into(results, value, get_axis(axis, value.ndim))


@reduces(raw.SplitV)
def _split_unevenly(results: list[Spec], value: Value, size_splits: Value, axis: Value, num_split: int) -> list[Value]:
    get_constant(size_splits)
    return _split_into(results, value, get_axis(axis, value.ndim))


@reduces(raw.Pad, raw.PadV2)
def _pad(result: Spec, input: Value, paddings: Value, filler: Value | None = None) -> Value:
    return pad(input, get_constant(paddings).tolist(), filler or build.constant(0, input.dtype))


@reduces(raw.MirrorPad)
def _mirror_pad(result: Spec, input: Value, paddings: Value, mode: str) -> Value:
    skipped = int(mode == "REFLECT")
    for axis, (before, after) in enumerate(get_constant(paddings).tolist()):
        start = flip(slice_axis(input, axis, skipped, before), axis)
        end = flip(slice_axis(input, axis, input.shape[axis] - skipped - after, after), axis)
        input = build.concatenate([start, input, end], axis)
    return input


@reduces(raw.MirrorPadGrad)
def _fold_borders(result: Any, input: Value, paddings: Value, mode: str) -> Value:
    skipped = int(mode == "REFLECT")
    for axis, (before, after) in enumerate(get_constant(paddings).tolist()):
        size = result.shape[axis]
        total = slice_axis(input, axis, before, size)
        for start, width, target in ((0, before, skipped), (before + size, after, size - skipped - after)):
            if width:
                widths = replace_axis([(0, 0)] * input.ndim, axis, (target, size - target - width))
                border = flip(slice_axis(input, axis, start, width), axis)
                total = build.ufunc(np.add, total, pad(border, widths, build.constant(0, input.dtype)))
        input = total
    return input


@reduces(raw.Tile)
def _tile(result: Spec, input: Value, multiples: Value) -> Value:
    pairs = list(zip(get_integers(multiples), input.shape, strict=True))
    spaced = build.reshape(input, [size for _, own in pairs for size in (1, own)])
    return build.reshape(build.broadcast(spaced, [size for pair in pairs for size in pair]), _get_shape(result))


@reduces(raw.ReverseV2)
def _reverse(result: Spec, tensor: Value, axis: Value) -> Value:
    for each, entry in enumerate(make_reversing_index(tensor.ndim, tuple(get_integers(axis)))[:-1]):
        tensor = flip(tensor, each) if entry.step < 0 else tensor
    return tensor


@reduces(raw.Reverse)
def _reverse_marked_axes(result: Spec, tensor: Value, dims: Value) -> Value:
    return _reverse(result, tensor, build.constant(np.flatnonzero(get_constant(dims))))


@reduces(raw.Roll)
def _roll(result: Spec, input: Value, shift: Value, axis: Value) -> Value:
    axes = [normalize_axis(each, input.ndim) for each in get_integers(axis)]
    for places, each in zip(get_integers(shift), axes, strict=True):
        size = input.shape[each]
        cut = -places % max(size, 1)
        input = build.concatenate([slice_axis(input, each, cut, size - cut), slice_axis(input, each, 0, cut)], each)
    return input


@reduces(raw.Range)
def _range(result: Spec, start: Value, limit: Value, delta: Value) -> Value:
    [length] = _get_shape(result, start, limit, delta)
    exact = result.dtype if result.dtype.kind in "iu" else np.dtype(np.float64)
    first, step = (get_constant(x).astype(exact).reshape(()) for x in (start, delta))
    return build.ufunc(np.add, build.ufunc(np.multiply, build.cast(build.iota(length), exact), step), first)


def _rearrange(x: Value, split: Any, order: Any, shape: Any) -> Value:
    return build.reshape(build.transpose(build.reshape(x, split), order), shape)


@reduces(raw.SpaceToDepth)
def _space_to_depth(result: Spec, input: Value, block_size: int, data_format: str) -> Value:
    return _rearrange(input, *plan_depth_move(input.shape, block_size, data_format, True))


@reduces(raw.DepthToSpace)
def _depth_to_space(result: Spec, input: Value, block_size: int, data_format: str) -> Value:
    return _rearrange(input, *plan_depth_move(input.shape, block_size, data_format, False))


@reduces(raw.SpaceToBatchND)
def _space_to_batch(result: Spec, input: Value, block_shape: Value, paddings: Value) -> Value:
    widths, *move = plan_batch_move(input.shape, tuple(get_integers(block_shape)), tuple(get_integers(paddings)), True)
    pairs = list(zip(widths[::2], widths[1::2], strict=True))
    return _rearrange(pad(input, pairs, build.constant(0, input.dtype)), *move)


@reduces(raw.BatchToSpaceND)
def _batch_to_space(result: Any, input: Value, block_shape: Value, crops: Value) -> Value:
    cropping, *move = plan_batch_move(input.shape, tuple(get_integers(block_shape)), tuple(get_integers(crops)), False)
    starts = [each.start or 0 for each in cropping] + [0] * (input.ndim - len(cropping))
    return build.strided_slice(_rearrange(input, *move), starts, [1] * input.ndim, result.shape)

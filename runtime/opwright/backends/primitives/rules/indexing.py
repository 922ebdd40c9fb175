"""The ops that slice, gather and scatter."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import (
    append_axes,
    clamp_indices,
    fill,
    flip,
    get_constant,
    get_integers,
    guard_whole,
    move_axis,
    slice_axis,
    take,
)
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.core.inference import Spec
from opwright.kernels.array.gathering import normalize_gather_axes
from opwright.kernels.array.slicing import Span, make_strided_index, resolve_slice, strided_shape
from opwright_ops import raw


def _get_entry(vector: Value, place: int) -> Value:
    """One element of a vector. If the vector is made of constants and other values, it may be a constant."""
    while vector.primitive == "concatenate":
        for part in vector.operands:
            if place < part.shape[0]:
                break
            place -= part.shape[0]
        vector = part
    return build.reshape(slice_axis(vector, 0, place, 1), ())


def _decode_slice(shape: Any, begin: Any, end: Any, strides: Any, **masks: int) -> list[Span]:
    """The positions that a strided slice takes along each axis."""
    index = [entry for entry in make_strided_index(begin, end, strides, *masks.values()) if entry is not None]
    place = index.index(...)
    index[place : place + 1] = [slice(None)] * (len(shape) - len(index) + 1)
    return [
        resolve_slice(entry, size) if isinstance(entry, slice) else Span(entry + size if entry < 0 else entry, 1, 1)
        for size, entry in zip(shape, index, strict=True)
    ]


@reduces(raw.StridedSlice)
def _strided_slice(result: Any, input: Value, begin: Value, end: Value, strides: Value, **masks: int) -> Value:
    if begin.elements is None or end.elements is None:
        return _slice_at_traced_indices(input, begin, end, strides, masks)
    spans = _decode_slice(input.shape, begin.elements, end.elements, get_constant(strides), **masks)
    taken = build.strided_slice(input, [s.start for s in spans], [s.step for s in spans], [s.count for s in spans])
    return build.reshape(taken, result.shape)


def _slice_at_traced_indices(x: Value, begin: Value, end: Value, strides: Value, masks: dict[str, int]) -> Value:
    """A slice such as `x[:, i]`, in which only single indices depend on the data."""
    if masks["ellipsis_mask"] or masks["new_axis_mask"] or begin.ndim != 1:
        raise IrreducibleError("the bounds of a slice depend on the data")
    for axis in reversed(range(begin.shape[0])):
        size, step = x.shape[axis], get_integers(strides)[axis]
        if masks["shrink_axis_mask"] >> axis & 1 and step > 0:
            index = _get_entry(begin, axis)
            index = build.select(build.ufunc(np.less, index, 0), build.ufunc(np.add, index, size), index)
            x = take(move_axis(x, axis, 0), [index])
            continue
        start, stop = (
            None if masks[mask] >> axis & 1 else get_integers(_get_entry(bounds, axis))[0]
            for mask, bounds in (("begin_mask", begin), ("end_mask", end))
        )
        if masks["shrink_axis_mask"] >> axis & 1 or not step:
            raise IrreducibleError("the slice has a step that is not valid")
        places = range(size)[start:stop:step]
        x = slice_axis(x, axis, max(places.start, 0), len(places), step)
    return x


@reduces(raw.Slice)
def _slice(result: Spec, input: Value, begin: Value, size: Value) -> Value:
    for axis, count in enumerate(get_integers(size)):
        start = _get_entry(begin, axis)
        if start.constant is not None:
            first = int(start.constant)
            count = input.shape[axis] - first if count == -1 else count
            if not 0 <= first <= first + count <= input.shape[axis]:
                raise IrreducibleError("the block does not lie within the array")
            input = slice_axis(input, axis, first, count)
        elif count > 0:
            places = build.ufunc(np.add, build.cast(start, build.INDEX), build.iota(count))
            input = move_axis(take(move_axis(input, axis, 0), [places]), 0, axis)
        else:
            raise IrreducibleError("a size depends on the data")
    return input


def _embed(base: Value, part: Value, spans: list[Span]) -> Value:
    part = build.reshape(part, [span.count for span in spans])
    if not part.size:
        return base
    for axis, span in enumerate(spans):
        part = flip(part, axis) if span.step < 0 else part
    starts = [start if step > 0 else start + (count - 1) * step for start, step, count in spans]
    return build.embed(base, part, starts, [abs(span.step) for span in spans])


@reduces(raw.StridedSliceGrad)
def _strided_slice_grad(result: Spec, *inputs: Value, **masks: int) -> Value:
    shape, begin, end, strides, dy = inputs
    base = fill(get_integers(shape), 0, dy.dtype)
    bounds = get_constant(begin), get_constant(end), get_constant(strides)
    starts, stops, steps = (tuple(bound.tolist()) for bound in bounds)
    if strided_shape(base.shape, starts, stops, steps, *masks.values()) != dy.shape:
        raise IrreducibleError("the values do not have the shape of the slice")
    return _embed(base, dy, _decode_slice(base.shape, *bounds, **masks))


@reduces(raw.TensorStridedSliceUpdate)
def _update_slice(result: Spec, *inputs: Value, **masks: int) -> Value:
    input, begin, end, strides, value = inputs
    bounds = get_constant(begin), get_constant(end), get_constant(strides)
    # NumPy indexes and broadcasts arrays without memory here, and so raises whatever the kernel would.
    shape = np.broadcast_to(0, input.shape)[make_strided_index(*bounds, *masks.values())].shape
    kept = value.shape[max(value.ndim - len(shape), 0) :]
    np.broadcast_to(np.broadcast_to(0, value.shape).reshape(kept), shape)
    value = build.broadcast(build.reshape(value, kept), shape)
    return _embed(input, value, _decode_slice(input.shape, *bounds, **masks))


@reduces(raw.GatherV2)
def _gather(result: Spec, params: Value, indices: Value, axis: Value, batch_dims: int) -> Value:
    along, batch = normalize_gather_axes(params.ndim, indices.ndim, get_integers(axis)[0], batch_dims)
    examples = [append_axes(build.iota(size), indices.ndim - place) for place, size in enumerate(params.shape[:batch])]
    taken = take(move_axis(params, along, batch), [*examples, indices])
    between = range(indices.ndim, indices.ndim + along - batch)
    after = range(between.stop, taken.ndim)
    return build.transpose(taken, [*range(batch), *between, *range(batch, indices.ndim), *after])


def _split_coordinates(indices: Value) -> list[Value]:
    if not indices.ndim or not indices.shape[-1]:
        raise IrreducibleError("an index has no coordinates")
    last = indices.ndim - 1
    return [build.reshape(slice_axis(indices, last, i, 1), indices.shape[:-1]) for i in range(indices.shape[-1])]


@reduces(raw.GatherNd)
def _gather_nd(result: Spec, params: Value, indices: Value, bad_indices_policy: str) -> Value:
    coordinates = _split_coordinates(indices)
    if bad_indices_policy != "IGNORE":
        return take(params, coordinates)
    clamped, is_valid = clamp_indices(coordinates, params.shape[: len(coordinates)])
    taken = build.gather(params, clamped)
    return build.select(append_axes(is_valid, taken.ndim), taken, 0)


def _scatter(
    function: np.ufunc | None, result: Spec, tensor: Value, indices: Value, updates: Value, bad_indices_policy: str
) -> Value:
    if bad_indices_policy == "IGNORE" or (function and tensor.dtype.kind == "b"):
        raise IrreducibleError("it skips bad indices, or combines booleans")
    coordinates = _split_coordinates(indices)
    clamped, is_valid = clamp_indices(coordinates, tensor.shape[: len(coordinates)])
    if function is np.subtract:
        function, updates = np.add, build.ufunc(np.negative, updates)
    return guard_whole(build.scatter(function, tensor, updates, clamped), is_valid)


for _op, _function in {
    raw.TensorScatterUpdate: None,
    raw.TensorScatterAdd: np.add,
    raw.TensorScatterSub: np.subtract,
    raw.TensorScatterMax: np.maximum,
    raw.TensorScatterMin: np.minimum,
}.items():
    reduces(_op)(functools.partial(_scatter, _function))


@reduces(raw.ScatterNd)
def _scatter_into_zeros(result: Spec, indices: Value, updates: Value, shape: Value, bad_indices_policy: str) -> Value:
    zeros = fill(get_integers(shape), 0, updates.dtype)
    return _scatter(np.add, result, zeros, indices, updates, bad_indices_policy)


def _reduce_segments(function: np.ufunc, result: Spec, data: Value, segment_ids: Value, num_segments: Value) -> Value:
    count = get_integers(num_segments)[0]
    [clamped], _ = clamp_indices([segment_ids], [count])
    neutral = build.identity(function, data.dtype)
    kept = build.select(append_axes(build.ufunc(np.greater_equal, segment_ids, 0), data.ndim), data, neutral)
    base = fill((count, *data.shape[segment_ids.ndim :]), neutral, data.dtype)
    is_valid = build.ufunc(np.less, build.cast(segment_ids, build.INDEX), count)
    return guard_whole(build.scatter(function, base, kept, [clamped]), is_valid)


reduces(raw.UnsortedSegmentSum)(functools.partial(_reduce_segments, np.add))
reduces(raw.UnsortedSegmentProd)(functools.partial(_reduce_segments, np.multiply))


@reduces(raw.OneHot)
def _one_hot(result: Any, indices: Value, depth: Value, on_value: Value, off_value: Value, axis: int) -> Value:
    axis %= indices.ndim + 1
    classes = append_axes(build.iota(get_integers(depth)[0]), indices.ndim + 1 - axis)
    spaced = build.reshape(indices, (*indices.shape[:axis], 1, *indices.shape[axis:]))
    return build.select(build.ufunc(np.equal, build.cast(spaced, build.INDEX), classes), on_value, off_value)

"""Maxima and means over sliding windows of any rank, and their transposes.

`settings` are the window, strides, padding, data format and explicit paddings, as the ops take them.
"""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, known_true, merge
from opwright.kernels.math.reductions import value_range
from opwright.kernels.shared.axes import max_indexable_length
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.shared.windows import (
    ALL,
    Patch,
    Span,
    Windows,
    check_output,
    fill_slabs,
    lay_out,
    require_rank,
    scatter_add,
    select_spatial,
    split_into_slabs,
)
from opwright.system.interrupts import in_own_context

_SLAB_ELEMENTS = 2**17
"""How many elements are read at a time, so that each pass finds the last one's result in cache."""
_LONG_WINDOW = 2048
"""A sum of more terms than this along one axis loses too much precision in float32."""


@cache_by_shape
def _lay_out_windows(
    shape: Any, ksize: Any, strides: Any, padding: str, data_format: str, explicit: Any = ()
) -> Windows:
    taps = select_spatial(ksize, data_format, "ksize")
    windows = lay_out(shape, taps, strides, padding, data_format, None, explicit)
    if any(known_true(size >= ksize[at // 2]) for at, size in enumerate(explicit)):
        raise ValueError(f"the padding must be smaller than the window {ksize}, got {explicit}")
    return windows


class _WindowsAcrossChannels(Windows):
    """Windows for which a new last axis makes the channels a spatial axis."""

    def output_shape(self, channels: int) -> tuple[int, ...]:
        return (self.batch, *self.counts)

    def to_channels_last(self, x: Array) -> Array:
        return x[..., None]

    def to_data_format(self, x: Array) -> Array:
        return x[..., 0]


@cache_by_shape
def _lay_out_max_windows(
    shape: Any, ksize: Any, strides: Any, padding: str, data_format: str, explicit: Any = ()
) -> Windows:
    """Lay out the windows of a maximum, which unlike those of a mean may span channels."""
    if isinstance(ksize, Unknown) or len(ksize) != 4 or not known_true(ksize[3] > 1) or data_format != "NHWC":
        return _lay_out_windows(shape, ksize, strides, padding, data_format, explicit)
    if ksize[:3] != (1, 1, 1) or tuple(strides) != ksize or known_true(shape[3] % ksize[3] != 0) or any(explicit):
        raise ValueError(
            "a window across channels must divide them evenly, equal the strides, and be unpadded and 1 elsewhere; "
            f"got ksize {ksize} and strides {strides} for {shape[3]} channels"
        )
    windows = lay_out((*shape, 1), ksize[1:], (*strides, 1), "VALID", "NDHWC")
    return _WindowsAcrossChannels(windows.batch, windows.spans, 1)


def infer_pooled_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    windows = _lay_out_windows(shape, *settings)
    return windows.output_shape(windows.channels)


def infer_max_pooled_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    windows = _lay_out_max_windows(shape, *settings)
    return windows.output_shape(windows.channels)


def infer_unpooled_shape(shape: Any, pooled: list[Any], *settings: Any) -> Any:
    """Return `shape`, after checking that it pools to each of the `pooled` shapes."""
    shape = require_rank(shape, len(settings[3]), "the input")
    merge(infer_max_pooled_shape(shape, *settings), *pooled)
    return shape


@cache_by_shape
def _index_taps(span: Span, axis: int) -> list[tuple[bool, tuple[slice, ...], tuple[slice, ...]]]:
    """For each tap, list whether every window has it, the windows that do, and the elements that it reads.

    The taps that every window has come first, so that they can initialise the result.
    """
    lead = (ALL,) * axis
    steps = [
        (having == slice(0, span.windows), (*lead, having), (*lead, read)) for _, having, read in span.list_overlaps()
    ]
    return sorted(steps, key=lambda step: not step[0])


def reduce_along(ufunc: np.ufunc, identity: Any, x: Array, axis: int, span: Span, out: Array | None = None) -> Array:
    """Reduce the windows of one axis, in a pass per tap or per window, whichever are fewer. Padding takes no part."""
    if out is None:
        out = np.empty_like(x, shape=(*x.shape[:axis], span.windows, *x.shape[axis + 1 :]))
    if span.taps > 2 * span.windows:
        lead = (ALL,) * axis
        for window in range(span.windows):
            start = window * span.stride - span.before
            elements = x[(*lead, slice(max(start, 0), start + span.taps))]
            ufunc.reduce(elements, axis, None, out[(*lead, slice(window, window + 1))], keepdims=True, initial=identity)
        return out
    steps = _index_taps(span, axis)
    if len(steps) > 1 and steps[1][0]:
        ufunc(x[steps[0][2]], x[steps[1][2]], out=out)
        steps = steps[2:]
    elif steps and steps[0][0]:
        out[...] = x[steps[0][2]]
        steps = steps[1:]
    else:
        out.fill(identity)
    for _, having, read in steps:
        partial = out[having]
        ufunc(partial, x[read], out=partial)
    return out


class Candidates(NamedTuple):
    """What each window reads, as `[batch, *windows, channels, taps]`.

    A tap on padding repeats the window's first that is not, which does not change the maximum.
    """

    elements: Array
    """Flat indices into the input."""
    weights: Array
    """Flat indices into an array of `[taps, channels]`."""
    starts: Array
    """The flat index at which each window's taps begin in `elements` and `weights`."""

    def find_greatest(self, values: Array) -> Any:
        return np.maximum.reduceat(values.ravel(), self.starts.ravel(), 0, values.dtype).reshape(self.starts.shape)

    def locate_greatest(self, values: Array) -> Any:
        """Return the flat index into `values` of each window's first maximum."""
        return values.argmax(-1) + self.starts


@functools.lru_cache(maxsize=128)
def tabulate_candidates(windows: Windows) -> Candidates | None:
    """Return `None` if the windows have no table, or if one of them holds only padding."""
    if windows.table is None or not (is_inside := windows.table.mT >= 0).any(-1).all():
        return None
    taps = np.where(is_inside, np.arange(windows.area), is_inside.argmax(-1, keepdims=True))
    elements = np.take_along_axis(windows.table.mT, taps, -1)
    weights = taps * windows.channels + np.arange(windows.channels)[:, None]
    return Candidates(elements.copy(), weights.copy(), np.arange(0, taps.size, windows.area).reshape(taps.shape[:-1]))


def _pool(ufunc: np.ufunc, identity: Any, x: Array, windows: Windows) -> Any:
    """Reduce each window with `ufunc`, one spatial axis after another."""
    if ufunc is np.add and windows.table is not None:
        return np.add.reduce(windows.gather_taps(x), -2, x.dtype)
    if few := tabulate_candidates(windows):
        return few.find_greatest(x.ravel()[few.elements])

    def fill(x: Array, patch: Patch, out: Array) -> None:
        moving = [(axis, s) for axis, s in enumerate(patch.spans, 1) if s.taps > 1 or s.windows != s.size]
        *early, last = moving or [(1, patch.spans[0])]
        for axis, span in early:
            x = reduce_along(ufunc, identity, x, axis, span)
        reduce_along(ufunc, identity, x, *last, out)

    out = windows.new_output(windows.channels, x.dtype)
    return fill_slabs(out, x, windows, _choose_slab_size(windows), fill)


def _choose_slab_size(windows: Windows) -> int:
    return _SLAB_ELEMENTS // max(1, windows.channels * math.prod(min(span.stride, span.taps) for span in windows.spans))


def max_pool(x: Array, *settings: Any) -> Array:
    windows = _lay_out_max_windows(x.shape, *settings)
    return windows.to_data_format(_pool(np.maximum, value_range(x.dtype)[0], windows.to_channels_last(x), windows))


@functools.lru_cache(maxsize=16)
def _count_elements(windows: Windows, dtype: np.dtype[Any]) -> Array:
    """Count the elements in each window, padding aside. The result broadcasts against the output."""
    populations = np.ones((), np.int64)
    for span in windows.spans:
        starts = np.arange(span.windows) * span.stride - span.before
        along = np.minimum(starts + span.taps, span.size) - np.maximum(starts, 0)
        populations = populations[..., None] * (along[:1] if (along == along[:1]).all() else along)
    return populations[..., None].astype(dtype)


@in_own_context
@np.errstate(over="raise", invalid="ignore")
def _sum_windows(x: Array, windows: Windows) -> Any:
    return _pool(np.add, 0, x, windows)


def average_pool(x: Array, *settings: Any) -> Array:
    windows = _lay_out_windows(x.shape, *settings)
    x = windows.to_channels_last(x)
    if windows.area > _LONG_WINDOW and max(windows.taps) > _LONG_WINDOW:
        x = x.astype(np.float64)
    populations = _count_elements(windows, x.dtype)
    try:
        sums = _sum_windows(x, windows)
    except FloatingPointError:  # a mean is finite even where the sum is not
        scale = 0.5 ** windows.area.bit_length()
        sums, populations = _sum_windows(x * scale, windows), populations * scale
    sums /= populations
    return windows.to_data_format(sums)


def average_pool_grad(shape: tuple[int, ...], grad: Array, *settings: Any) -> Array:
    windows = _lay_out_windows(shape, *settings)
    check_output(windows, grad.shape, windows.channels, "grad")
    if not grad.size:
        return windows.to_data_format(windows.new_input(windows.channels, grad.dtype))
    shares = windows.to_channels_last(grad) / _count_elements(windows, grad.dtype)
    if windows.table is not None:
        return windows.to_data_format(windows.scatter_taps(shares[..., None, :].repeat(windows.area, -2)))
    result = windows.new_input(windows.channels, grad.dtype)
    for source, target, patch in split_into_slabs(windows, _choose_slab_size(windows)):
        _spread(shares[target], patch, result[source])
    return windows.to_data_format(result)


def _spread(shares: Array, patch: Patch, onto: Array) -> None:
    """Add each window's share to its elements, an axis at a time: the transpose of summing them."""
    for axis, span in reversed(list(enumerate(patch.spans, 1))):
        lead = (ALL,) * axis
        wider = onto if axis == 1 else np.zeros((*shares.shape[:axis], *onto.shape[axis:]), onto.dtype)
        if span.taps > 2 * span.windows:
            for window in range(span.windows):
                start = window * span.stride - span.before
                wider[(*lead, slice(max(start, 0), start + span.taps))] += shares[(*lead, slice(window, window + 1))]
        else:
            for _, having, read in _index_taps(span, axis):
                elements = wider[read]
                elements += shares[having]
        shares = wider


def unfold_by_tap(x: Array, patch: Patch, fill: Any) -> Array:
    """Return the windows of `x` as `[taps, batch, windows, channels]`."""
    rank = len(patch.spans)
    unfolded = patch.unfold(x, fill).transpose(*range(rank + 1, 2 * rank + 1), *range(rank + 1), -1)
    return np.ascontiguousarray(unfolded).reshape(math.prod(unfolded.shape[:rank]), len(x), -1, x.shape[-1])


def find_first_greatest(values: Array, eligible: Array | None) -> Array:
    """Return the index along the first axis of the first NaN, or else of the first maximum.

    Where no value is `eligible`, the index is the length of that axis. `argmax` is not used because, along the first
    axis, it makes a separate pass for each result.
    """
    greatest = np.maximum.reduce(values, 0)
    wins = values == greatest
    if np.isnan(greatest).any():
        wins |= np.isnan(values)
    if eligible is not None:
        wins &= eligible
    count = len(values)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count)).reshape(count, 1, 1, 1)
    first: Array = count - np.maximum.reduce(wins.view(np.uint8) * countdown, 0)
    return first


@functools.lru_cache(maxsize=32)
def mark_eligible_taps(patch: Patch) -> Array | None:
    """Mark the taps that are not padding, in the layout of `unfold_by_tap`. `None` means all of them."""
    ones = np.ones((1, *(span.size for span in patch.spans), 1), bool)
    return unfold_by_tap(ones, patch, 0) if patch.is_padded else None


@functools.lru_cache(maxsize=32)
def _compute_offsets(windows: Windows) -> tuple[list[Array], Array]:
    """Return, in flat input indices, each axis's part of where a window starts, and each tap's offset from it."""
    starts, taps = [np.arange(windows.batch)], np.zeros((), np.intp)
    for span in windows.spans:
        starts = [
            *(start[..., None] * span.size for start in starts),
            np.arange(span.windows) * span.stride - span.before,
        ]
        taps = taps[..., None] * span.size + np.arange(span.taps) * span.dilation
    return [start[..., None] * windows.channels for start in starts], taps.ravel() * windows.channels


def locate_taps(taps: Array, windows: Windows) -> Array:
    """Return the flat index into the input of one chosen tap per output element."""
    starts, offsets = _compute_offsets(windows)
    elements: Array = offsets.take(taps, mode="clip")
    elements += functools.reduce(np.add, starts)
    elements += np.arange(windows.channels)
    return elements


def _locate_maxima(x: Array, windows: Windows) -> Any:
    """Return the flat index into `x` of each window's first maximum."""
    if few := tabulate_candidates(windows):
        return few.elements.ravel()[few.locate_greatest(x.ravel()[few.elements])]

    def fill(x: Array, patch: Patch, out: Array) -> None:
        values = unfold_by_tap(x, patch, value_range(x.dtype)[0])
        out[...] = find_first_greatest(values, mark_eligible_taps(patch)).reshape(out.shape)

    if windows.positions and not all(span.size for span in windows.spans):
        raise ValueError("a window holds nothing but padding, so it has no greatest element")
    check_size((*windows.taps, windows.channels), x.dtype)
    taps = windows.new_output(windows.channels, np.min_scalar_type(windows.area))
    fill_slabs(taps, x, windows, 2 * _SLAB_ELEMENTS // max(1, windows.area * windows.channels), fill)
    return locate_taps(taps, windows)


def max_pool_grad(x: Array, pooled: Array, grad: Array, *settings: Any) -> Array:
    windows = _lay_out_max_windows(x.shape, *settings)
    check_output(windows, pooled.shape, windows.channels, "orig_output")
    check_output(windows, grad.shape, windows.channels, "grad")
    x = windows.to_channels_last(x)
    return windows.to_data_format(scatter_add(windows.to_channels_last(grad), _locate_maxima(x, windows), x.shape))


def max_pool_grad_grad(x: Array, pooled: Array, grad: Array, *settings: Any) -> Array:
    windows = _lay_out_max_windows(x.shape, *settings)
    check_output(windows, pooled.shape, windows.channels, "orig_output")
    winners = _locate_maxima(windows.to_channels_last(x), windows)
    return windows.to_data_format(windows.to_channels_last(grad).take(winners))


@cache_by_shape
def _locate_images(windows: Windows) -> Any:
    """Return the flat input index at which each image starts. It broadcasts against the output."""
    starts = np.arange(windows.batch) * math.prod(windows.input_shape[1:])
    return starts.reshape(-1, 1, 1, 1)


def max_pool_with_argmax(x: Array, index_type: Any, with_batch: bool, *settings: Any) -> tuple[Array, Array]:
    if (x.size if with_batch else math.prod(x.shape[1:])) > max_indexable_length(index_type):
        raise ValueError(f"indices into an input of shape {x.shape} do not fit in {index_type}")
    windows = _lay_out_windows(x.shape, *settings)
    winners = _locate_maxima(x, windows)
    return x.take(winners), winners if with_batch else winners - _locate_images(windows)


def max_pool_grad_with_argmax(x: Array, grad: Array, argmax: Array, with_batch: bool, *settings: Any) -> Array:
    windows = _lay_out_windows(x.shape, *settings)
    check_output(windows, grad.shape, windows.channels, "grad")
    check_output(windows, argmax.shape, windows.channels, "argmax")
    limit = x.size if with_batch else math.prod(x.shape[1:])
    check_indices(argmax, limit, "argmax")
    return scatter_add(grad, argmax if with_batch else argmax + _locate_images(windows), x.shape)

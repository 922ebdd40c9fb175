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
from opwright.kernels.math.reductions import extremes, longest_indexable
from opwright.kernels.shared.indices import check_indices, spreading
from opwright.kernels.shared.windows import (
    ALL,
    Patch,
    Span,
    Windows,
    check_output,
    fill_by_parts,
    lay_out,
    parts,
    ranked,
    scattered,
    spatial,
)
from opwright.system.interrupts import in_own_context

_READ = 2**17
"""How many elements are read at a time, so that each pass finds the last one's result in cache."""
_LONG_WINDOW = 2048
"""Sums of more terms than this lose too much in float32."""


@functools.lru_cache(maxsize=512)
def _windows(shape: Any, ksize: Any, strides: Any, padding: str, data_format: str, explicit: Any = ()) -> Windows:
    taps = spatial(ksize, data_format, "ksize")
    windows = lay_out(shape, taps, strides, padding, data_format, None, explicit)
    if any(known_true(size >= ksize[at // 2]) for at, size in enumerate(explicit)):
        raise ValueError(f"the padding must be smaller than the window {ksize}, got {explicit}")
    return windows


def _spans_channels(ksize: Any, data_format: str) -> bool:
    return not isinstance(ksize, Unknown) and len(ksize) == 4 and known_true(ksize[3] > 1) and data_format == "NHWC"


def _across_channels(shape: Any, ksize: Any, strides: Any, padding: str, _: str, explicit: Any = ()) -> tuple[Any, ...]:
    """The settings that pool across channels, once a new last axis has made a spatial axis of them."""
    if ksize[:3] != (1, 1, 1) or tuple(strides) != ksize or known_true(shape[3] % ksize[3] != 0) or any(explicit):
        raise ValueError(
            "a window across channels must divide them evenly, equal the strides, and be unpadded and 1 elsewhere; "
            f"got ksize {ksize} and strides {strides} for {shape[3]} channels"
        )
    return (*ksize, 1), (*strides, 1), "VALID", "NDHWC"


def pooled_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    windows = _windows(shape, *settings)
    return windows.output_shape(windows.channels)


def max_pooled_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    if _spans_channels(settings[0], settings[3]):
        return pooled_shape((*shape, 1), *_across_channels(shape, *settings))[:-1]
    return pooled_shape(shape, *settings)


def unpooled_shape(shape: Any, pooled: list[Any], *settings: Any) -> Any:
    """`shape`, once it is known to pool to each of the `pooled` shapes."""
    shape = ranked(shape, len(settings[3]), "the input")
    merge(max_pooled_shape(shape, *settings), *pooled)
    return shape


@functools.lru_cache(maxsize=1024)
def _steps(span: Span, axis: int) -> list[tuple[bool, tuple[slice, ...], tuple[slice, ...]]]:
    """Per tap: whether every window has it, which do, and what it reads. Those that all have come first."""
    lead = (ALL,) * axis
    steps = [(had == slice(0, span.windows), (*lead, had), (*lead, read)) for _, had, read in span.overlaps()]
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
    steps = _steps(span, axis)
    if len(steps) > 1 and steps[1][0]:
        ufunc(x[steps[0][2]], x[steps[1][2]], out=out)
        steps = steps[2:]
    elif steps and steps[0][0]:
        out[...] = x[steps[0][2]]
        steps = steps[1:]
    else:
        out.fill(identity)
    for _, had, read in steps:
        partial = out[had]
        ufunc(partial, x[read], out=partial)
    return out


class Candidates(NamedTuple):
    """What each window reads, as `[batch, *windows, channels, taps]`.

    A tap on padding repeats the window's first that is not, which no maximum notices.
    """

    elements: Array
    """Flat indices into the input."""
    weights: Array
    """Flat indices into an array of `[taps, channels]`."""
    starts: Array
    """Where each window's taps begin in those two."""

    def best(self, values: Array) -> Any:
        """Where in those the first greatest of each window's `values` lies."""
        return values.argmax(-1) + self.starts


@functools.lru_cache(maxsize=128)
def candidates(windows: Windows) -> Candidates | None:
    """None unless the windows are few, and none holds only padding."""
    if windows.table is None or not (is_inside := windows.table.mT >= 0).any(-1).all():
        return None
    taps = np.where(is_inside, np.arange(windows.area), is_inside.argmax(-1, keepdims=True))
    elements = np.take_along_axis(windows.table.mT, taps, -1)
    weights = taps * windows.channels + np.arange(windows.channels)[:, None]
    return Candidates(elements.copy(), weights.copy(), np.arange(0, taps.size, windows.area).reshape(taps.shape[:-1]))


class Runs(NamedTuple):
    """What the windows read, padding aside, one after another in the order of the output."""

    elements: Array
    """Flat indices into the input."""
    outputs: Array
    """For each of those, the flat index of its window's result."""
    starts: Array
    shape: tuple[int, ...]
    """Of the output, with its channels last."""


@functools.lru_cache(maxsize=128)
def runs(windows: Windows) -> Runs | None:
    """None unless the windows have `candidates`."""
    if windows.table is None or not candidates(windows):
        return None
    table = windows.table.mT.reshape(-1, windows.area)
    outputs, taps = np.nonzero(table >= 0)
    shape = (windows.batch, *windows.counts, windows.channels)
    return Runs(table[outputs, taps], outputs.copy(), outputs.searchsorted(np.arange(len(table))), shape)


def _pool(ufunc: np.ufunc, identity: Any, x: Array, windows: Windows) -> Any:
    if few := runs(windows):
        return ufunc.reduceat(x.ravel()[few.elements], few.starts, 0, x.dtype).reshape(few.shape)

    def fill(x: Array, patch: Patch, out: Array) -> None:
        moving = [(axis, s) for axis, s in enumerate(patch.spans, 1) if s.taps > 1 or s.windows != s.size]
        *early, last = moving or [(1, patch.spans[0])]
        for axis, span in early:
            x = reduce_along(ufunc, identity, x, axis, span)
        reduce_along(ufunc, identity, x, *last, out)

    out = windows.new_output(windows.channels, x.dtype)
    return fill_by_parts(out, x, windows, _most_positions(windows), fill)


@functools.lru_cache(maxsize=512)
def _most_positions(windows: Windows) -> int:
    return _READ // max(1, windows.channels * math.prod(min(span.stride, span.taps) for span in windows.spans))


@functools.lru_cache(maxsize=512)
def _max_windows(shape: Any, settings: tuple[Any, ...], *results: Any) -> Windows | None:
    """None if they span channels. `results` are the shapes of `orig_output` and `grad`, which are checked."""
    if _spans_channels(settings[0], settings[3]):
        return None
    windows = _windows(shape, *settings)
    for result, name in zip(results, ("orig_output", "grad"), strict=False):
        check_output(windows, result, windows.channels, name)
    return windows


def max_pool(x: Array, *settings: Any) -> Array:
    if not (windows := _max_windows(x.shape, settings)):
        return max_pool(x[..., None], *_across_channels(x.shape, *settings))[..., 0]
    return windows.restored(_pool(np.maximum, extremes(x.dtype)[0], windows.channels_last(x), windows))


@functools.lru_cache(maxsize=16)
def _populations(windows: Windows, dtype: np.dtype[Any]) -> Array:
    """How many elements each window holds, padding aside; it broadcasts against the output."""
    if few := runs(windows):
        return np.bincount(few.outputs).astype(dtype).reshape(few.shape)
    populations = np.ones((), np.int64)
    for span in windows.spans:
        starts = np.arange(span.windows) * span.stride - span.before
        along = np.minimum(starts + span.taps, span.size) - np.maximum(starts, 0)
        populations = populations[..., None] * (along[:1] if (along == along[:1]).all() else along)
    return populations[..., None].astype(dtype)


@in_own_context
@np.errstate(over="raise", invalid="ignore")
def _sums(x: Array, windows: Windows) -> Any:
    return _pool(np.add, 0, x, windows)


def average_pool(x: Array, *settings: Any) -> Array:
    windows = _windows(x.shape, *settings)
    x = windows.channels_last(x)
    if windows.area > _LONG_WINDOW and max(windows.taps) > _LONG_WINDOW:
        x = x.astype(np.float64)
    populations = _populations(windows, x.dtype)
    try:
        sums = _sums(x, windows)
    except FloatingPointError:  # a mean is finite even where the sum is not
        scale = 0.5 ** windows.area.bit_length()
        sums, populations = _sums(x * scale, windows), populations * scale
    sums /= populations
    return windows.restored(sums)


def average_pool_grad(shape: tuple[int, ...], grad: Array, *settings: Any) -> Array:
    windows = _windows(shape, *settings)
    check_output(windows, grad.shape, windows.channels, "grad")
    if not grad.size:
        return windows.restored(windows.new_input(windows.channels, grad.dtype))
    shares = windows.channels_last(grad) / _populations(windows, grad.dtype)
    if few := runs(windows):
        return windows.restored(scattered(shares.ravel()[few.outputs], few.elements, windows.input_shape))
    result = windows.new_input(windows.channels, grad.dtype)
    for source, target, patch in parts(windows, _most_positions(windows)):
        _spread(shares[target], patch, result[source])
    return windows.restored(result)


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
            for _, had, read in _steps(span, axis):
                elements = wider[read]
                elements += shares[had]
        shares = wider


def by_tap(x: Array, patch: Patch, fill: Any) -> Array:
    """The windows of `x` as `[taps, batch, windows, channels]`."""
    rank = len(patch.spans)
    unfolded = patch.unfold(x, fill).transpose(*range(rank + 1, 2 * rank + 1), *range(rank + 1), -1)
    return np.ascontiguousarray(unfolded).reshape(math.prod(unfolded.shape[:rank]), len(x), -1, x.shape[-1])


def first_greatest(values: Array, eligible: Array | None) -> Array:
    """The index along the first axis of the first NaN or else the first maximum; its length if none is eligible.

    `argmax` along that axis would take a call per result.
    """
    greatest = np.maximum.reduce(values, 0)
    wins = values == greatest
    if (np.isnan(greatest)).any():
        wins |= np.isnan(values)
    if eligible is not None:
        wins &= eligible
    count = len(values)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count)).reshape(count, 1, 1, 1)
    first: Array = count - np.maximum.reduce(wins.view(np.uint8) * countdown, 0)
    return first


@functools.lru_cache(maxsize=32)
def eligible_taps(patch: Patch) -> Array | None:
    """Which taps are not padding, laid out as `by_tap` does it. `None` if all."""
    return by_tap(np.ones((1, *(span.size for span in patch.spans), 1), bool), patch, 0) if patch.is_padded else None


@functools.lru_cache(maxsize=32)
def _offsets(windows: Windows) -> tuple[list[Array], Array]:
    """In flat input indices: what each axis adds to where a window starts, and how far from there each tap lies."""
    starts, taps = [np.arange(windows.batch)], np.zeros((), np.intp)
    for span in windows.spans:
        starts = [
            *(start[..., None] * span.size for start in starts),
            np.arange(span.windows) * span.stride - span.before,
        ]
        taps = taps[..., None] * span.size + np.arange(span.taps) * span.dilation
    return [start[..., None] * windows.channels for start in starts], taps.ravel() * windows.channels


def elements_at(taps: Array, windows: Windows) -> Array:
    """The flat index into the input of one chosen tap per output element."""
    starts, offsets = _offsets(windows)
    elements: Array = offsets.take(taps, mode="clip")
    elements += functools.reduce(np.add, starts)
    elements += np.arange(windows.channels)
    return elements


def _winners(x: Array, windows: Windows) -> Any:
    """The flat index into `x` of each window's first maximum."""
    if few := candidates(windows):
        return few.elements.ravel()[few.best(x.ravel()[few.elements])]

    def fill(x: Array, patch: Patch, out: Array) -> None:
        out[...] = first_greatest(by_tap(x, patch, extremes(x.dtype)[0]), eligible_taps(patch)).reshape(out.shape)

    if windows.positions and not all(span.size for span in windows.spans):
        raise ValueError("a window holds nothing but padding, so it has no greatest element")
    check_size((*windows.taps, windows.channels), x.dtype)
    taps = windows.new_output(windows.channels, np.min_scalar_type(windows.area))
    fill_by_parts(taps, x, windows, 2 * _READ // max(1, windows.area * windows.channels), fill)
    return elements_at(taps, windows)


def max_pool_grad(x: Array, pooled: Array, grad: Array, *settings: Any) -> Array:
    if not (windows := _max_windows(x.shape, settings, pooled.shape, grad.shape)):
        return max_pool_grad(*(a[..., None] for a in (x, pooled, grad)), *_across_channels(x.shape, *settings))[..., 0]
    x = windows.channels_last(x)
    return windows.restored(scattered(windows.channels_last(grad), _winners(x, windows), x.shape))


def max_pool_grad_grad(x: Array, pooled: Array, grad: Array, *settings: Any) -> Array:
    if not (windows := _max_windows(x.shape, settings, pooled.shape)):
        lifted = (a[..., None] for a in (x, pooled, grad))
        return max_pool_grad_grad(*lifted, *_across_channels(x.shape, *settings))[..., 0]
    return windows.restored(windows.channels_last(grad).take(_winners(windows.channels_last(x), windows)))


@functools.lru_cache(maxsize=16)
def _image_starts(windows: Windows) -> Any:
    """In flat input indices; it broadcasts against the output."""
    starts = np.arange(windows.batch) * math.prod(windows.input_shape[1:])
    return starts[spreading(windows.output_shape(windows.channels), 0)]


def max_pool_with_argmax(x: Array, index_type: Any, with_batch: bool, *settings: Any) -> tuple[Array, Array]:
    if (x.size if with_batch else math.prod(x.shape[1:])) > longest_indexable(index_type):
        raise ValueError(f"indices into an input of shape {x.shape} do not fit in {index_type}")
    windows = _windows(x.shape, *settings)
    winners = _winners(x, windows)
    return x.take(winners), winners if with_batch else winners - _image_starts(windows)


def max_pool_grad_with_argmax(x: Array, grad: Array, argmax: Array, with_batch: bool, *settings: Any) -> Array:
    windows = _windows(x.shape, *settings)
    check_output(windows, grad.shape, windows.channels, "grad")
    check_output(windows, argmax.shape, windows.channels, "argmax")
    limit = x.size if with_batch else math.prod(x.shape[1:])
    check_indices(argmax, limit, "argmax")
    return scattered(grad, argmax if with_batch else argmax + _image_starts(windows), x.shape)

"""Convolutions of any rank, dense, grouped or depthwise, and their two transposes.

A filter is `[*taps, inputs per group, outputs]`; a depthwise one has a group per input channel.
`settings` are the strides, padding, data format, dilations and explicit paddings, as `lay_out` takes them.
"""

from __future__ import annotations

import functools
import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, known_true
from opwright.kernels.math.matmul import product
from opwright.kernels.math.reductions import is_finite
from opwright.kernels.shared.windows import (
    Finish,
    Index,
    Patch,
    Span,
    Windows,
    check_output,
    fill_by_parts,
    lay_out,
    parts,
    patch_of,
    ranked,
)
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.parallel import threads
else:
    threads = LazyModule("opwright.parallel.threads")

_UNFOLDED = 2**18
"""How many elements are unfolded at a time: enough to keep BLAS busy, few enough to stay in cache."""
_SHORT_RUN = 16
"""NumPy copies runs of fewer elements than this at a fraction of its full speed."""
_FEW_TAPS = 4
"""A run of fewer numbers is slow to copy even as one element."""
_LONG_RUN = 256
"""From this many channels on, a loop over them alone is as quick as one over a whole row."""
_ENOUGH_OUTPUTS = 32
"""BLAS reaches its full speed on products with this many columns."""
_HEAVY, _HEAVY_DEPTHWISE = 2**24, 2**20
"""From this many multiplications on, a second thread saves more time than it takes to wake."""
_WIDEST_SHARE = 512
_UNPACKED = 10**6
"""Up to this many multiplications, OpenBLAS with AVX-512 reads the factors where they lie, without repacking them."""
_FEWEST_ROWS, _MOST_COLUMNS = 64, 96
"""Shorter or wider products gain nothing from that, and lose on other processors."""
_FEW_POSITIONS = 128
"""Below this many windows, the method with the fewest NumPy calls wins."""


@functools.lru_cache(maxsize=512)
def _windows(input_shape: Any, filter_shape: Any, settings: tuple[Any, ...], output_shape: Any = None) -> Windows:
    *taps, depth, outputs = ranked(filter_shape, len(settings[2]), "the filter")
    windows = lay_out(input_shape, tuple(taps), *settings)
    channels = windows.channels
    if known_true(depth == 0) or known_true(channels % depth != 0):
        raise ValueError(f"the input's {channels} channels must be a multiple of the filter's depth, {depth}")
    groups = channels // depth
    if known_true((outputs if known_true(groups == 0) else outputs % groups) != 0):
        raise ValueError(f"the filter's {outputs} outputs must divide evenly among {groups} groups")
    if output_shape is not None:
        check_output(windows, output_shape, outputs, "out_backprop")
    return windows


def output_shape(input_shape: Any, filter_shape: Any, *settings: Any) -> tuple[Any, ...]:
    return _windows(input_shape, filter_shape, settings).output_shape(filter_shape[-1])


def input_shape(sizes: Any, filter_shape: Any, output_shape: Any, *settings: Any) -> tuple[Any, ...]:
    """The shape that `input_sizes` stands for, checked against the other inputs."""
    data_format = settings[2]
    if not isinstance(sizes, Unknown) and len(sizes) == 2 == len(data_format) - 2:
        batch, depth = output_shape[0], filter_shape[-2]
        sizes = (batch, depth, *sizes) if data_format[1] == "C" else (batch, *sizes, depth)
    _windows(sizes, filter_shape, settings, output_shape)
    return ranked(sizes, len(data_format), "the input") if isinstance(sizes, Unknown) else sizes


@functools.lru_cache(maxsize=512)
def _input_windows(sizes: Any, filter_shape: Any, output_shape: Any, settings: tuple[Any, ...]) -> Windows:
    return _windows(input_shape(sizes, filter_shape, output_shape, *settings), filter_shape, settings, output_shape)


def filter_shape(input_shape: Any, sizes: Any, output_shape: Any, *settings: Any, depthwise: bool = False) -> Any:
    """`filter_sizes`, checked against the other inputs."""
    _windows(input_shape, as_grouped(sizes) if depthwise else sizes, settings, output_shape)
    return ranked(sizes, len(settings[2]), "the filter")


def as_grouped(depthwise_shape: Any) -> tuple[Any, ...]:
    """The shape of a depthwise filter as the filter of a grouped convolution."""
    return depthwise_shape[0], depthwise_shape[1], 1, depthwise_shape[2] * depthwise_shape[3]


def convolve(x: Array, filter: Array, *settings: Any, finish: Finish | None = None) -> Array:
    windows = _windows(x.shape, filter.shape, settings)
    return windows.restored(_convolve(windows.channels_last(x), filter, windows, finish))


def _convolve(x: Array, filter: Array, windows: Windows, finish: Finish | None = None) -> Array:
    depth, outputs = filter.shape[-2:]
    if _is_small(windows, depth, outputs):
        taps, weights = windows.looked_up(x), filter.reshape(-1, outputs)
        if depth < windows.channels:
            out: Array = np.vecdot(taps.mT, weights.T)
        else:
            out = taps.reshape(windows.positions, -1).dot(weights).reshape(windows.with_any_channels)
        if finish:
            finish(out)
        return out
    out = windows.new_output(outputs, x.dtype)
    if not out.size:
        return out
    if depth == 1 < x.shape[-1]:
        return _convolve_depthwise(x, filter, windows, out, finish)
    # The zeros of a band would spread an infinity or a NaN to its neighbours.
    if (band := _band(windows, depth, outputs)) and x.dtype.kind == "f" and is_finite(x):
        return _convolve_in_bands(x, filter, windows, band, out, finish)
    return _convolve_dense(x, np.ascontiguousarray(filter), windows, out, finish)


def _is_small(windows: Windows, depth: int, outputs: int) -> bool:
    """Whether the windows have a table, and the convolution is dense or maps channels one to one."""
    is_simple = depth == windows.channels or (depth == 1 and outputs == windows.channels)
    return outputs > 0 and is_simple and windows.table is not None


def _convolve_dense(x: Array, filter: Array, windows: Windows, out: Array, finish: Finish | None) -> Array:
    method, most, is_heavy = _dense_plan(windows, *filter.shape[-2:])
    return fill_by_parts(out, x, windows, most, functools.partial(method, filter), finish, is_heavy)


@functools.lru_cache(maxsize=512)
def _band(windows: Windows, depth: int, outputs: int) -> Windows | None:
    """Wider windows, each of which covers several neighbours, if there are too few outputs to keep BLAS busy."""
    *others, last = windows.spans
    count = min(_ENOUGH_OUTPUTS // outputs, 2 * last.taps // last.stride, last.windows // 4)
    is_large = windows.positions * windows.area * depth >= _UNFOLDED
    if count < 4 or not is_large or depth != windows.channels or last.dilation > 1:
        return None
    taps, stride = last._replace(windows=count).reach, count * last.stride
    wide = last._replace(taps=taps, stride=stride, windows=-(-last.windows // count))
    return Windows(windows.batch, (*others, wide), depth)


def _convolve_in_bands(
    x: Array, filter: Array, windows: Windows, band: Windows, out: Array, finish: Finish | None
) -> Array:
    """Each wide window gives the outputs of all those that it covers, by a filter with shifted copies of this one."""
    last, wide = windows.spans[-1], band.spans[-1]
    count = wide.stride // last.stride
    shifted = np.zeros((*band.taps, filter.shape[-2], count, out.shape[-1]), filter.dtype)
    for place in range(count):
        shifted[..., place * last.stride : place * last.stride + last.taps, :, place, :] = filter
    shifted = shifted.reshape(*shifted.shape[:-2], -1)
    whole = _convolve_dense(x, shifted, band, band.new_output(shifted.shape[-1], x.dtype), None)
    out[...] = whole.reshape(*out.shape[:-2], -1, out.shape[-1])[..., : last.windows, :]
    if finish:
        finish(out)
    return out


@functools.lru_cache(maxsize=512)
def _dense_plan(windows: Windows, depth: int, outputs: int) -> tuple[Any, int, bool]:
    """The method, the most positions in a slab, and whether threads should share even a few slabs."""
    method, most = _dense_method(windows, windows.channels, depth, outputs)
    if windows.positions * windows.area * depth * outputs < _HEAVY:
        return method, most, False
    if windows.positions < outputs and depth == windows.channels:
        return _by_columns, windows.positions, True
    return method, _evenly(windows, most), True


def _evenly(windows: Windows, most: int) -> int:
    """The size of an even number of slabs, in whole lines or images, so that no thread is left to finish alone."""
    count = 2 * math.ceil(windows.positions / most / 2)
    unit = math.prod(windows.counts if windows.batch >= count else windows.counts[1:])
    even = math.ceil(windows.positions / count)
    return math.ceil(even / unit) * unit if even >= unit else even


def _dense_method(windows: Windows, channels: int, depth: int, outputs: int) -> tuple[Any, int]:
    """The quickest way to multiply, and how many positions to give it at a time."""
    last = windows.spans[-1]
    width = windows.area * channels
    if depth != channels:
        return _by_groups, _most_positions(width, outputs)
    if all(span.taps == span.stride == 1 and span.windows == span.size and not span.before for span in windows.spans):
        return _by_windows, _most_positions(max(width, outputs), outputs)  # nothing is copied
    if windows.positions >= _FEW_POSITIONS:
        if channels == 1 and (last.taps if last.dilation == 1 else 1) < min(_FEW_TAPS, last.windows):
            return _by_planes, _most_positions(2 * width, outputs)
        for count in range(1, max(len(windows.spans), 2)):
            if most := _most_shifted(windows, count, outputs):
                return functools.partial(_by_shifts, count), most
    return _by_windows, _most_positions(width, outputs)


def _most_shifted(windows: Windows, count: int, outputs: int) -> int:
    """The positions in a slab if it pays to shift along so many axes, and not unfold them. Otherwise zero."""
    first, row = windows.spans[0], math.prod(windows.counts[1:])
    width = math.prod(windows.taps[count:]) * windows.channels
    most = _most_positions(width, outputs)
    most = max(most, min(2 * most, windows.positions // 4))  # taller slabs unfold fewer lines twice
    is_dense = all(span.stride == span.dilation == 1 for span in windows.spans[:count])
    is_tall = min(first.windows, most // row) >= first.taps > 1
    fills_slab = first.windows * row >= min(most, windows.positions) // 2
    return min(most, first.windows * row) if is_dense and is_tall and fills_slab and width >= outputs else 0


def _most_positions(width: int, outputs: int) -> int:
    # BLAS repacks the filter in each call, which takes as many rows as it has columns to pay off.
    return max(_UNFOLDED // width, 2 * outputs)


@functools.lru_cache(maxsize=512)
def _height(length: int, width: int, outputs: int) -> int:
    """How many rows to give BLAS at a time. Repacking takes a fifth of the time of a tall, narrow product."""
    most = _UNPACKED // (width * outputs)
    if not (length > most >= _FEWEST_ROWS and outputs <= _MOST_COLUMNS):
        return length
    return next((height for height in range(most, most * 2 // 3, -1) if length % height == 0), most)


def _multiply(rows: Array, weights: Array, out: Array) -> Array:
    """`rows @ weights`, for a matrix or a stack of them."""
    length = rows.shape[-2]
    height = _height(length, *weights.shape)
    blocks, rest = (*rows.shape[:-2], length // height, height, -1), length % height
    np.matmul(rows[..., rest:, :].reshape(blocks), weights, out[..., rest:, :].reshape(blocks))
    if rest:
        np.matmul(rows[..., :rest, :], weights, out[..., :rest, :])
    return out


def _by_windows(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """One product, with a row for each window."""
    weights = filter.reshape(-1, out.shape[-1])
    rows = patch.copied(x).reshape(-1, len(weights))
    _multiply(rows, weights, out.reshape(len(rows), -1))


def _by_columns(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """The same product, where the filter is the larger factor. Threads share it, so that each part is read once."""
    weights = filter.reshape(-1, out.shape[-1])
    rows = patch.copied(x).reshape(-1, len(weights))
    total = out.reshape(len(rows), -1)
    columns = threads.even_slices(out.shape[-1], max(2, out.shape[-1] // _WIDEST_SHARE))
    threads.share(lambda part: np.matmul(rows, weights[:, part], total[:, part]), columns, uses_blas=True)


def _by_planes(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """The same product, with a column for each window. With one channel, those are copied in longer runs."""
    rank, weights = len(patch.spans), filter.reshape(-1, out.shape[-1])
    planes = patch.unfold(x)[..., 0].transpose(*range(-rank, 0), *range(rank + 1))
    np.matmul(np.ascontiguousarray(planes).reshape(len(weights), -1).T, weights, out.reshape(-1, out.shape[-1]))


@functools.lru_cache(maxsize=512)
def _shifts(patch: Patch, count: int) -> tuple[Patch, list[Index]]:
    """The windows of all but the first `count` axes; and for each tap of those, the lines that it reads."""
    shifted, others = patch.spans[:count], patch.spans[count:]
    whole = (span._replace(taps=1, windows=span.reach) for span in shifted)
    reads = ([slice(tap, tap + span.windows) for tap in range(span.taps)] for span in shifted)
    return patch_of((*whole, *others)), list(itertools.product(*reads))


def _by_shifts(count: int, filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """A product per tap of the first `count` axes, all over one unfolding of the others. `x` is a single image."""
    patch, reads = _shifts(patch, count)
    lines = patch.copied(x)[0]
    weights = filter.reshape(len(reads), -1, out.shape[-1])
    total = out.reshape(*out.shape[1:count], -1, out.shape[-1])
    shape, term = (*total.shape[:-1], -1), np.empty_like(total)
    _multiply(lines[reads[0]].reshape(shape), weights[0], total)
    for tap in range(1, len(reads)):
        total += _multiply(lines[reads[tap]].reshape(shape), weights[tap], term)


def _by_groups(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    groups = x.shape[-1] // filter.shape[-2]
    np.matmul(_grouped_windows(x, patch, groups), _grouped(filter, groups), _grouped(out, groups))


def _grouped(x: Array, groups: int) -> Array:
    """A matrix per group, whose columns are its share of the last axis."""
    return x.reshape(-1, groups, x.shape[-1] // groups).transpose(1, 0, 2)


def _grouped_windows(x: Array, patch: Patch, groups: int) -> Array:
    """A matrix per group, with a row for each window."""
    unfolded = patch.unfold(x) if groups > 1 else patch.copied(x)
    split = unfolded.reshape(*unfolded.shape[:-1], groups, -1)
    rows = np.ascontiguousarray(split.transpose(-2, *range(split.ndim - 2), -1))
    return rows.reshape(groups, math.prod(unfolded.shape[: x.ndim - 1]), -1)


def _multiplied(x: Array, outputs: int) -> Array:
    """`x` with each channel repeated, so that a depthwise filter maps channels one to one."""
    return x if x.shape[-1] == outputs else x.repeat(outputs // x.shape[-1], -1)


def _convolve_depthwise(x: Array, filter: Array, windows: Windows, out: Array, finish: Finish | None) -> Array:
    rank, outputs = len(windows.spans), out.shape[-1]
    taps = "ijk"[:rank]
    products = f"...{taps}c,{taps}c->...c"
    most = 2 * _UNFOLDED // (windows.area * outputs)
    if most >= windows.counts[-1] and all(span.stride == span.dilation == 1 for span in windows.spans):
        most = max(most, _UNFOLDED // 2 // outputs)  # the windows are only a view
    if is_heavy := windows.positions * windows.area * outputs >= _HEAVY_DEPTHWISE:
        most = _evenly(windows, max(most, 1))
    if outputs >= _LONG_RUN or windows.positions < _SHORT_RUN:
        weights = filter[..., 0, :]

        def fill(x: Array, patch: Patch, out: Array) -> None:
            np.einsum(products, patch.unfold(_multiplied(x, outputs)), weights, out=out)

    else:
        # With the filter repeated along a row, the innermost loop runs over that whole row.
        longest = parts(windows, most)[0].patch.spans[-1].windows
        weights = filter.repeat(longest, -2).reshape(*windows.taps, -1)
        taps_before_row = (*range(rank), *range(rank + 1, 2 * rank + 1), rank, -1)

        def fill(x: Array, patch: Patch, out: Array) -> None:
            unfolded = patch.unfold(_multiplied(x, outputs)).transpose(taps_before_row)
            rows = unfolded.reshape(*unfolded.shape[:-2], -1)
            np.einsum(products, rows, weights[..., : rows.shape[-1]], out=out.reshape(*out.shape[:-2], -1))

    return fill_by_parts(out, x, windows, most, fill, finish, is_heavy)


def backprop_input(sizes: tuple[int, ...], filter: Array, grad: Array, *settings: Any) -> Array:
    windows = _input_windows(sizes, filter.shape, grad.shape, settings)
    grad = windows.channels_last(grad)
    channels, (depth, outputs) = windows.channels, filter.shape[-2:]
    if not grad.size:
        return windows.restored(windows.new_input(channels, grad.dtype))
    is_depthwise = depth == 1 < channels
    groups = outputs if is_depthwise else channels // depth
    if _is_small(windows, depth, outputs):
        result = windows.added_back(_shares(grad, filter, groups))
    elif depth == channels and _folds_by_planes(windows):
        result = _backprop_by_planes(filter, grad, windows)
    elif all(span.stride == 1 for span in windows.spans):
        result = _convolve(grad, _mirrored(filter, groups), _mirrored_windows(windows, outputs))
    else:
        result = windows.new_input(groups * depth, grad.dtype)
        for source, target, patch in parts(windows, _most_positions(windows.area * groups * depth, outputs)):
            patch.fold(_shares(grad[target], filter, groups), result[source])
    if groups * depth != channels:
        result = np.einsum("...m->...", result.reshape(*result.shape[:-1], channels, outputs // channels))
    return windows.restored(result)


def _folds_by_planes(windows: Windows) -> bool:
    """Whether there are so few channels that it pays to handle each as an image of its own."""
    last = windows.spans[-1]
    has_short_runs = windows.channels * last.stride < _SHORT_RUN <= last.windows
    return has_short_runs and windows.area * windows.channels <= _LONG_RUN and windows.positions >= _FEW_POSITIONS


def _backprop_by_planes(filter: Array, grad: Array, windows: Windows) -> Array:
    rank, outputs = len(windows.spans), grad.shape[-1]
    weights = filter.reshape(-1, outputs)
    result = windows.new_input(windows.channels, grad.dtype)
    planes = np.moveaxis(np.zeros((windows.channels, *result.shape[:-1]), grad.dtype), 0, -1)
    for source, target, patch in parts(windows, _most_positions(len(weights), outputs)):
        slab = grad[target]
        shares = (weights @ slab.reshape(-1, outputs).T).reshape(*filter.shape[:-1], *slab.shape[:-1])
        patch.fold_by_tap(shares.transpose(*range(-rank - 1, 0), *range(rank + 1)), planes[source])
    for channel in range(windows.channels):
        result[..., channel] = planes[..., channel]
    return result


def _mirrored(filter: Array, groups: int) -> Array:
    """The filter that carries a cotangent back: its taps reversed, each group's inputs and outputs exchanged."""
    depth, outputs = filter.shape[-2:]
    exchanged = filter.reshape(-1, depth, groups, outputs // groups)[::-1].transpose(0, 3, 2, 1)
    return exchanged.reshape(*filter.shape[:-2], outputs // groups, groups * depth)


@functools.lru_cache(maxsize=512)
def _mirrored_windows(windows: Windows, channels: int) -> Windows:
    spans = (Span(s.windows, s.taps, 1, s.dilation, s.extent - 1 - s.before, s.size) for s in windows.spans)
    return Windows(windows.batch, tuple(spans), channels)


def _shares(grad: Array, filter: Array, groups: int) -> Array:
    """The cotangent of each tap of each window."""
    *taps, depth, outputs = filter.shape
    if groups == outputs and depth == 1:
        shares: Array = grad.reshape(*grad.shape[:-1], *[1] * len(taps), outputs) * filter[..., 0, :]
        return shares
    if groups == 1:
        shares = product(grad.reshape(-1, outputs), filter.reshape(-1, outputs).T)
    else:
        by_group = _grouped(grad, groups) @ _grouped(filter, groups).transpose(0, 2, 1)
        shares = by_group.reshape(groups, -1, depth).transpose(1, 0, 2)
    return shares.reshape(*grad.shape[:-1], *taps, groups * depth)


def backprop_filter(x: Array, sizes: tuple[int, ...], grad: Array, *settings: Any) -> Any:
    windows = _windows(x.shape, sizes, settings, grad.shape)
    x, grad = windows.channels_last(x), windows.channels_last(grad)
    depth, outputs = sizes[-2:]
    check_size(sizes, x.dtype)
    if _is_small(windows, depth, outputs):
        read, rows = windows.looked_up(x), grad.reshape(-1, outputs)
        if depth == windows.channels:
            return read.reshape(len(rows), -1).T.dot(rows).reshape(sizes)
        return np.vecdot(read.reshape(len(rows), -1, outputs).transpose(1, 2, 0), rows.T).reshape(sizes)
    total = np.zeros(sizes, x.dtype)
    if not grad.size:
        return total
    groups = windows.channels // depth
    if depth == 1 < groups:
        positions, taps = "nxyz"[: x.ndim - 1], "ijk"[: x.ndim - 2]
        for source, target, patch in parts(windows, 2 * _UNFOLDED // (windows.area * outputs)):
            unfolded = patch.unfold(_multiplied(x[source], outputs))
            total[..., 0, :] += np.einsum(f"{positions}{taps}c,{positions}c->{taps}c", unfolded, grad[target])
    else:
        by_group = _grouped(total, groups)
        for source, target, patch in parts(windows, _most_positions(windows.area * windows.channels, outputs)):
            by_group += _grouped_windows(x[source], patch, groups).transpose(0, 2, 1) @ _grouped(grad[target], groups)
    return total

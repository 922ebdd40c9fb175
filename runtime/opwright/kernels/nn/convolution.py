"""Convolutions of any rank, dense, grouped or depthwise, and their two transposes.

The basic method is im2col: copy each window into a row of a matrix, and multiply that by the filter. The gradients
transpose that product. `shared/windows.py` says where the windows lie.

A filter is `[*taps, inputs per group, outputs]`; a depthwise one has a group per input channel.
`settings` are the strides, padding, data format, dilations and explicit paddings, as `lay_out` takes them.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, known_true
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.windows import (
    Finish,
    Patch,
    Span,
    Windows,
    check_output,
    fill_slabs,
    lay_out,
    require_rank,
    split_into_slabs,
)
from opwright.parallel import threads

_SLAB_ELEMENTS = 2**18
"""How many elements are unfolded at a time: enough to keep BLAS busy, few enough to stay in cache."""
_HEAVY, _HEAVY_DEPTHWISE = 2**24, 2**20
"""From this many multiplications on, threads share even two slabs. Smaller work ends before a second thread wakes."""
_WIDEST_SHARE = 512
_UNPACKED, _FEWEST_ROWS, _MOST_COLUMNS = 10**6, 64, 96
"""OpenBLAS with AVX-512 does not repack the factors of a product with up to `_UNPACKED` multiplications. Blocks with
fewer rows or more columns than the other two numbers gain nothing from that."""
_ENOUGH_OUTPUTS = 32
"""BLAS reaches its full speed on products with this many columns."""


@cache_by_shape
def _lay_out_windows(
    input_shape: Any, filter_shape: Any, settings: tuple[Any, ...], output_shape: Any = None
) -> Windows:
    """Lay out the windows of a convolution, and check the filter and any cotangent against them."""
    *taps, depth, outputs = require_rank(filter_shape, len(settings[2]), "the filter")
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


def infer_output_shape(input_shape: Any, filter_shape: Any, *settings: Any) -> tuple[Any, ...]:
    return _lay_out_windows(input_shape, filter_shape, settings).output_shape(filter_shape[-1])


@cache_by_shape
def infer_input_shape(sizes: Any, filter_shape: Any, output_shape: Any, *settings: Any) -> tuple[Any, ...]:
    """Return the shape that `input_sizes` stands for, after checking it against the other inputs."""
    data_format = settings[2]
    if not isinstance(sizes, Unknown) and len(sizes) == 2 == len(data_format) - 2:
        batch, depth = output_shape[0], filter_shape[-2]
        sizes = (batch, depth, *sizes) if data_format[1] == "C" else (batch, *sizes, depth)
    _lay_out_windows(sizes, filter_shape, settings, output_shape)
    return require_rank(sizes, len(data_format), "the input") if isinstance(sizes, Unknown) else sizes


def infer_filter_shape(input_shape: Any, sizes: Any, output_shape: Any, *settings: Any, depthwise: bool = False) -> Any:
    """Return `filter_sizes` as a shape, after checking it against the other inputs."""
    _lay_out_windows(input_shape, as_grouped(sizes) if depthwise else sizes, settings, output_shape)
    return require_rank(sizes, len(settings[2]), "the filter")


def as_grouped(depthwise_shape: Any) -> tuple[Any, ...]:
    """Return the shape of a depthwise filter as the filter of a grouped convolution."""
    return depthwise_shape[0], depthwise_shape[1], 1, depthwise_shape[2] * depthwise_shape[3]


def convolve(x: Array, filter: Array, *settings: Any, finish: Finish | None = None) -> Array:
    windows = _lay_out_windows(x.shape, filter.shape, settings)
    return windows.to_data_format(_convolve_channels_last(windows.to_channels_last(x), filter, windows, finish))


def _convolve_channels_last(x: Array, filter: Array, windows: Windows, finish: Finish | None = None) -> Array:
    depth, outputs = filter.shape[-2:]
    if _can_use_table(windows, depth, outputs):
        taps, weights = windows.gather_taps(x), filter.reshape(-1, outputs)
        if depth < windows.channels:
            out: Array = np.vecdot(taps.mT, weights.T)
        else:
            out = taps.reshape(windows.positions, -1).dot(weights).reshape(windows.batch, *windows.counts, outputs)
        if finish:
            finish(out)
        return out
    out = windows.new_output(outputs, x.dtype)
    if not out.size:
        return out
    if depth == 1 < windows.channels:
        _convolve_depthwise(x, filter, windows, out, finish)
    # The zeros in a band's filter would spread an infinity or a NaN to the neighbouring outputs.
    elif (band := _lay_out_band(windows, depth, outputs)) and x.dtype.kind == "f" and np.isfinite(x).all():
        _convolve_in_bands(x, filter, windows, band, out, finish)
    else:
        _convolve_dense(x, filter, windows, out, finish)
    return out


def _can_use_table(windows: Windows, depth: int, outputs: int) -> bool:
    """Whether the windows have a table, and the convolution is dense or maps channels one to one."""
    is_simple = depth == windows.channels or (depth == 1 and outputs == windows.channels)
    return outputs > 0 and is_simple and windows.table is not None


def _convolve_dense(x: Array, filter: Array, windows: Windows, out: Array, finish: Finish | None) -> None:
    depth, outputs = filter.shape[-2:]
    multiply, most = _multiply_windows, _choose_slab_size(windows.area * windows.channels, outputs)
    is_heavy = out.size * windows.area * depth >= _HEAVY
    if depth != windows.channels:
        multiply = _multiply_groups
    elif is_heavy and windows.positions < outputs:
        multiply, most = _multiply_by_columns, windows.positions
    elif most_shifted := _choose_shifted_slab_size(windows, outputs):
        multiply, most = _multiply_shifted, most_shifted
    if is_heavy and multiply is not _multiply_by_columns:
        most = min(most, -(-windows.positions // 2))
    fill_slabs(out, x, windows, most, functools.partial(multiply, np.ascontiguousarray(filter)), finish, is_heavy)


def _choose_slab_size(width: int, outputs: int) -> int:
    """Return how many windows of `width` elements to unfold at a time."""
    # BLAS repacks the filter in each call, which pays off only with more rows than the filter has columns.
    return max(_SLAB_ELEMENTS // max(width, outputs), 2 * outputs)


def _multiply_in_blocks(rows: Array, weights: Array, out: Array) -> Array:
    """Write `rows @ weights` in blocks that BLAS need not repack. Without this, Basic Pitch takes 22% longer."""
    height = _UNPACKED // weights.size
    done = 0
    if len(rows) > height >= _FEWEST_ROWS and weights.shape[1] <= _MOST_COLUMNS:
        done = len(rows) // height * height
        np.matmul(rows[:done].reshape(-1, height, len(weights)), weights, out[:done].reshape(-1, height, out.shape[1]))
    np.matmul(rows[done:], weights, out[done:])
    return out


def _multiply_windows(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    weights = filter.reshape(-1, out.shape[-1])
    rows = np.ascontiguousarray(patch.unfold(x)).reshape(-1, len(weights))
    _multiply_in_blocks(rows, weights, out.reshape(-1, out.shape[-1]))


def _multiply_by_columns(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """Have threads share a filter that is larger than the windows. Without this, ResNet-50 takes 40% longer."""
    weights = filter.reshape(-1, out.shape[-1])
    rows = np.ascontiguousarray(patch.unfold(x)).reshape(-1, len(weights))
    total = out.reshape(len(rows), -1)
    columns = threads.even_slices(out.shape[-1], max(2, out.shape[-1] // _WIDEST_SHARE))
    threads.parallel_map(lambda part: np.matmul(rows, weights[:, part], total[:, part]), columns, uses_blas=True)


def _multiply_groups(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    groups = x.shape[-1] // filter.shape[-2]
    np.matmul(_unfold_groups(x, patch, groups), _split_groups(filter, groups), _split_groups(out, groups))


@cache_by_shape
def _choose_shifted_slab_size(windows: Windows, outputs: int) -> int:
    """Return the number of windows in a slab for `_multiply_shifted`, or zero if that method does not suit them."""
    first, row = windows.spans[0], math.prod(windows.counts[1:])
    width = math.prod(windows.taps[1:]) * windows.channels
    if not (first.stride == first.dilation == 1 < first.taps and width >= outputs):
        return 0
    most = _choose_slab_size(width, outputs)
    most = max(most, min(2 * most, windows.positions // 4))  # Taller slabs unfold fewer lines twice.
    is_tall = min(first.windows, most // row) >= first.taps
    image_fills_slab = first.windows * row >= min(most, windows.positions) // 2
    is_large = windows.positions * windows.area * windows.channels >= _SLAB_ELEMENTS
    return min(most, first.windows * row) if is_large and is_tall and image_fills_slab else 0


def _multiply_shifted(filter: Array, x: Array, patch: Patch, out: Array) -> None:
    """Unfold one image along every axis but the first, and add up a product for each tap of the first.

    Each line of the image is then copied once, not once per tap. Without this, the Basic Pitch model takes 27%
    longer.
    """
    first, *others = patch.spans
    weights = filter.reshape(first.taps, -1, out.shape[-1])
    lines = Patch((first._replace(taps=1, windows=first.reach), *others)).unfold(x)
    rows = np.ascontiguousarray(lines).reshape(-1, weights.shape[1])
    total = out.reshape(-1, out.shape[-1])
    rows_per_line = len(total) // first.windows
    term = np.empty_like(total)
    _multiply_in_blocks(rows[: len(total)], weights[0], total)
    for tap in range(1, first.taps):
        total += _multiply_in_blocks(rows[tap * rows_per_line :][: len(total)], weights[tap], term)


@cache_by_shape
def _lay_out_band(windows: Windows, depth: int, outputs: int) -> Windows | None:
    """Return wider windows that each cover several neighbours, if there are too few outputs to keep BLAS busy."""
    *others, last = windows.spans
    count = min(_ENOUGH_OUTPUTS // outputs, 2 * last.taps // last.stride, last.windows // 4)
    is_large = windows.positions * windows.area * depth >= _SLAB_ELEMENTS
    if count < 4 or not is_large or depth != windows.channels or last.dilation > 1:
        return None
    taps, stride = last._replace(windows=count).reach, count * last.stride
    wide = last._replace(taps=taps, stride=stride, windows=-(-last.windows // count))
    return Windows(windows.batch, (*others, wide), depth)


def _convolve_in_bands(
    x: Array, filter: Array, windows: Windows, band: Windows, out: Array, finish: Finish | None
) -> None:
    """Compute several neighbouring outputs from each wide window, by a filter made of shifted copies.

    Without this, the Basic Pitch model, whose layers have few outputs, takes 48% longer.
    """
    last, wide = windows.spans[-1], band.spans[-1]
    count = wide.stride // last.stride
    shifted = np.zeros((*band.taps, filter.shape[-2], count, out.shape[-1]), filter.dtype)
    for place in range(count):
        shifted[..., place * last.stride : place * last.stride + last.taps, :, place, :] = filter
    shifted = shifted.reshape(*shifted.shape[:-2], -1)
    whole = band.new_output(shifted.shape[-1], x.dtype)
    _convolve_dense(x, shifted, band, whole, None)
    out[...] = whole.reshape(*out.shape[:-2], -1, out.shape[-1])[..., : last.windows, :]
    if finish:
        finish(out)


def _split_groups(x: Array, groups: int) -> Array:
    """Return a matrix per group, whose columns are that group's share of the last axis."""
    return x.reshape(-1, groups, x.shape[-1] // groups).transpose(1, 0, 2)


def _unfold_groups(x: Array, patch: Patch, groups: int) -> Array:
    """Return a matrix per group, with a row for each window."""
    unfolded = patch.unfold(x)
    split = unfolded.reshape(*unfolded.shape[:-1], groups, -1)
    rows = np.ascontiguousarray(split.transpose(-2, *range(split.ndim - 2), -1))
    return rows.reshape(groups, math.prod(unfolded.shape[: x.ndim - 1]), -1)


def _repeat_channels(x: Array, outputs: int) -> Array:
    """Repeat each channel of `x`, so that a depthwise filter maps channels one to one."""
    return x if x.shape[-1] == outputs else x.repeat(outputs // x.shape[-1], -1)


def _convolve_depthwise(x: Array, filter: Array, windows: Windows, out: Array, finish: Finish | None) -> None:
    rank, outputs = len(windows.spans), out.shape[-1]
    taps = "ijk"[:rank]
    most = 2 * _SLAB_ELEMENTS // (windows.area * outputs)
    if most >= windows.counts[-1] and all(span.stride == span.dilation == 1 for span in windows.spans):
        most = max(most, _SLAB_ELEMENTS // 2 // outputs)  # These windows are never copied, so more of them fit.
    # With the filter repeated along a row, NumPy's innermost loop runs over that whole row and not only its channels.
    weights = filter.repeat(min(windows.counts[-1], max(most, 1)), -2).reshape(*windows.taps, -1)
    taps_before_row = (*range(rank), *range(rank + 1, 2 * rank + 1), rank, -1)

    def fill(x: Array, patch: Patch, out: Array) -> None:
        unfolded = patch.unfold(_repeat_channels(x, outputs)).transpose(taps_before_row)
        rows = unfolded.reshape(*unfolded.shape[:-2], -1)
        row_weights = weights[..., : rows.shape[-1]]
        np.einsum(f"...{taps}c,{taps}c->...c", rows, row_weights, out=out.reshape(*out.shape[:-2], -1))

    fill_slabs(out, x, windows, most, fill, finish, is_heavy=out.size * windows.area >= _HEAVY_DEPTHWISE)


def backprop_input(sizes: tuple[int, ...], filter: Array, grad: Array, *settings: Any) -> Array:
    sizes = infer_input_shape(sizes, filter.shape, grad.shape, *settings)
    windows = _lay_out_windows(sizes, filter.shape, settings, grad.shape)
    grad = windows.to_channels_last(grad)
    channels, (depth, outputs) = windows.channels, filter.shape[-2:]
    if not grad.size:
        return windows.to_data_format(windows.new_input(channels, grad.dtype))
    # A depthwise filter is carried back as one group per output, whose results are summed per input channel below.
    groups = outputs if depth == 1 < channels else channels // depth
    if _can_use_table(windows, depth, outputs):
        result = windows.scatter_taps(_backprop_taps(grad, filter, groups))
    elif all(span.stride == 1 for span in windows.spans):
        result = _backprop_by_convolving(grad, filter, windows, groups)
    else:
        result = windows.new_input(groups * depth, grad.dtype)
        most = _choose_slab_size(windows.area * groups * depth, outputs)
        for source, target, patch in split_into_slabs(windows, most):
            patch.fold(_backprop_taps(grad[target], filter, groups), result[source])
    if groups * depth != channels:
        result = np.einsum("...m->...", result.reshape(*result.shape[:-1], channels, outputs // channels))
    return windows.to_data_format(result)


def _backprop_by_convolving(grad: Array, filter: Array, windows: Windows, groups: int) -> Array:
    """With strides of one, the transpose is a convolution whose filter has its taps reversed and channels exchanged.

    Without this, the gradient of a 3x3 convolution of 32 channels takes 2.5 times as long.
    """
    *taps, depth, outputs = filter.shape
    exchanged = filter.reshape(-1, depth, groups, outputs // groups)[::-1].transpose(0, 3, 2, 1)
    mirrored = exchanged.reshape(*taps, outputs // groups, groups * depth)
    return _convolve_channels_last(grad, mirrored, _mirror_windows(windows, outputs))


@cache_by_shape
def _mirror_windows(windows: Windows, channels: int) -> Windows:
    spans = (Span(s.windows, s.taps, 1, s.dilation, s.extent - 1 - s.before, s.size) for s in windows.spans)
    return Windows(windows.batch, tuple(spans), channels)


def _backprop_taps(grad: Array, filter: Array, groups: int) -> Array:
    """Return the cotangent of each tap of each window, laid out as `Patch.unfold` does it."""
    *taps, depth, outputs = filter.shape
    if groups == outputs and depth == 1:
        shares: Array = grad.reshape(*grad.shape[:-1], *[1] * len(taps), outputs) * filter[..., 0, :]
        return shares
    by_group = _split_groups(grad, groups) @ _split_groups(filter, groups).mT
    shares = by_group.reshape(groups, -1, depth).transpose(1, 0, 2)
    return shares.reshape(*grad.shape[:-1], *taps, groups * depth)


def backprop_filter(x: Array, sizes: tuple[int, ...], grad: Array, *settings: Any) -> Any:
    windows = _lay_out_windows(x.shape, sizes, settings, grad.shape)
    x, grad = windows.to_channels_last(x), windows.to_channels_last(grad)
    depth, outputs = sizes[-2:]
    check_size(sizes, x.dtype)
    if _can_use_table(windows, depth, outputs):
        read, rows = windows.gather_taps(x), grad.reshape(-1, outputs)
        if depth == windows.channels:
            return read.reshape(len(rows), -1).T.dot(rows).reshape(sizes)
        return np.vecdot(read.reshape(len(rows), -1, outputs).transpose(1, 2, 0), rows.T).reshape(sizes)
    total = np.zeros(sizes, x.dtype)
    if not grad.size:
        return total
    groups = windows.channels // depth
    if depth == 1 < groups:
        positions, taps = "nxyz"[: x.ndim - 1], "ijk"[: x.ndim - 2]
        for source, target, patch in split_into_slabs(windows, 2 * _SLAB_ELEMENTS // (windows.area * outputs)):
            unfolded = patch.unfold(_repeat_channels(x[source], outputs))
            total[..., 0, :] += np.einsum(f"{positions}{taps}c,{positions}c->{taps}c", unfolded, grad[target])
    else:
        by_group = _split_groups(total, groups)
        most = _choose_slab_size(windows.area * windows.channels, outputs)
        for source, target, patch in split_into_slabs(windows, most):
            by_group += _unfold_groups(x[source], patch, groups).mT @ _split_groups(grad[target], groups)
    return total

"""Sliding windows: the geometry that convolutions, pools and patch extraction share, in any rank and layout.

A *tap* is one position within a window. A `Span` describes the windows along one axis, and `Windows` all those of a
call. A kernel computes its output in slabs, so that the unfolded windows of one slab stay in the CPU's cache.

Layouts are worked out from shapes alone, which may hold unknown sizes, so shape rules use them too. They are cached
here and in the kernels: without that, a small keyword-spotting model takes 2.8 times as long.
Arrays reach the methods here with their channels last.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, known_true, maximum, minimum
from opwright.kernels.shared.caching import cache_by_shape
from opwright.parallel import threads

ALL = slice(None)
Index = tuple[slice, ...]
Finish = Callable[[Array], None]
"""A function that changes a slab of the result in place, while the slab is still in cache."""

_MAX_TABLE_SIZE = 2048
"""Windows that read up to this many elements in all fetch them by a table of indices. Without the table, small
convolutions take twice as long and small pools three to six times."""
_MIN_SLABS_FOR_THREADS = 4
"""One thread finishes fewer slabs than this in about the time that a second thread takes to wake."""


class Span(NamedTuple):
    """The windows along one axis. Tap `t` of window `w` reads element `w * stride + t * dilation - before`."""

    size: int
    taps: int
    stride: int
    dilation: int
    before: int
    windows: int

    @property
    def extent(self) -> int:
        """The number of elements from a window's first tap to its last."""
        return (self.taps - 1) * self.dilation + 1

    @property
    def reach(self) -> int:
        """The number of elements from the start of the first window to the end of the last."""
        return (self.windows - 1) * self.stride + self.extent

    def crop(self, start: int, stop: int) -> tuple[slice, Span]:
        """Return the elements that windows `start` to `stop` read, and the span of those windows on them."""
        first, reach = start * self.stride - self.before, self._replace(windows=stop - start).reach
        low, high = (min(max(at, 0), self.size) for at in (first, first + reach))
        before = min(max(low - first, 0), reach)
        return slice(low, high), self._replace(size=high - low, before=before, windows=stop - start)

    def list_overlaps(self) -> list[tuple[int, slice, slice]]:
        """List each tap that reads more than padding, with the windows where it does and what it reads."""
        found = []
        earliest = max(0, -(((self.windows - 1) * self.stride - self.before) // self.dilation))
        for tap in range(earliest, min(self.taps, (self.size + self.before - 1) // self.dilation + 1)):
            offset = tap * self.dilation - self.before
            start = max(0, -(offset // self.stride))
            stop = min(self.windows, (self.size - 1 - offset) // self.stride + 1)
            if start < stop:
                read = slice(start * self.stride + offset, (stop - 1) * self.stride + offset + 1, self.stride)
                found.append((tap, slice(start, stop), read))
        return found


@dataclasses.dataclass(frozen=True)
class Patch:
    """The windows of one slab, on an input that has been cropped to the elements that they read."""

    spans: tuple[Span, ...]

    @functools.cached_property
    def _reaches(self) -> tuple[int, ...]:
        return tuple(span.reach for span in self.spans)

    @functools.cached_property
    def _interior(self) -> Index:
        return (ALL, *(slice(span.before, span.before + span.size) for span in self.spans))

    @functools.cached_property
    def _unfolded(self) -> tuple[int, ...]:
        return (*(span.windows for span in self.spans), *(span.taps for span in self.spans))

    @functools.cached_property
    def is_padded(self) -> bool:
        return any(span.reach != span.size for span in self.spans)

    @functools.cached_property
    def _is_sparse(self) -> bool:
        """Whether the taps lie so far apart that most of a padded copy would never be read."""
        return math.prod(self._reaches) > 2 * math.prod(self._unfolded)

    @functools.cached_property
    def _overlaps(self) -> list[tuple[tuple[Any, ...], Index]]:
        """For each tap that reads more than padding, its index in the unfolded array and in the input."""
        found = (zip(*axes, strict=True) for axes in itertools.product(*(span.list_overlaps() for span in self.spans)))
        return [((ALL, *windows, *taps), (ALL, *read)) for taps, windows, read in found]

    @functools.cached_property
    def _steps(self) -> tuple[int, ...]:
        """The strides of the unfolded view, in positions of the padded array."""
        image, *steps = (math.prod(self._reaches[axis:]) for axis in range(len(self.spans) + 1))
        axes = list(zip(self.spans, steps, strict=True))
        return (image, *(span.stride * step for span, step in axes), *(span.dilation * step for span, step in axes))

    def _view_windows(self, padded: Array) -> Array:
        channels, item = padded.shape[-1], padded.itemsize
        strides = [step * channels * item for step in self._steps]
        return np.ndarray((len(padded), *self._unfolded, channels), padded.dtype, padded, 0, (*strides, item))

    def unfold(self, x: Array, fill: Any = 0) -> Array:
        """Return every window of `x`, padded with `fill`, as `[batch, *windows, *taps, channels]`, maybe a view."""
        if not (self.is_padded or self._is_sparse):
            return self._view_windows(np.ascontiguousarray(x))
        shape = (len(x), *(self._unfolded if self._is_sparse else self._reaches), x.shape[-1])
        filled = np.full(shape, fill, x.dtype) if fill else np.zeros(shape, x.dtype)
        if not self._is_sparse:
            filled[self._interior] = x
            return self._view_windows(filled)
        for tap, read in self._overlaps:
            filled[tap] = x[read]
        return filled

    def fold(self, unfolded: Array, onto: Array) -> None:
        """Add each tap of each window to the element of `onto` that it reads. This is the transpose of `unfold`."""
        for tap, read in self._overlaps:
            elements = onto[read]
            elements += unfolded[tap]


class Slab(NamedTuple):
    """A contiguous part of the output, which can be computed by itself."""

    source: Index
    """Selects the elements of the input that the slab reads."""
    target: Index
    """Selects the slab in the output."""
    patch: Patch


@dataclasses.dataclass(frozen=True, eq=False)
class Windows:
    """All the windows of one call."""

    batch: int
    spans: tuple[Span, ...]
    channels: int
    channels_first: bool = False

    @functools.cached_property
    def counts(self) -> tuple[int, ...]:
        """The number of windows along each spatial axis."""
        return tuple(span.windows for span in self.spans)

    @functools.cached_property
    def taps(self) -> tuple[int, ...]:
        return tuple(span.taps for span in self.spans)

    @functools.cached_property
    def area(self) -> int:
        """The number of taps in a window."""
        return math.prod(self.taps)

    @functools.cached_property
    def positions(self) -> int:
        """The number of windows in the whole batch."""
        return self.batch * math.prod(self.counts)

    @functools.cached_property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of the input, with its channels last."""
        return (self.batch, *(span.size for span in self.spans), self.channels)

    @functools.cached_property
    def table(self) -> Array | None:
        """The flat indices that the windows read, or `None` if they are too many.

        Its shape is `[batch, *windows, taps, channels]`, and it holds -1 for padding.
        """
        size = math.prod(self.input_shape)
        if not (0 < size <= _MAX_TABLE_SIZE and 0 < self.positions * self.area * self.channels <= _MAX_TABLE_SIZE):
            return None
        ((source, _, patch),) = split_into_slabs(self, self.positions)
        unfolded = patch.unfold(np.arange(size).reshape(self.input_shape)[source], -1)
        return np.ascontiguousarray(unfolded).reshape(self.batch, *self.counts, self.area, self.channels)

    @functools.cached_property
    def _reads_padding(self) -> bool:
        return self.table is None or bool((self.table < 0).any())

    def gather_taps(self, x: Array) -> Array:
        """Fetch the elements of `x` that the `table` names, with zeros for padding."""
        if not self._reads_padding:
            return x.ravel()[self.table]
        elements = np.zeros(x.size + 1, x.dtype)
        elements[:-1] = x.ravel()
        return elements[self.table]

    def scatter_taps(self, taps: Array) -> Array:
        """Add each tap to the element that the `table` names. This is the transpose of `gather_taps`."""
        table: Any = self.table
        if not self._reads_padding:
            return scatter_add(taps, table, self.input_shape)
        return scatter_add(taps, table, (math.prod(self.input_shape) + 1,))[:-1].reshape(self.input_shape)

    def output_shape(self, channels: int) -> tuple[int, ...]:
        """Return the shape of a result with this many channels, in the caller's data format."""
        return (self.batch, channels, *self.counts) if self.channels_first else (self.batch, *self.counts, channels)

    def new_output(self, channels: int, dtype: Any) -> Array:
        """Allocate an uninitialised result, with its channels last."""
        shape = (self.batch, *self.counts, channels)
        check_size(shape, dtype)
        return np.empty(shape, dtype)

    def new_input(self, channels: int, dtype: Any) -> Array:
        """Allocate zeros for a cotangent of the input, with its channels last."""
        shape = (*self.input_shape[:-1], channels)
        check_size(shape, dtype)
        return np.zeros(shape, dtype)

    def to_channels_last(self, x: Array) -> Array:
        return x.transpose(0, *range(2, x.ndim), 1) if self.channels_first else x

    def to_data_format(self, x: Array) -> Array:
        """Undo `to_channels_last`."""
        return x.transpose(0, -1, *range(1, x.ndim - 1)) if self.channels_first else x


@functools.lru_cache(maxsize=512)
def split_into_slabs(windows: Windows, most: int) -> tuple[Slab, ...]:
    """Split the output into slabs of even size, each with at most `most` windows, or else with one."""
    if not windows.positions:
        return ()
    cuts = []
    spans = (Span(windows.batch, 1, 1, 1, 0, windows.batch), *windows.spans)
    for axis, span in enumerate(spans):
        longest = max(1, most // math.prod(windows.counts[axis:]))
        length = math.ceil(span.windows / math.ceil(span.windows / longest))
        bounds = [(start, min(start + length, span.windows)) for start in range(0, span.windows, length)]
        cuts.append([(slice(*bound), *span.crop(*bound)) for bound in bounds])
    slabs = (zip(*cut, strict=True) for cut in itertools.product(*cuts))
    return tuple(Slab(source, target, Patch(cropped[1:])) for target, source, cropped in slabs)


def fill_slabs(
    out: Array,
    x: Array,
    windows: Windows,
    most: int,
    fill: Callable[[Array, Patch, Array], Any],
    finish: Finish | None = None,
    is_heavy: bool = False,
) -> Array:
    """Call `fill(elements, patch, result)` to write each slab of `out`. Threads share many slabs, or heavy ones."""
    slabs = split_into_slabs(windows, most) if out.size else ()

    def compute(slab: Slab) -> None:
        result = out[slab.target]
        fill(x[slab.source], slab.patch, result)
        if finish:
            finish(result)

    if len(slabs) < (2 if is_heavy else _MIN_SLABS_FOR_THREADS):
        for slab in slabs:
            compute(slab)
    else:
        threads.parallel_map(compute, slabs, uses_blas=True)
    return out


@cache_by_shape
def check_output(windows: Windows, shape: Any, channels: int, name: str) -> None:
    expected = windows.output_shape(channels)
    if any(known_true(a != b) for a, b in zip(require_rank(shape, len(expected), name), expected, strict=True)):
        raise ValueError(f"{name} must have the shape of the forward result, {expected}, got {shape}")


def scatter_add(values: Array, elements: Array, shape: tuple[int, ...]) -> Array:
    """Return zeros of this shape, with each value added at its flat index in `elements`."""
    result = np.zeros(shape, values.dtype)
    np.add.at(result.ravel(), elements.ravel(), values.ravel())
    return result


def require_rank(shape: Any, rank: int, name: str) -> tuple[Any, ...]:
    """Check the rank of `shape`, and return it as a tuple with an `Unknown` for each size that is not known."""
    if isinstance(shape, Unknown):
        return tuple(Unknown() for _ in range(rank))
    if len(shape) != rank:
        raise ValueError(f"{name} must have {rank} axes, got {len(shape)}")
    if any(known_true(size < 0) for size in shape):
        raise ValueError(f"{name} cannot have negative sizes, got {shape}")
    return tuple(shape)


def _split_by_role(values: Any, data_format: str) -> tuple[Any, tuple[Any, ...], Any]:
    """Split values that are given per axis into the batch's, the spatial axes' and the channels'."""
    if data_format[1] == "C":
        return values[0], tuple(values[2:]), values[1]
    return values[0], tuple(values[1:-1]), values[-1]


def select_spatial(values: Any, data_format: str, name: str) -> tuple[Any, ...]:
    """Check strides, dilations or window sizes, which are given for every axis, and return the spatial ones."""
    if not isinstance(values, Unknown) and len(values) != len(data_format):
        raise ValueError(f"{name} must have {len(data_format)} items, got {values}")
    batch, items, channel = _split_by_role([values[axis] for axis in range(len(data_format))], data_format)
    if known_true(batch != 1) or known_true(channel != 1):
        raise ValueError(f"{name} must be 1 for the batch and channel axes of {data_format}, got {values}")
    if any(known_true(item < 1) for item in items):
        raise ValueError(f"{name} must be positive, got {values}")
    return items


def _read_paddings(padding: str, explicit: tuple[int, ...], data_format: str) -> tuple[tuple[int, int], ...]:
    if padding != "EXPLICIT":
        if explicit:
            raise ValueError(f"explicit_paddings must be empty with {padding} padding, got {explicit}")
        return ((0, 0),) * (len(data_format) - 2)
    if len(explicit) != 2 * len(data_format) or min(explicit) < 0:
        raise ValueError(f"explicit_paddings must hold two sizes, none negative, for each axis, got {explicit}")
    batch, pairs, channel = _split_by_role(list(zip(explicit[::2], explicit[1::2], strict=True)), data_format)
    if any(batch + channel):
        raise ValueError(f"the batch and channel axes of {data_format} cannot be padded, got {explicit}")
    return pairs


def _make_span(size: Any, taps: Any, stride: Any, dilation: int, same: bool, padding: tuple[int, int]) -> Span:
    extent = (taps - 1) * dilation + 1
    if same:
        count = (size + stride - 1) // stride
        return Span(size, taps, stride, dilation, maximum((count - 1) * stride + extent - size, 0) // 2, count)
    room = size + sum(padding) - extent + stride
    # A window that overshoots by less than two strides gives an empty result, as in TensorFlow.
    if known_true(room <= -stride):
        raise ValueError(f"a window that spans {extent} elements does not fit in {size + sum(padding)}")
    return Span(size, taps, stride, dilation, padding[0], (room - minimum(room, 0)) // stride)


@functools.lru_cache(maxsize=512)
def lay_out(
    shape: Any,
    taps: tuple[Any, ...],
    strides: Any,
    padding: str,
    data_format: str,
    dilations: tuple[int, ...] | None = None,
    explicit_paddings: tuple[int, ...] = (),
) -> Windows:
    """Lay out the windows on an input of this shape.

    `taps` is the size of a window along the spatial axes only. The other arguments are as the ops take them.
    """
    batch, sizes, channels = _split_by_role(require_rank(shape, len(data_format), "the input"), data_format)
    if any(known_true(length < 1) for length in taps):
        raise ValueError(f"a window cannot be empty, got one of shape {taps}")
    axes = zip(
        sizes,
        taps,
        select_spatial(strides, data_format, "strides"),
        (1,) * len(taps) if dilations is None else select_spatial(dilations, data_format, "dilations or rates"),
        [padding == "SAME"] * len(taps),
        _read_paddings(padding, explicit_paddings, data_format),
        strict=True,
    )
    return Windows(batch, tuple(itertools.starmap(_make_span, axes)), channels, data_format[1] == "C")

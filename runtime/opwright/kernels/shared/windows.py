"""Where sliding windows lie: the one geometry of convolutions, pools and patches, in any rank and layout.

Layouts are worked out from shapes alone, with unknown sizes too, so shape rules and kernels share them.
Arrays reach the methods here with their channels last.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, known_true, maximum, minimum
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.parallel import threads
else:
    threads = LazyModule("opwright.parallel.threads")

ALL = slice(None)
Index = tuple[slice, ...]
Finish = Callable[[Array], None]
"""Changes a slab of a result in place, while it is still in cache."""

_WORTH_SHARING = 4
"""Fewer slabs are done about as soon as a second thread has woken."""
_FEW_TAPS = 2048
"""Up to this many elements, fetching each by its index takes less time than setting up views of them."""
_MANY_TAPS, _LONG_RUN = 2**12, 128
"""Taking runs as elements pays from this many numbers on, and for runs up to this long."""
_SHORT_LOOP = 5
"""NumPy's inner loop is along the last axis. If that is this short, it is quicker to copy one index at a time."""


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
        return (self.taps - 1) * self.dilation + 1

    @property
    def reach(self) -> int:
        """From the start of the first window to the end of the last."""
        return (self.windows - 1) * self.stride + self.extent

    def cropped(self, start: int, stop: int) -> tuple[slice, Span]:
        """The elements that these windows read, and how the windows lie on those alone."""
        first, reach = start * self.stride - self.before, self._replace(windows=stop - start).reach
        low, high = (min(max(at, 0), self.size) for at in (first, first + reach))
        before = min(max(low - first, 0), reach)
        return slice(low, high), self._replace(size=high - low, before=before, windows=stop - start)

    def overlaps(self) -> list[tuple[int, slice, slice]]:
        """Each tap that reads more than padding, with the windows in which it does and the elements that it reads."""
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

    def disjoint_taps(self) -> list[slice]:
        """Runs of taps, within each of which no element is read twice."""
        run = self.taps if self.windows == 1 else self.stride // math.gcd(self.stride, self.dilation)
        return [slice(start, start + run) for start in range(0, self.taps, run)]


@dataclasses.dataclass(frozen=True)
class Patch:
    """Windows on an array that has been cropped to what they read."""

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
        found = (zip(*axes, strict=True) for axes in itertools.product(*(span.overlaps() for span in self.spans)))
        return [((ALL, *windows, *taps), (ALL, *read)) for taps, windows, read in found]

    @functools.cached_property
    def _disjoint_taps(self) -> list[tuple[Any, ...]]:
        return [(..., *runs, ALL) for runs in itertools.product(*(span.disjoint_taps() for span in self.spans))]

    @functools.cached_property
    def _steps(self) -> tuple[int, ...]:
        """The strides of the unfolded view, in positions of the padded array."""
        image, *steps = (math.prod(self._reaches[axis:]) for axis in range(len(self.spans) + 1))
        axes = list(zip(self.spans, steps, strict=True))
        return (image, *(span.stride * step for span, step in axes), *(span.dilation * step for span, step in axes))

    def _view(self, padded: Array) -> Array:
        channels, item = padded.shape[-1], padded.itemsize
        strides = [step * channels * item for step in self._steps]
        return np.ndarray((len(padded), *self._unfolded, channels), padded.dtype, padded, 0, (*strides, item))

    def unfold(self, x: Array, fill: Any = 0) -> Array:
        """Every window of `x`, as `[batch, *windows, *taps, channels]`; `fill` is the padding. It may be a view."""
        if not (self.is_padded or self._is_sparse):
            return self._view(np.ascontiguousarray(x))
        shape = (len(x), *(self._unfolded if self._is_sparse else self._reaches), x.shape[-1])
        filled = np.full(shape, fill, x.dtype) if fill else np.zeros(shape, x.dtype)
        if not self._is_sparse:
            filled[self._interior] = x
            return self._view(filled)
        for tap, read in self._overlaps:
            filled[tap] = x[read]
        return filled

    def copied(self, x: Array) -> Array:
        """`unfold(x)`, in C order. NumPy is slow to copy many short runs, unless it takes each for one element."""
        unfolded, last = self.unfold(x), self.spans[-1]
        run = x.shape[-1] * (last.taps if last.dilation == 1 else 1)
        if unfolded.size < _MANY_TAPS or run > _LONG_RUN or unfolded.flags.c_contiguous:
            return np.ascontiguousarray(unfolded)
        runs = unfolded.reshape(*unfolded.shape[:-2], -1) if last.dilation == 1 else unfolded
        runs = runs.view(f"V{run * x.itemsize}")[..., 0]
        result = np.empty(runs.shape, runs.dtype)
        for tap in range(runs.shape[-1]) if runs.shape[-1] <= _SHORT_LOOP else (ALL,):
            result[..., tap] = runs[..., tap]
        return result.view(x.dtype).reshape(unfolded.shape)

    def fold_by_tap(self, unfolded: Array, onto: Array) -> None:
        """The transpose of `unfold`: add each tap to the element that it reads."""
        for tap, read in self._overlaps:
            elements = onto[read]
            elements += unfolded[tap]

    def fold(self, unfolded: Array, onto: Array) -> None:
        """As `fold_by_tap`, but taking together the taps that never meet."""
        if self._is_sparse:
            self.fold_by_tap(unfolded, onto)
            return
        padded = np.zeros((len(onto), *self._reaches, onto.shape[-1]), onto.dtype)
        view = self._view(padded)
        for taps in self._disjoint_taps:
            block = view[taps]
            block += unfolded[taps]
        onto += padded[self._interior]


patch_of = functools.lru_cache(maxsize=1024)(Patch)


class Part(NamedTuple):
    """A contiguous slab of the output, which can be computed by itself."""

    source: Index
    target: Index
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
        """With the channels last."""
        return (self.batch, *(span.size for span in self.spans), self.channels)

    @functools.cached_property
    def table(self) -> Array | None:
        """If they are few, the flat indices that windows read: `[batch, *windows, taps, channels]`, -1 on padding."""
        size = math.prod(self.input_shape)
        if not (0 < size <= _FEW_TAPS and 0 < self.positions * self.area * self.channels <= _FEW_TAPS):
            return None
        ((source, _, patch),) = parts(self, self.positions)
        unfolded = patch.unfold(np.arange(size).reshape(self.input_shape)[source], -1)
        return np.ascontiguousarray(unfolded).reshape(self.batch, *self.counts, self.area, self.channels)

    @functools.cached_property
    def _reads_padding(self) -> bool:
        return self.table is None or bool((self.table < 0).any())

    @functools.cached_property
    def with_any_channels(self) -> tuple[int, ...]:
        """The shape to give a result that is not empty, with its channels last."""
        return (self.batch, *self.counts, -1)

    def looked_up(self, x: Array) -> Array:
        """The elements of `x` that the `table` names, with zeros for padding."""
        if not self._reads_padding:
            return x.ravel()[self.table]
        elements = np.zeros(x.size + 1, x.dtype)
        elements[:-1] = x.ravel()
        return elements[self.table]

    def added_back(self, taps: Array) -> Array:
        """The transpose of `looked_up`."""
        table: Any = self.table
        if not self._reads_padding:
            return scattered(taps, table, self.input_shape)
        return scattered(taps, table, (math.prod(self.input_shape) + 1,))[:-1].reshape(self.input_shape)

    def output_shape(self, channels: int) -> tuple[int, ...]:
        """In the caller's layout."""
        return (self.batch, channels, *self.counts) if self.channels_first else (self.batch, *self.counts, channels)

    def new_output(self, channels: int, dtype: Any) -> Array:
        """An uninitialised result, with its channels last."""
        shape = (self.batch, *self.counts, channels)
        if self.positions * channels > 2**30:
            check_size(shape, dtype)
        return np.empty(shape, dtype)

    def new_input(self, channels: int, dtype: Any) -> Array:
        """Zeros for a cotangent of the input, with its channels last."""
        shape = (*self.input_shape[:-1], channels)
        check_size(shape, dtype)
        return np.zeros(shape, dtype)

    def channels_last(self, x: Array) -> Array:
        return x.transpose(0, *range(2, x.ndim), 1) if self.channels_first else x

    def restored(self, x: Array) -> Array:
        """The inverse of `channels_last`."""
        return x.transpose(0, -1, *range(1, x.ndim - 1)) if self.channels_first else x


@functools.lru_cache(maxsize=512)
def parts(windows: Windows, most: int) -> tuple[Part, ...]:
    """The output in even slabs of at most `most` positions each, or of one."""
    if not windows.positions:
        return ()
    cuts = []
    spans = (Span(windows.batch, 1, 1, 1, 0, windows.batch), *windows.spans)
    for axis, span in enumerate(spans):
        longest = max(1, most // math.prod(windows.counts[axis:]))
        length = math.ceil(span.windows / math.ceil(span.windows / longest))
        bounds = [(start, min(start + length, span.windows)) for start in range(0, span.windows, length)]
        cuts.append([(slice(*bound), *span.cropped(*bound)) for bound in bounds])
    slabs = (zip(*cut, strict=True) for cut in itertools.product(*cuts))
    return tuple(Part(source, target, patch_of(cropped[1:])) for target, source, cropped in slabs)


def fill_by_parts(
    out: Array,
    x: Array,
    windows: Windows,
    most: int,
    fill: Callable[[Array, Patch, Array], Any],
    finish: Finish | None = None,
    is_heavy: bool = False,
) -> Array:
    """Have `fill(elements, patch, slab)` write each slab of `out`. Threads share many calls, or heavy ones."""
    slabs = parts(windows, most) if out.size else ()

    def compute(part: Part) -> None:
        slab = out[part.target]
        fill(x[part.source], part.patch, slab)
        if finish:
            finish(slab)

    if len(slabs) < (2 if is_heavy else _WORTH_SHARING):
        for part in slabs:
            compute(part)
    else:
        threads.share(compute, slabs, uses_blas=True)
    return out


@functools.lru_cache(maxsize=512)
def check_output(windows: Windows, shape: Any, channels: int, name: str) -> None:
    expected = windows.output_shape(channels)
    if any(known_true(a != b) for a, b in zip(ranked(shape, len(expected), name), expected, strict=True)):
        raise ValueError(f"{name} must have the shape of the forward result, {expected}, got {shape}")


def scattered(values: Array, elements: Array, shape: tuple[int, ...]) -> Array:
    """Zeros, with each value added at its flat index."""
    result = np.zeros(shape, values.dtype)
    np.add.at(result.ravel(), elements.ravel(), values.ravel())
    return result


def ranked(shape: Any, rank: int, name: str) -> tuple[Any, ...]:
    """`shape`, which must have this rank, with an `Unknown` for each size that is not known."""
    if isinstance(shape, Unknown):
        return tuple(Unknown() for _ in range(rank))
    if len(shape) != rank:
        raise ValueError(f"{name} must have {rank} axes, got {len(shape)}")
    if any(known_true(size < 0) for size in shape):
        raise ValueError(f"{name} cannot have negative sizes, got {shape}")
    return tuple(shape)


def _by_role(values: Any, data_format: str) -> tuple[Any, tuple[Any, ...], Any]:
    """The items for the batch, for the spatial axes and for the channels."""
    if data_format[1] == "C":
        return values[0], tuple(values[2:]), values[1]
    return values[0], tuple(values[1:-1]), values[-1]


def spatial(values: Any, data_format: str, name: str) -> tuple[Any, ...]:
    """The spatial items of strides, dilations or a window, which are given for every axis."""
    if not isinstance(values, Unknown) and len(values) != len(data_format):
        raise ValueError(f"{name} must have {len(data_format)} items, got {values}")
    batch, items, channel = _by_role([values[axis] for axis in range(len(data_format))], data_format)
    if known_true(batch != 1) or known_true(channel != 1):
        raise ValueError(f"{name} must be 1 for the batch and channel axes of {data_format}, got {values}")
    if any(known_true(item < 1) for item in items):
        raise ValueError(f"{name} must be positive, got {values}")
    return items


def _paddings(padding: str, explicit: tuple[int, ...], data_format: str) -> tuple[tuple[int, int], ...]:
    if padding != "EXPLICIT":
        if explicit:
            raise ValueError(f"explicit_paddings must be empty with {padding} padding, got {explicit}")
        return ((0, 0),) * (len(data_format) - 2)
    if len(explicit) != 2 * len(data_format) or min(explicit) < 0:
        raise ValueError(f"explicit_paddings must hold two sizes, none negative, for each axis, got {explicit}")
    batch, pairs, channel = _by_role(list(zip(explicit[::2], explicit[1::2], strict=True)), data_format)
    if any(batch + channel):
        raise ValueError(f"the batch and channel axes of {data_format} cannot be padded, got {explicit}")
    return pairs


def _span(size: Any, taps: Any, stride: Any, dilation: int, same: bool, padding: tuple[int, int]) -> Span:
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
    """The windows on an input of this shape. `taps` has the spatial axes only; the rest are as ops take them."""
    batch, sizes, channels = _by_role(ranked(shape, len(data_format), "the input"), data_format)
    if any(known_true(length < 1) for length in taps):
        raise ValueError(f"a window cannot be empty, got one of shape {taps}")
    axes = zip(
        sizes,
        taps,
        spatial(strides, data_format, "strides"),
        (1,) * len(taps) if dilations is None else spatial(dilations, data_format, "dilations or rates"),
        [padding == "SAME"] * len(taps),
        _paddings(padding, explicit_paddings, data_format),
        strict=True,
    )
    return Windows(batch, tuple(itertools.starmap(_span, axes)), channels, data_format[1] == "C")

"""Reducing a large array in pieces, which several threads work on.

The pieces depend only on the array, so no result depends on the number of threads.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.core.dtypes import Array
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.parallel import threads
else:
    threads = LazyModule("opwright.parallel.threads")

SHARED_BYTES = 2**24
"""From this size on, a reduction takes long enough to be worth waking other threads for."""
_MOST_PIECES = 64
_LEAST_GAIN = 16
"""A piece of a reduced axis must be at least this long, or combining the results would be as much work again."""


def _cut_into_pieces(
    shape: tuple[int, ...], strides: tuple[int, ...], nbytes: int, axes: tuple[int, ...]
) -> tuple[int, bool, list[tuple[slice, ...]]]:
    """Choose the outermost axis that is long enough. Return it, whether it is reduced, and the index of each piece."""
    reduced = normalize_axis_tuple(axes, len(shape))
    count = min(2 ** (nbytes // SHARED_BYTES).bit_length(), _MOST_PIECES)
    room = {axis: size // (_LEAST_GAIN if axis in reduced else 1) for axis, size in enumerate(shape)}
    axis = max(room, key=lambda axis: (min(room[axis], count, 8), abs(strides[axis])))
    pieces = threads.even_slices(shape[axis], max(min(count, room[axis]), 1))
    return axis, axis in reduced, [(*[slice(None)] * axis, piece) for piece in pieces]


def reduce_in_pieces(reduce: Callable[[Array], Any], x: Array, axes: tuple[int, ...], keep_dims: Any) -> Any:
    """Compute `reduce(x)`. That function must keep the `axes` that it reduces, and accept its own results as input."""
    axis, is_reduced, pieces = _cut_into_pieces(x.shape, x.strides, x.nbytes, axes)

    def reduce_all() -> Any:
        partial = np.concatenate(threads.map_on_threads(lambda piece: reduce(x[piece]), pieces), axis)
        return reduce(partial) if is_reduced else partial

    total = threads.report_faults_once(reduce_all)
    return total if keep_dims else total.squeeze(axes)


def position_in_pieces(find: Callable[..., Any], x: Array, along: int) -> Any:
    """Compute `find(x, along)`, where `find` is `argmax` or `argmin`."""
    axis, is_reduced, pieces = _cut_into_pieces(x.shape, x.strides, x.nbytes, (along,))
    found = threads.map_on_threads(lambda piece: find(x[piece], along, keepdims=True), pieces)
    if not is_reduced:
        return np.concatenate(found, axis).squeeze(along)
    finalists = np.concatenate([piece[-1].start + at for piece, at in zip(pieces, found, strict=True)], axis)
    if x.ndim == 1:
        return finalists[find(x[finalists])]
    winners = find(np.take_along_axis(x, finalists, axis), axis, keepdims=True)
    return np.take_along_axis(finalists, winners, axis).squeeze(axis)

"""Softmax and the losses built on it."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.shapes import remembered
from opwright.kernels.math.reductions import SHORT_SUM, ones, sum_over
from opwright.kernels.math.selection import kept
from opwright.kernels.shared.indices import numbered

_SHORT_ROW = 32
_MANY_ROWS = 16
_FEW = 128


@remembered
def _rows(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Where rows start, and the row of each element. For a few, indexing by these is quicker than broadcasting."""
    places = numbered(shape)
    return places[..., 0].flatten(), places // shape[-1]


def _shifted(logits: Array) -> Array:
    """A copy of `logits`, less the maximum of each row."""
    if 0 < logits.size <= _FEW:
        starts, rows = _rows(logits.shape)
        shifted: Array = logits - np.maximum.reduceat(logits.ravel(), starts)[rows]
        return shifted
    classes = logits.shape[-1]
    if classes <= _SHORT_ROW and logits.size >= _MANY_ROWS * classes > 0:
        # NumPy pays for each run of adjacent elements, so many short rows are quicker stored by column.
        shifted = logits.reshape(-1, classes).copy("F").reshape(logits.shape) if logits.ndim > 2 else logits.copy("F")
        shifted -= np.maximum.reduce(shifted, -1, keepdims=True)
        return shifted
    shifted = np.subtract(logits, np.maximum.reduce(logits, -1, keepdims=True) if classes else logits, order="C")
    return shifted


def _totals(weights: Array) -> Any:
    """The sum of each row, ready to meet its elements."""
    if 0 < weights.size <= SHORT_SUM and weights.ndim <= 2:  # a product starts in a third of the time
        totals = weights.dot(ones((weights.shape[-1], 1), weights.dtype))
    else:
        totals = sum_over(weights, (-1,), True)
    return totals.ravel()[_rows(weights.shape)[1]] if 0 < weights.size <= _FEW else totals


def softmax(logits: Array) -> Array:
    weights = _shifted(logits)
    np.exp(weights, weights)
    weights /= _totals(weights)
    return np.ascontiguousarray(weights)


def log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    shifted -= np.log(_totals(np.exp(shifted)))
    return np.ascontiguousarray(shifted)


def cross_entropy(logits: Array, labels: Array) -> tuple[Any, Array]:
    if logits.shape != labels.shape:
        logits, labels = np.broadcast_arrays(logits, labels)
    shifted = _shifted(logits)
    weights = np.exp(shifted)
    totals = _totals(weights)
    weights /= totals
    surprise = np.subtract(np.log(totals), shifted, shifted)
    loss = np.vecdot(labels, surprise)
    if np.isnan(loss).any():  # a class that is masked with -inf and has no weight adds nothing
        loss = np.vecdot(labels, kept((labels != 0) | (surprise != np.inf), surprise))
    return loss, np.subtract(weights, labels, order="C")


def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    rows, classes = logits.shape
    shifted = _shifted(logits)
    step = -1 if shifted.flags.fnc else 1  # stored by column, the axes count in reverse
    try:
        chosen = np.ravel_multi_index((np.arange(rows), labels)[::step], (rows, classes)[::step])
    except ValueError:
        raise IndexError(f"labels must lie in [0, {classes}), got {labels.min()} to {labels.max()}") from None
    stored = shifted.ravel("K")
    scores = stored[chosen]
    weights = np.exp(shifted, shifted)
    totals = _totals(weights)
    weights /= totals
    stored[chosen] -= 1
    return np.log(totals[:, 0]) - scores, weights

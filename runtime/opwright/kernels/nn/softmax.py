"""Softmax and the losses built on it."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.masks import any_true
from opwright.kernels.shared.piecewise import keep_where


def _subtract_maxima(logits: Array) -> Array:
    """Return a copy of `logits` less the maximum of each row, so that no exponential overflows."""
    maxima = np.maximum.reduce(logits, -1, keepdims=True, initial=-np.inf)
    shifted: Array = np.subtract(logits, maxima, order="C")
    return shifted


def _sum_rows(weights: Array) -> Any:
    return np.add.reduce(weights, -1, keepdims=True)


def softmax(logits: Array) -> Array:
    weights = _subtract_maxima(logits)
    np.exp(weights, weights)
    weights /= _sum_rows(weights)
    return weights


def log_softmax(logits: Array) -> Array:
    shifted = _subtract_maxima(logits)
    shifted -= np.log(_sum_rows(np.exp(shifted)))
    return shifted


def cross_entropy(logits: Array, labels: Array) -> tuple[Any, Array]:
    if logits.shape != labels.shape:
        logits, labels = np.broadcast_arrays(logits, labels)
    shifted = _subtract_maxima(logits)
    weights = np.exp(shifted)
    totals = _sum_rows(weights)
    weights /= totals
    surprise = np.subtract(np.log(totals), shifted, shifted)
    loss = np.vecdot(labels, surprise)
    if any_true(np.isnan(loss)):  # A class that is masked with -inf and has no weight adds nothing.
        loss = np.vecdot(labels, keep_where((labels != 0) | (surprise != np.inf), surprise))
    return loss, np.subtract(weights, labels, order="C")


def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    rows, classes = logits.shape
    shifted = _subtract_maxima(logits)
    try:
        chosen = np.ravel_multi_index((np.arange(rows), labels), (rows, classes))
    except ValueError:
        raise IndexError(f"labels must lie in [0, {classes}), got {labels.min()} to {labels.max()}") from None
    flat = shifted.ravel()
    scores = flat[chosen]
    weights = np.exp(shifted, shifted)
    totals = _sum_rows(weights)
    weights /= totals
    flat[chosen] -= 1
    return np.log(totals[:, 0]) - scores, weights

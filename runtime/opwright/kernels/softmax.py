"""Softmax and the losses built on it."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array


def _shifted(logits: Array) -> Array:
    shifted: Array = logits - np.maximum.reduce(logits, -1, keepdims=True, initial=-np.inf)
    return shifted


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(_shifted(logits))
    weights /= np.add.reduce(weights, -1, keepdims=True)
    return weights


def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    rows, classes = logits.shape
    if rows and (labels.min() < 0 or labels.max() >= classes):
        raise IndexError(f"labels must lie in [0, {classes}), got {labels.min()} to {labels.max()}")
    shifted = _shifted(logits)
    backprop = np.exp(shifted)
    totals = np.add.reduce(backprop, 1)
    chosen = np.arange(rows), labels
    backprop /= totals[:, None]
    backprop[chosen] -= 1
    return np.log(totals) - shifted[chosen], backprop

"""Rules of softmax and the losses built on it."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.shared.batching import align_rank, merge_batch_axes, split_batch_axes
from opwright_ops import raw


def backprop_softmax(grad: Any, softmax: Any) -> Any:
    return raw.Mul(raw.Sub(grad, raw.Sum(raw.Mul(grad, softmax), -1, True)), softmax)


def batch_cross_entropy(features: Any, labels: Any) -> tuple[Any, Any]:
    features, labels = align_rank(features, 3), align_rank(labels, 3)
    shape = formulas.broadcast(formulas.shape(features), formulas.shape(labels))
    features, labels = raw.BroadcastTo(features, shape), raw.BroadcastTo(labels, shape)
    loss, backprop = raw.SoftmaxCrossEntropyWithLogits(merge_batch_axes(features, 2), merge_batch_axes(labels, 2))
    return raw.Reshape(loss, raw.Shape(features)[:2]), split_batch_axes(backprop, features, 2)


def cross_entropy_gradient(grad: Any, features: Any, labels: Any, backprop: Any, needs: set[str]) -> dict[str, Any]:
    of_loss, has_backprop = raw.ExpandDims(grad.loss, 1), formulas.used(grad, "backprop")
    logits = formulas.broadcast_like(features, backprop)
    cotangents = {}
    if "features" in needs:
        # `backprop` is the whole derivative only for labels that sum to one.
        softmax, weight = raw.Softmax(logits), raw.Sum(formulas.broadcast_like(labels, backprop), 1, True)
        total = of_loss * (softmax * weight - labels)
        total = total + backprop_softmax(grad.backprop, softmax) if has_backprop else total
        cotangents["features"] = formulas.unbroadcast(total, features)
    if "labels" in needs:
        total = -of_loss * raw.LogSoftmax(logits)
        cotangents["labels"] = formulas.unbroadcast(total - grad.backprop if has_backprop else total, labels)
    return cotangents

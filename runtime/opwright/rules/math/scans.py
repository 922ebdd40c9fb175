"""Gradients of running totals. None divides by an input, so zeros are no special case."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright_ops import raw


def backpropagate_scan(grad: Any, factors: Any, axis: Any, exclusive: bool, reverse: bool) -> Any:
    """Carry cotangents back through a scan, each step of which scales the running total's derivative by its factor."""
    if exclusive:
        return raw.LinearRecurrence(factors, grad, axis, not reverse)
    return raw.AddV2(grad, raw.LinearRecurrence(factors, raw.Mul(grad, factors), axis, not reverse))


def logsumexp_gradient(grad: Any, x: Any, out: Any, axis: Any, exclusive: bool, reverse: bool) -> Any:
    before = out if exclusive else raw.CumulativeLogsumexp(x, axis, True, reverse)
    is_undefined = raw.LogicalAnd(raw.IsInf(x), raw.Equal(x, before))
    lead = raw.Sub(raw.SelectV2(is_undefined, raw.ZerosLike(x), x), before)
    return raw.Mul(raw.Sigmoid(lead), backpropagate_scan(grad, raw.Sigmoid(raw.Neg(lead)), axis, exclusive, reverse))


def recurrence_by_loop(factors: Any, x: Any, axis: Any, reverse: bool) -> Any:
    """Write `LinearRecurrence` in TensorFlow's ops. Each iteration doubles how many earlier terms a result includes."""
    if reverse:
        axes = raw.Reshape(axis, [1])
        return raw.ReverseV2(
            recurrence_by_loop(raw.ReverseV2(factors, axes), raw.ReverseV2(x, axes), axis, False), axes
        )
    sizes = raw.Shape(x)
    along = raw.FloorMod(raw.Cast(axis, np.int32), raw.Size(sizes))
    length = raw.GatherV2(sizes, along, 0)
    places = raw.Reshape(raw.Range(0, length, 1), raw.OneHot(along, raw.Size(sizes), length, np.int32(1)))

    def delayed(values: Any, steps: Any) -> Any:
        return raw.SelectV2(raw.Less(places, steps), 0, raw.Roll(values, steps, along))

    def turn(steps: Any, gains: Any, sums: Any) -> list[Any]:
        sums = raw.AddV2(sums, raw.MulNoNan(gains, delayed(sums, steps)))
        return [raw.Mul(steps, 2), raw.Mul(gains, delayed(gains, steps)), sums]

    sums = raw.While([np.int32(1), factors, x], lambda steps, *_: raw.Less(steps, length), turn)[2]
    return delayed(sums, np.int32(1))

"""Gradients that are too long for a formula. They are written in ops, so they can be differentiated in turn."""

from typing import Any

import opwright_ops as ops

import dsp


def one_pole(grad: Any, pole: float) -> dict[str, Any]:
    """The same filter run backwards in time, starting from the cotangent of `carry`."""
    backwards = dsp.one_pole(
        ops.reverse_v2(grad.y, [-1]), ops.mul(grad.carry, pole), pole
    ).y
    of_x = ops.reverse_v2(backwards, [-1])
    return {"x": of_x, "state": ops.gather_v2(of_x, 0, -1)}

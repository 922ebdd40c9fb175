"""Long short-term memory layers, written in ops."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright_ops import raw

_RESULTS = 7


def lstm_step(
    x: Any, state: Any, output: Any, w: Any, peepholes: Any, b: Any, forget_bias: float, clip: float, order: str
) -> tuple[Any, ...]:
    """Take one step, and return the outputs of `LSTMBlockCell`.

    `order` has a letter for each gate, in the order of their columns in `w` and `b`.
    """
    sums = raw.BiasAdd(raw.MatMul(raw.ConcatV2([x, output], 1), w), b)
    columns = dict(zip(order, raw.Split(1, sums, 4), strict=True))

    def compute_gate(letter: str, state_seen: Any) -> Any:
        total = columns[letter] + forget_bias if letter == "f" and forget_bias else columns[letter]
        return raw.Sigmoid(
            raw.AddV2(total, raw.Mul(state_seen, peepholes["ifo".index(letter)])) if peepholes else total
        )

    input_gate, forget_gate, candidate = compute_gate("i", state), compute_gate("f", state), raw.Tanh(columns["c"])
    state = raw.AddV2(raw.Mul(input_gate, candidate), raw.Mul(forget_gate, state))
    if clip > 0:
        state = raw.ClipByValue(state, np.array(-clip, x.dtype), np.array(clip, x.dtype))
    output_gate, squashed = compute_gate("o", state), raw.Tanh(state)
    return input_gate, state, forget_gate, output_gate, candidate, squashed, raw.Mul(output_gate, squashed)


def run_lstm(steps: Any, x: Any, state: Any, output: Any, *layer: Any) -> tuple[Any, ...]:
    def step(time: Any, state: Any, output: Any, history: Any) -> list[Any]:
        results = lstm_step(raw.GatherV2(x, time, 0), state, output, *layer)
        return [time + 1, results[1], results[-1], raw.TensorListSetItem(history, time, raw.Pack(results))]

    sizes, end = raw.Shape(raw.Pack([output] * _RESULTS)), raw.Cast(steps, np.int32)
    empty = raw.TensorListReserve(sizes, raw.Shape(x)[0, ...], x.dtype)
    *_, history = raw.While([np.int32(0), state, output, empty], lambda time, *_: time < end, step)
    return tuple(raw.Unpack(raw.TensorListStack(history, sizes, x.dtype), _RESULTS, 1))

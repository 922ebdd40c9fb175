"""What a node's outputs will be: dtypes and shapes from the op's rules, and the values of shape arithmetic."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, kind_of
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.execution import run
from opwright.graph.control import forms as control
from opwright.graph.ir import CONST
from opwright.graph.tracing import trace
from opwright.system.interrupts import in_own_context
from opwright_ops import raw

_MOST_TRACKED_ELEMENTS = 64
_UNKNOWN = np.array(None)
_SIZES = {op_of(raw.Shape): tuple, op_of(raw.ShapeN): tuple, op_of(raw.Rank): len, op_of(raw.Size): math.prod}
# These only move elements about, so one that is known stays known beside others that are not.
_MOVERS = frozenset(
    map(op_of, (raw.ConcatV2, raw.ExpandDims, raw.GatherV2, raw.Pack, raw.Reshape, raw.ReverseV2, raw.Slice))
) | frozenset(map(op_of, (raw.Split, raw.SplitV, raw.Squeeze, raw.StridedSlice, raw.Unpack)))


def infer_call(op: Op, inputs: Inputs, attrs: Attrs, device: str | None) -> tuple[tuple[Any, ...], bool]:
    """The specs of a call on these tensors, and whether its `requires` are known to hold. Raises if it must fail."""
    operands = [tensor.spec for tensor in flatten(inputs)]
    specs = unflatten(operands, inputs)
    outputs = infer(op, specs, attrs)
    results: list[Spec] = flatten(outputs)
    if op is CONST and attrs["value"].dtype == attrs["dtype"]:
        results = [Spec.of(attrs["value"])]
    elif control.is_control(op):
        results = control.result_specs(op, inputs, attrs)
    elif op.shape is None and op.decomposition and not op.is_elementwise:
        decomposition = op.decomposition
        traced = trace(lambda *values: decomposition(*unflatten(values, inputs), **attrs), operands)
        results = [tensor.spec for tensor in traced.outputs]
    elif op in _SIZES and not op.bindings.kernels:
        results = [_with_sizes(op, result, operand.shape) for result, operand in zip(results, operands, strict=True)]
    elif operands and not op.is_stateful and _is_small_arithmetic(results, operands):
        results = _with_values(op, specs, attrs, results, device if device in op.bindings.kernels else None)
    if op.is_elementwise and len(operands) == 1 and operands[0].contents and results[0].dtype == operands[0].dtype:
        results = operands  # a handle passing through
    statics = (value for value, argument in zip(inputs, op.inputs, strict=True) if argument.static)
    is_checked = not op.requires or (
        all(shapes.is_known(spec.shape) for spec in operands) and all(t.constant is not None for t in flatten(statics))
    )
    return unflatten(results, outputs), is_checked


def _with_sizes(op: Op, result: Spec, shape: shapes.Shape) -> Spec:
    if shape is None or (_SIZES[op] is math.prod and None in shape):
        return result
    value = np.array(_SIZES[op](shape), _UNKNOWN.dtype)  # type: ignore[operator]
    return _holding(result, value, value != _UNKNOWN)


def _holding(spec: Spec, value: Array, known: Array) -> Spec:
    if not known.any() and known.size:
        return spec
    value = np.asarray(value, spec.dtype) if known.all() else np.where(known, value.astype(object), _UNKNOWN)
    value.setflags(write=False)
    return Spec(spec.dtype, value.shape, value)


def _is_small_arithmetic(results: list[Spec], operands: list[Spec]) -> bool:
    """Whether this is worth working out while building: few elements, something known, and no floats."""
    return any(spec.value is not None for spec in operands) and all(
        shapes.is_known(spec.shape)
        and shapes.product(spec.shape) <= _MOST_TRACKED_ELEMENTS
        and kind_of(spec.dtype) in ("integer", "bool")
        for spec in (*operands, *results)
    )


def _split(spec: Spec) -> tuple[Array, Array]:
    """The value with ones for its unknown elements, and which elements are known."""
    if spec.value is None:
        shape: Any = spec.shape
        return np.ones(shape, spec.dtype), np.zeros(shape, bool)
    if spec.value.dtype == spec.dtype:
        return spec.value, np.ones(spec.value.shape, bool)
    known = np.asarray(spec.value != _UNKNOWN)
    return np.where(known, spec.value, 1).astype(spec.dtype), known


@in_own_context
def _with_values(op: Op, specs: Inputs, attrs: Attrs, results: list[Spec], device: str | None) -> list[Spec]:
    values, masks = zip(*map(_split, flatten(specs)), strict=True)

    def computed(operands: Any) -> list[Any]:
        return flatten(op.split(run(op, unflatten(operands, specs), attrs, device)))

    try:
        if all(mask.all() for mask in masks):
            known = [np.array(True)] * len(results)
        elif op.is_elementwise:
            known = [np.asarray(functools.reduce(np.logical_and, masks))] * len(results)
        elif op in _MOVERS:
            moves = [
                a.type == op.outputs[0].type for a, spec in zip(op.inputs, specs, strict=True) for _ in flatten([spec])
            ]
            if not all(is_moved or mask.all() for is_moved, mask in zip(moves, masks, strict=True)):
                return results
            known = computed(m if is_moved else v for is_moved, m, v in zip(moves, masks, values, strict=True))
        else:
            return results
        with np.errstate(all="ignore"):
            found = computed(values)
    except KERNEL_ERRORS:  # it is for the run to raise this, if it gets here
        return results
    return [_holding(r, np.array(v), np.asarray(k)) for r, v, k in zip(results, found, known, strict=True)]

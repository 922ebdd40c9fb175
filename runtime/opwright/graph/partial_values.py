"""Computing shape arithmetic while a graph is built, even where only some of the sizes are known."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, kind_of
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.execution import run
from opwright.system.interrupts import in_own_context
from opwright_ops import raw

_MOST_TRACKED_ELEMENTS = 64
_UNKNOWN = np.array(None)
_SIZES = {op_of(raw.Shape): tuple, op_of(raw.ShapeN): tuple, op_of(raw.Rank): len, op_of(raw.Size): math.prod}
# These only move elements about, so one that is known stays known beside others that are not.
_MOVERS = frozenset(
    map(op_of, (raw.ConcatV2, raw.ExpandDims, raw.GatherV2, raw.Pack, raw.Reshape, raw.ReverseV2, raw.Slice))
) | frozenset(map(op_of, (raw.Split, raw.SplitV, raw.Squeeze, raw.StridedSlice, raw.Unpack)))


def propagate_values(op: Op, specs: Inputs, attrs: Attrs, results: list[Spec], device: str | None) -> list[Spec]:
    """Return `results` with whatever elements can be computed from the known shapes and elements of `specs`."""
    operands = flatten(specs)
    if op in _SIZES and not op.bindings.kernels:
        return [_with_sizes(op, result, operand.shape) for result, operand in zip(results, operands, strict=True)]
    if operands and not op.is_stateful and _is_small_arithmetic(results, operands):
        return _with_values(op, specs, attrs, results, device if device in op.bindings.kernels else None)
    return results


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

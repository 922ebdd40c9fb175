"""Computing shape arithmetic while a graph is built, even where only some of the sizes are known.

A partly known value is an array of dtype `object`, with `None` for each unknown element.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, kind_of
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, register_in
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.execution import run
from opwright.system.interrupts import in_own_context
from opwright_ops import raw

Rule = TypeVar("Rule", bound=Callable[..., Sequence[Any]])

_MOST_TRACKED_ELEMENTS = 64
"""Only arrays that could be shapes are followed. Larger ones are left to constant folding."""
_UNKNOWN = np.array(None)
_size_rules: dict[Op, Callable[..., Sequence[Any]]] = {}


def infers_sizes(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register how the results of these ops follow from the shapes of their inputs, so that graphs know them early.

    The rule takes the shape of each input array, in which `None` is an unknown size. It returns one value for each
    result: an integer or a sequence of integers, again with `None` for an unknown one. It is not called if a rank is
    unknown.
    """
    return register_in(_size_rules, op_functions)


_ops: Any = raw  # mypy checks this module before `raw`, so it does not know the types of those functions yet.


@infers_sizes(_ops.Shape, _ops.ShapeN)
def _infer_shapes(*given: Any) -> Sequence[Any]:
    return given


@infers_sizes(_ops.Rank)
def _infer_rank(shape: Any) -> Sequence[Any]:
    return [len(shape)]


@infers_sizes(_ops.Size)
def _infer_size(shape: Any) -> Sequence[Any]:
    return [None if None in shape else math.prod(shape)]


def propagate_values(op: Op, specs: Inputs, attrs: Attrs, results: list[Spec], device: str | None) -> list[Spec]:
    """Return `results` with whatever elements can be computed from the known shapes and elements of `specs`."""
    operands = flatten(specs)
    if op in _size_rules and not op.bindings.kernels:
        if any(operand.shape is None for operand in operands):
            return results
        values = (np.array(value, object) for value in _size_rules[op](*(operand.shape for operand in operands)))
        return [_with_value(spec, value, value != _UNKNOWN) for spec, value in zip(results, values, strict=True)]
    if operands and not op.is_stateful and _is_shape_arithmetic(results, operands):
        return _evaluate(op, specs, attrs, results, device if device in op.bindings.kernels else None)
    return results


def _with_value(spec: Spec, value: Array, known: Array) -> Spec:
    """Return `spec` with the elements of `value` that the mask `known` selects."""
    if not known.any() and known.size:
        return spec
    value = np.asarray(value, spec.dtype) if known.all() else np.where(known, value.astype(object), _UNKNOWN)
    value.setflags(write=False)
    return Spec(spec.dtype, value.shape, value)


def _is_shape_arithmetic(results: list[Spec], operands: list[Spec]) -> bool:
    """Whether this is worth working out while building: few elements, something known, and no floats."""
    return any(spec.value is not None for spec in operands) and all(
        shapes.is_known(spec.shape)
        and shapes.product(spec.shape) <= _MOST_TRACKED_ELEMENTS
        and kind_of(spec.dtype) in ("integer", "bool")
        for spec in (*operands, *results)
    )


def _fill_unknowns(spec: Spec) -> tuple[Array, Array]:
    """Return the value with ones in place of its unknown elements, and the mask of the known ones."""
    if spec.value is None:
        shape: Any = spec.shape
        return np.ones(shape, spec.dtype), np.zeros(shape, bool)
    if spec.value.dtype == spec.dtype:
        return spec.value, np.ones(spec.value.shape, bool)
    known = np.asarray(spec.value != _UNKNOWN)
    return np.where(known, spec.value, 1).astype(spec.dtype), known


@in_own_context
def _evaluate(op: Op, specs: Inputs, attrs: Attrs, results: list[Spec], device: str | None) -> list[Spec]:
    values, masks = zip(*map(_fill_unknowns, flatten(specs)), strict=True)

    def run_on(operands: Any) -> list[Any]:
        return flatten(op.split(run(op, unflatten(operands, specs), attrs, device)))

    try:
        if all(mask.all() for mask in masks):
            known = [np.array(True)] * len(results)
        elif op.is_elementwise:
            known = [np.asarray(functools.reduce(np.logical_and, masks))] * len(results)
        elif "moves_elements" in op.traits:
            # Running the op on the masks shows where the known elements end up.
            moves = [
                a.type == op.outputs[0].type and not a.static
                for a, spec in zip(op.inputs, specs, strict=True)
                for _ in flatten([spec])
            ]
            if not all(is_moved or mask.all() for is_moved, mask in zip(moves, masks, strict=True)):
                return results
            known = run_on(
                m.astype(v.dtype) if is_moved else v for is_moved, m, v in zip(moves, masks, values, strict=True)
            )
        else:
            return results
        with np.errstate(all="ignore"):
            found = run_on(values)
    except KERNEL_ERRORS:  # The node may never run, so the error is left for run time.
        return results
    return [_with_value(r, np.array(v), np.asarray(k, bool)) for r, v, k in zip(results, found, known, strict=True)]

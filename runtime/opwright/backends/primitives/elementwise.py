"""Reducing an elementwise op by the ufuncs that its kernel is seen to call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.core import shapes
from opwright.core.dtypes import DType
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import flatten, unflatten
from opwright.parallel import ufunc_tracing


def reduce_kernel(op: Op, inputs: Inputs, attrs: Attrs, dtypes: Sequence[DType]) -> list[Value]:
    statics = flatten(value for value, argument in zip(inputs, op.inputs, strict=True) if argument.static)
    if op.requires and any(value.constant is None for value in statics):
        raise IrreducibleError(f"what {op.name} requires depends on the data")
    operands: list[Value] = flatten(inputs)
    values = {ufunc_tracing.Value(operand.dtype): operand for operand in operands}

    def call_kernel(*probes: Any) -> list[Any]:
        assert op.kernel
        return flatten(op.split(op.kernel(*unflatten(probes, inputs), **attrs)))

    steps, results = ufunc_tracing.steps_of(call_kernel, call_kernel, list(values), dtypes)
    for step in steps:
        if step.is_whole_kernel or len(step.results) > 1:
            raise IrreducibleError(f"the kernel of {op.name} is more than ufuncs")
        arguments = [values[x] if isinstance(x, ufunc_tracing.Value) else x for x in step.operands]
        values[step.results[0]] = _reduce_step(step.operation, arguments, step.results[0].dtype)
    shape = shapes.broadcast(*(operand.shape for operand in operands))
    return [build.broadcast(values[result], shape) for result in results]


def _reduce_step(operation: Any, arguments: list[Any], dtype: DType) -> Value:
    def convert(x: Any, dtype: DType) -> Value:
        return build.cast(x, dtype) if isinstance(x, Value) else build.constant(x, dtype)

    if isinstance(operation, np.ufunc):
        return build.ufunc(operation, *arguments)
    if operation is np.where:
        return build.select(convert(arguments[0], build.BOOL), *(convert(x, dtype) for x in arguments[1:]))
    if operation is np.ndarray.clip:
        x, low, high = arguments
        x = x if low is None else build.ufunc(np.maximum, x, low)
        return convert(x if high is None else build.ufunc(np.minimum, x, high), dtype)
    return convert(arguments[0], dtype)

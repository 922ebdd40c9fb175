"""Choosing an op's kernel, and giving its results the dtypes that the definition declares."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from opwright.core.dtypes import Array, DType, name_of, widened
from opwright.core.errors import MissingKernelError, OpTypeError
from opwright.core.op import Attrs, Formula, Inputs, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import Handle, Tracer, flatten, unflatten
from opwright.dispatch.conversion import PLAIN, as_operand
from opwright.system.float_warnings import quiet

_WITH_DTYPE = (Handle, Tracer, np.generic)


class Signature(NamedTuple):
    """What follows from a call's dtypes alone, worked out once."""

    kernel: Formula
    outputs: tuple[Any, ...]
    has_strings: bool = False
    """Arrays of objects are looked at element by element, so such a call is converted every time."""


def is_default_device(device: str | None) -> bool:
    return (
        not device
        or re.fullmatch(r"(/job:\w+)?(/replica:\d+)?(/task:\d+)?/?(device:)?cpu(:\d+)?", device.lower()) is not None
    )


def kernel_for(op: Op, dtypes: list[DType], device: str | None = None) -> Formula:
    """The function that computes `op` on inputs of these dtypes, for one choice of its dtype attrs."""
    registered = op.bindings.kernels
    kernel = registered.get(device)
    if kernel is None and is_default_device(device):
        kernel = registered.get(None) or op.kernel or op.decomposition
    if kernel is None:
        function = f"{op.function.__module__.rpartition('.')[0]}.{op.public_function.__name__}"
        where, option = ("", "") if is_default_device(device) else (f" for device {device!r}", f", device={device!r}")
        raise MissingKernelError(
            f"no kernel{where}; give its definition ({op.location}) one, "
            f"or register one with @opwright.register_kernel({function}{option})"
        )
    if kernel is op.kernel and "widen" in op.traits and any(widened(dtype) != dtype for dtype in dtypes):
        return _widening(op, kernel)
    return kernel


def _widening(op: Op, kernel: Formula) -> Formula:
    """The result serves one signature, so it works out the outputs' dtypes once."""
    outputs: tuple[Any, ...] = ()

    def in_float32(*inputs: Any, **attrs: Any) -> Any:
        nonlocal outputs
        result = kernel(*map(_widened, inputs), **attrs)
        if "quiet" not in op.traits:
            return result
        outputs = outputs or output_dtypes(op, inputs, attrs)
        return _cast_outputs_quietly(op, result, outputs)

    return in_float32


def _widened(value: Any) -> Any:
    if type(value) is list:
        return list(map(_widened, value))
    return value if value is None else _converted(value, widened(value.dtype))


def _converted(value: Any, dtype: DType) -> Any:
    return value if value.dtype == dtype else value.astype(dtype)


def call_widened(op: Op, rule: Formula, inputs: Inputs, attrs: Attrs) -> Any:
    """Call the decomposition or batching rule of a `widen` op in float32, and round its results once."""
    if all(widened(value.dtype) == value.dtype for value in flatten(inputs)):
        return rule(*inputs, **attrs)
    results, dtypes = flatten(op.split(rule(*map(_widened, inputs), **attrs))), output_dtypes(op, inputs, attrs)
    return op.join(unflatten(map(_converted, map(as_operand, results), flatten(dtypes)), dtypes))


def cast(value: Any, dtype: DType) -> Array:
    """One result of a kernel, in its declared dtype."""
    if type(value) is ndarray:
        if value.dtype is dtype:
            return value
        if not dtype.hasobject:
            return value.astype(dtype, copy=False)
    if type(value) in PLAIN or (type(value) is not int and isinstance(value, _WITH_DTYPE)):
        if value.dtype is dtype or value.dtype == dtype:
            return value  # type: ignore[no-any-return]
        if value.dtype.kind == "i" == dtype.kind:
            return np.asarray(value).astype(dtype)  # wraps, as integer arithmetic in `dtype` would have
    if value is None or dtype.names:
        raise OpTypeError(f"the kernel returned {type(value).__name__} where the definition declares {name_of(dtype)}")
    return np.asarray(as_operand(value)) if dtype.kind == "O" and type(value) is not bytes else np.asarray(value, dtype)


def cast_outputs(op: Op, result: Any, dtypes: tuple[Any, ...]) -> Any:
    """What a kernel returned, as the op's function returns it."""
    if op.returns_one_value:
        return cast(result, dtypes[0])
    outputs = op.split(result)
    if len(outputs) != len(dtypes):
        raise OpTypeError(f"the kernel returned {len(outputs)} outputs where the definition declares {len(dtypes)}")
    return op.join([cast_list(v, t) if type(t) is list else cast(v, t) for v, t in zip(outputs, dtypes, strict=True)])


_cast_outputs_quietly = quiet(cast_outputs)  # rounding to a narrow dtype can overflow too


def cast_list(values: Any, dtypes: list[DType]) -> list[Any]:
    if len(values) != len(dtypes):
        raise OpTypeError(f"the kernel returned a list of {len(values)} where the definition declares {len(dtypes)}")
    return list(map(cast, values, dtypes))

"""Choosing an op's kernel, and giving its results the dtypes that the definition declares."""

from __future__ import annotations

import dataclasses
import functools
import re
from types import BuiltinFunctionType
from typing import Any

import numpy as np
from numpy import ndarray

from opwright.core.dtypes import Array, DType, name_of, widened
from opwright.core.errors import MissingKernelError, OpTypeError
from opwright.core.op import Formula, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import Handle, Tracer, flatten, unflatten
from opwright.dispatch.conversion import PLAIN, as_operand
from opwright.dispatch.preconditions import add_contiguous_copies, add_domain_check
from opwright.system.float_warnings import quiet

_WITH_DTYPE = (Handle, Tracer, np.generic)


@dataclasses.dataclass(frozen=True, slots=True)
class Signature:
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
        function = f"{op.package}.{op.public_function.__name__}"
        where, option = ("", "") if is_default_device(device) else (f" for device {device!r}", f", device={device!r}")
        raise MissingKernelError(
            f"no kernel{where}; give its definition ({op.location}) one, "
            f"or register one with @opwright.register_kernel({function}{option})"
        )
    kernel = _add_widening(op, kernel, dtypes)
    if "contiguous" in op.traits:
        kernel = add_contiguous_copies(op, kernel)
    return add_domain_check(op, kernel) if op.domain else kernel


def make_bare_kernel(op: Op, dtypes: list[DType], outputs: tuple[Any, ...]) -> Formula:
    """The definition's kernel for `Op.call`, which itself sees to the domain, to contiguity and to warnings.

    It takes the attrs by position. If the op `is_one_ufunc`, its result needs no cast.
    """
    own: Any = op.kernel or op.decomposition
    kernel, count = _add_widening(op, own, dtypes), len(op.inputs)
    is_plain = kernel is own and not (own is op.decomposition and "widen" in op.traits)
    if is_plain and "quiet" in op.traits:
        kernel = own.__wrapped__
    if is_one_ufunc(op):
        is_numeric = is_plain and not any(dtype.hasobject for dtype in dtypes)
        if is_numeric and kernel(*(np.empty(0, dtype) for dtype in dtypes)).dtype is outputs[0]:
            return kernel
        return lambda *inputs: cast(kernel(*inputs), outputs[0])
    keywords = [attr.keyword for attr in op.parameters]

    def call_by_keyword(*values: Any) -> Any:
        return kernel(*values[:count], **dict(zip(keywords, values[count:], strict=True)))

    return kernel if is_plain else call_by_keyword


def is_one_ufunc(op: Op) -> bool:
    """Whether the kernel is a ufunc or an operator, which takes scalars too and whose dtype follows from theirs."""
    kernel = getattr(op.kernel, "__wrapped__", op.kernel)
    return op.is_elementwise and op.returns_one_value and isinstance(kernel, (np.ufunc, BuiltinFunctionType))


def _add_widening(op: Op, kernel: Formula, dtypes: list[DType]) -> Formula:
    """`kernel`, run in float32 if it is the definition's own kernel of a `widen` op, and a dtype is narrower."""
    is_narrow = kernel is op.kernel and "widen" in op.traits and any(widened(dtype) != dtype for dtype in dtypes)
    return _make_float32_kernel(op, kernel) if is_narrow else kernel


def _make_float32_kernel(op: Op, kernel: Formula) -> Formula:
    """Wrap the kernel of a `widen` op. Each wrapper serves one signature, so it finds the outputs' dtypes only once."""
    outputs: tuple[Any, ...] = ()

    def in_float32(*inputs: Any, **attrs: Any) -> Any:
        nonlocal outputs
        result = kernel(*map(_widen, inputs), **attrs)
        if "quiet" not in op.traits:
            return result
        outputs = outputs or output_dtypes(op, inputs, attrs)
        return _cast_outputs_quietly(op, result, outputs)

    return in_float32


def _widen(value: Any) -> Any:
    if type(value) is list:
        return list(map(_widen, value))
    return value if value is None else _convert(value, widened(value.dtype))


def _convert(value: Any, dtype: DType) -> Any:
    return value if value.dtype == dtype else value.astype(dtype)


def apply_traits(op: Op) -> None:
    """Wrap the formulas of a new record in what its traits `widen` and `quiet` ask for."""
    for field in ("decomposition", "batching") if "widen" in op.traits else ():
        if rule := getattr(op, field):
            object.__setattr__(op, field, functools.partial(_call_widened, op, rule))
    if "quiet" in op.traits and (rule := op.kernel or op.decomposition):
        object.__setattr__(op, "kernel" if op.kernel else "decomposition", quiet(rule))


def _call_widened(op: Op, rule: Formula, /, *inputs: Any, **attrs: Any) -> Any:
    """Call the decomposition or batching rule of a `widen` op in float32, and round its results once."""
    if all(widened(value.dtype) == value.dtype for value in flatten(inputs)):
        return rule(*inputs, **attrs)
    results, dtypes = flatten(op.split(rule(*map(_widen, inputs), **attrs))), output_dtypes(op, inputs, attrs)
    return op.join(unflatten(map(_convert, map(as_operand, results), flatten(dtypes)), dtypes))


def cast(value: Any, dtype: DType) -> Array:
    """Convert one result of a kernel to its declared dtype."""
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
    """Convert all that a kernel returned to the declared dtypes, in the form that the op's function returns."""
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

"""Running a kernel on arrays: choosing it, and holding its result to the declaration."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy import ndarray

from opwright.core import shapes
from opwright.core.dtypes import STRING, Array, DType, name_of, widened
from opwright.core.errors import KERNEL_ERRORS, MissingKernelError, OpTypeError
from opwright.core.inference import check_requirements
from opwright.core.op import Attrs, Formula, Inputs, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import Handle, Tracer, flatten, unflatten
from opwright.dispatch.conversion import PLAIN, as_operand, convert_inputs
from opwright.system.float_warnings import quiet
from opwright.system.interrupts import TemporaryChange
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.parallel import pointwise
else:
    pointwise = LazyModule("opwright.parallel.pointwise")

LARGE = 2**17
"""From this many elements on, elementwise work may be fused, or split among threads."""
LARGE_BYTES = 2**21
"""Only from here on does a call leave the fast path for that, unless its op is `costly`."""

_MOST_SIGNATURES = 256
_WITH_DTYPE = (Handle, Tracer, np.generic)


Watcher: TypeAlias = Callable[[Op, Inputs, Any], None]

watchers: dict[int, tuple[Watcher, ...]] = {}
"""By thread, the functions that are shown each call's inputs and result."""

_remembered: set[Op] = set()


def watch_calls(watcher: Watcher) -> TemporaryChange:
    """Show `watcher` every call that this thread computes. Fast paths stay closed for as long as any thread watches."""
    thread = threading.get_ident()
    earlier = watchers.get(thread, ())

    def watch() -> None:
        watchers[thread] = (*earlier, watcher)
        for op in list(_remembered):
            forget_signatures(op)

    def restore() -> None:
        watchers[thread] = earlier
        if not earlier:
            del watchers[thread]

    return TemporaryChange(watch, restore)


def is_watched() -> bool:
    return bool(watchers) and threading.get_ident() in watchers


def forget_signatures(op: Op) -> None:
    op.bindings.signatures.clear()
    op.direct.clear()


class Signature(NamedTuple):
    """What follows from a call's dtypes alone, worked out once."""

    kernel: Formula
    outputs: tuple[Any, ...]
    has_strings: bool = False
    """Arrays of objects are looked at element by element, so such a call is converted every time."""


def run(op: Op, inputs: Inputs, attrs: Attrs, device: str | None = None) -> Any:
    """Check and compute a call whose inputs are all arrays or handles."""
    key = _signature_key(op, inputs, attrs, device)
    signature = op.bindings.signatures.get(key)
    is_new = signature is None
    if signature is None or signature.has_strings:
        inputs = convert_inputs(op, inputs)
    if signature is None:
        dtypes = [value.dtype for value in flatten(inputs)]
        outputs = output_dtypes(op, inputs, attrs)
        signature = Signature(kernel_for(op, dtypes, device), outputs, STRING in dtypes)
    inputs = tuple([value if type(value) is np.ndarray else _without_scalars(value) for value in inputs])
    if op.requires:
        check_requirements(op, inputs, attrs)
    try:
        if op.is_elementwise and _is_large(inputs) and (outputs := pointwise.shared(op, signature, inputs, attrs)):
            return op.join(outputs)
        result = signature.kernel(*inputs, **attrs)
    except KERNEL_ERRORS:
        if op.is_elementwise:  # say it in our words if the cause is this one
            shapes.broadcast(*(value.shape for value in flatten(inputs)))
        raise
    declared = cast_outputs(op, result, signature.outputs)
    if watchers:
        for watch in watchers.get(threading.get_ident(), ()):
            watch(op, inputs, declared)
        return declared
    # Other byte orders are converted on every call.
    if is_new and key == _signature_key(op, inputs, attrs, device):
        _remember(op, key, signature, inputs, attrs, needed_cast=declared is not result)
    return declared


def _is_large(values: Any) -> bool:
    for value in values:  # a loop takes half the time of `any`
        if value.size >= LARGE if type(value) is np.ndarray else type(value) is list and _is_large(value):
            return True
    return False


def _signature_key(op: Op, inputs: Inputs, attrs: Attrs, device: str | None) -> tuple[Any, ...]:
    key: list[Any] = [
        tuple([item.dtype for item in value]) if type(value) is list else None if value is None else value.dtype
        for value in inputs
    ]
    for attr in op.parameters:
        if "dtype" in attr.type or (attr.type == "int" and not op.returns_one_value):
            key.append(attrs[attr.keyword])
    key.append(device)
    return tuple(key)


def _remember(op: Op, key: Any, signature: Signature, inputs: Inputs, attrs: Attrs, needed_cast: bool) -> None:
    if len(op.bindings.signatures) >= _MOST_SIGNATURES:
        forget_signatures(op)
    op.bindings.signatures[key] = signature
    _remembered.add(op)
    is_generated = signature.kernel is (op.kernel or op.decomposition)
    if is_generated and (op.casts or not op.is_elementwise or not needed_cast):
        # The generated function tests one dtype or list of dtypes per distinct input type, then its dtype attrs.
        given = list(zip(op.inputs, inputs, strict=True))
        by_type = {a.type: item.dtype for a, value in given for item in flatten([value])}
        by_type |= {a.type: tuple([item.dtype for item in v or ()]) for a, v in given if a.length == a.type}
        # It looks at the elements of an array of objects only where the definition says `string`.
        is_unchecked = any(item.dtype == STRING and a.type != "string" for a, v in given for item in flatten([v]))
        if not is_unchecked and len(by_type) == len({argument.type for argument in op.inputs}):
            dtypes = (*by_type.values(), *(attrs[attr.keyword] for attr in op.parameters if attr.type == "dtype"))
            op.direct[dtypes[0] if len(dtypes) == 1 else dtypes] = True


def _without_scalars(value: Any) -> Any:
    if type(value) is list:
        return list(map(_without_scalars, value))
    return np.asarray(value) if isinstance(value, np.generic) else value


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
        function = f"{op.function.__module__.rpartition('.')[0]}.{op.function.__name__}"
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

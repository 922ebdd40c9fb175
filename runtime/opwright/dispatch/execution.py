"""Running a call on plain arrays, and remembering which dtypes have passed its checks."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import STRING
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import check_requirements
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import flatten
from opwright.dispatch.conversion import convert_inputs
from opwright.dispatch.kernels import Signature, cast_outputs, kernel_for, make_bare_kernel
from opwright.system.interrupts import TemporaryChange
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.dispatch import pointwise
else:
    pointwise = LazyModule("opwright.dispatch.pointwise")

LARGE = 2**17
"""From this many elements on, elementwise work may be fused, or split among threads."""
LARGE_BYTES = 2**21
"""From this many bytes on, a call leaves its fast path in order to be split. A `costly` op does so from `LARGE` on."""

_MOST_SIGNATURES = 256


Watcher: TypeAlias = Callable[[Op, Inputs, Any], None]

watchers: dict[int, tuple[Watcher, ...]] = {}
"""By thread, the functions that are shown each call's inputs and result."""

_ops_with_signatures: set[Op] = set()


def watch_calls(watcher: Watcher) -> TemporaryChange:
    """Show `watcher` every call that this thread computes. Fast paths stay closed for as long as any thread watches."""
    thread = threading.get_ident()
    earlier = watchers.get(thread, ())

    def watch() -> None:
        watchers[thread] = (*earlier, watcher)
        for op in list(_ops_with_signatures):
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
    op.bindings.fast_signatures.clear()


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
    inputs = tuple([value if type(value) is np.ndarray else _scalars_to_arrays(value) for value in inputs])
    if op.requires:
        check_requirements(op, inputs, attrs)
    try:
        may_share = op.is_elementwise and _is_large(inputs) and not is_watched()
        if may_share and (outputs := pointwise.run_in_parallel(op, signature, inputs, attrs, key)):
            return op.join(outputs)
        result = signature.kernel(*inputs, **attrs)
    except KERNEL_ERRORS:
        if op.is_elementwise:  # If the shapes do not broadcast, this raises a clearer error.
            shapes.broadcast(*(value.shape for value in flatten(inputs)))
        raise
    declared = cast_outputs(op, result, signature.outputs)
    if watchers:
        for watch in watchers.get(threading.get_ident(), ()):
            watch(op, inputs, declared)
        return declared
    # Other byte orders are converted on every call.
    if is_new and key == _signature_key(op, inputs, attrs, device):
        _cache_signature(op, key, signature)
    return declared


def _is_large(values: Any) -> bool:
    for value in values:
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


def _cache_signature(op: Op, key: Any, signature: Signature) -> None:
    """Remember a signature that has passed its checks."""
    if len(op.bindings.signatures) >= _MOST_SIGNATURES:
        forget_signatures(op)
    op.bindings.signatures[key] = signature
    _ops_with_signatures.add(op)


def find_fast_signature(op: Op, fast_key: Any, inputs: Inputs, attrs: Attrs) -> Signature | None:
    """If `run` has passed a call with these dtypes, let `Op.call` run such calls itself from now on."""
    signature = op.bindings.signatures.get(_signature_key(op, inputs, attrs, None))
    if signature is None or op.bindings.kernels:
        return None
    # `Op.call` looks at the elements of an array of objects only where the definition says `string`.
    others = [value for argument, value in zip(op.inputs, inputs, strict=True) if argument.type != "string"]
    if signature.has_strings and any(value.dtype == STRING for value in flatten(others)):
        return None
    dtypes = [value.dtype for value in flatten(inputs)]
    fast = Signature(make_bare_kernel(op, dtypes, signature.outputs), signature.outputs)
    op.bindings.fast_signatures[fast_key] = fast
    if watchers or op.bindings.kernels:  # Another thread has just closed the fast paths.
        forget_signatures(op)
    return fast


def _scalars_to_arrays(value: Any) -> Any:
    if type(value) is list:
        return list(map(_scalars_to_arrays, value))
    return np.asarray(value) if isinstance(value, np.generic) else value

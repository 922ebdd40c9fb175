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
from opwright.dispatch.kernels import Signature, cast_outputs, kernel_for
from opwright.system.interrupts import TemporaryChange
from opwright.system.lazy_imports import LazyModule

if TYPE_CHECKING:
    from opwright.dispatch import pointwise
else:
    pointwise = LazyModule("opwright.dispatch.pointwise")

LARGE = 2**17
"""From this many elements on, elementwise work may be fused, or split among threads."""
LARGE_BYTES = 2**21
"""Only from here on does a call leave the fast path for that, unless its op is `costly`."""

_MOST_SIGNATURES = 256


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
        may_share = op.is_elementwise and _is_large(inputs) and not is_watched()
        if may_share and (outputs := pointwise.run_in_parallel(op, signature, inputs, attrs)):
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

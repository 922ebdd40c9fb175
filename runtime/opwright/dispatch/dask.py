"""Elementwise ops on Dask arrays: checked now, and computed chunk by chunk when Dask is asked to."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from typing import Any

import dask.array as da
import numpy as np
from dask.tokenize import normalize_token

from opwright.core import shapes
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Handle, Tracer, flatten, unflatten
from opwright.dispatch import pointwise
from opwright.dispatch.attrs import check_attrs
from opwright.dispatch.conversion import convert_inputs
from opwright.system.fork_safety import fork_safe_lock

# Dask would hash every field of the record, including caches that change from call to call.
normalize_token.register(Op, lambda op: (op.package, op.name))

_unsafe_kernel_lock = fork_safe_lock()
"""Dask's threads take turns at kernels that are not thread-safe. One lock serves all, as two may share a buffer."""


def call(op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
    """Call an elementwise op on inputs that include Dask arrays."""
    # Only the definition tells a list of inputs from one input that is written as a list.
    lists = [None if v is None else list(v) if a.length else [v] for a, v in zip(op.inputs, inputs, strict=True)]
    nesting = tuple([v and ([0] * len(v) if a.length else 0) for a, v in zip(op.inputs, lists, strict=True)])
    given = flatten(lists)
    # An empty array stands for each Dask array, so that Python values and attrs are read as in any call.
    stand_ins = [np.empty(0, value.dtype) if isinstance(value, da.Array) else value for value in given]
    converted = convert_inputs(op, unflatten(stand_ins, nesting))
    check_attrs(op, attrs, converted)
    if any(isinstance(value, (Tracer, Handle)) for value in flatten(converted)):
        raise OpTypeError(
            "a Dask array cannot meet a traced value; apply the whole transform to each chunk with map_blocks"
        )
    operands = [v if isinstance(v, da.Array) else x for v, x in zip(given, flatten(converted), strict=True)]
    specs = [Spec(x.dtype, _shape(v)) for v, x in zip(operands, flatten(converted), strict=True)]
    outputs = infer(op, unflatten(specs, nesting), attrs)
    rank = len(shapes.broadcast(*(shapes.with_unknowns(spec.shape) for spec in specs)))
    is_safe = pointwise.is_thread_safe(op, converted, attrs)
    on_chunks = functools.partial(_on_chunks, op, nesting, attrs | {"name": name, "device": device}, is_safe)
    metas = [np.empty((0,) * rank, spec.dtype) for spec in flatten(outputs)]
    pairs = [item for operand in operands for item in _indexed(operand, rank)]
    together = da.blockwise(on_chunks, tuple(range(rank)), *pairs, meta=metas[0], token=op.function.__name__)
    if len(metas) == 1:
        return op.join(unflatten([together], outputs))
    each = [together.map_blocks(operator.itemgetter(place), meta=meta) for place, meta in enumerate(metas)]
    return op.join(unflatten(each, outputs))


def _indexed(value: Any, rank: int) -> tuple[Any, tuple[int, ...] | None]:
    """An operand and its axes, for `blockwise`. An array is copied, since its owner may write to it before the run."""
    if not isinstance(value, da.Array):
        if not value.ndim:
            return value.copy(), None
        value = da.from_array(value, -1 if value.dtype.hasobject else "auto")  # Dask cannot tell the size of strings
    return value, tuple(range(rank - value.ndim, rank))


def _shape(value: Any) -> shapes.Shape:
    return tuple(None if math.isnan(size) else size for size in value.shape)


def _on_chunks(op: Op, nesting: Inputs, keywords: Attrs, is_thread_safe: bool, *chunks: Any) -> Any:
    # The trait speaks of the definition's own kernel. If it has none, the registered one is all that it can mean.
    is_replaced = op.bindings.kernels and (op.kernel or op.decomposition)
    with contextlib.nullcontext() if is_thread_safe and not is_replaced else _unsafe_kernel_lock:
        results = flatten(op.split(op.function(*unflatten(chunks, nesting), **keywords)))
    return results[0] if len(results) == 1 else tuple(results)

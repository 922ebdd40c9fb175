"""Elementwise and batchwise ops on Dask arrays: checked now, and computed chunk by chunk when Dask is asked to."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import operator
from typing import Any

import dask.array as da
import numpy as np
from dask.tokenize import normalize_token

from opwright.core import shapes
from opwright.core.errors import LazyArrayError, OpError, OpTypeError
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Formula, Inputs, Op
from opwright.core.tracers import Handle, Tracer, flatten, unflatten
from opwright.dispatch import pointwise
from opwright.dispatch.attrs import check_attrs
from opwright.dispatch.batch_axes import find_batch_axes
from opwright.dispatch.conversion import convert_inputs
from opwright.system.fork_safety import fork_safe_lock

# Dask would hash every field of the record, including caches that change from call to call.
normalize_token.register(Op, lambda op: (op.package, op.name))

_unsafe_kernel_lock = fork_safe_lock()
"""Dask's threads take turns at kernels that are not thread-safe. One lock serves all, as two may share a buffer."""


def call(op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
    """Call an elementwise or batchwise op on inputs that include Dask arrays."""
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
    pairs = zip(operands, flatten(converted), strict=True)
    specs = [Spec(x.dtype, _get_shape(v), None if isinstance(v, da.Array) else np.asarray(x)) for v, x in pairs]
    outputs = infer(op, unflatten(specs, nesting), attrs)
    is_safe = pointwise.is_thread_safe(op, converted, attrs)
    on_chunks = functools.partial(_call_on_chunks, op, nesting, attrs | {"name": name, "device": device}, is_safe)
    if not op.is_elementwise:
        return op.join(unflatten(_map_batches(op, operands, unflatten(specs, nesting), attrs, on_chunks), outputs))
    rank = len(shapes.broadcast(*(shapes.with_unknowns(spec.shape) for spec in specs)))
    metas = [np.empty((0,) * rank, spec.dtype) for spec in flatten(outputs)]
    arguments = [item for operand in operands for item in _pair_with_axes(operand, rank)]
    together = da.blockwise(on_chunks, tuple(range(rank)), *arguments, meta=metas[0], token=op.function.__name__)
    if len(metas) == 1:
        return op.join(unflatten([together], outputs))
    each = [together.map_blocks(operator.itemgetter(place), meta=meta) for place, meta in enumerate(metas)]
    return op.join(unflatten(each, outputs))


def _map_batches(op: Op, operands: list[Any], specs: Inputs, attrs: Attrs, on_chunks: Formula) -> list[da.Array]:
    """Call a batchwise op on each block of its batch axes. Chunks along the other axes are joined first."""
    outputs = flatten(infer(op, specs, attrs))
    split = [max((at + 1 for at, n in enumerate(getattr(x, "numblocks", ())) if n > 1), default=0) for x in operands]
    count, axes = find_batch_axes(op, specs, attrs, split)
    if any(spec.shape is None or None in spec.shape[count:] for spec in outputs):
        raise LazyArrayError(
            "Dask needs the shape of the result in advance; give the op's definition a `shape` rule, "
            "apply the function to each chunk with dask.array.map_blocks, or call .compute() first"
        )
    if any(last and not batch for last, batch in zip(split, axes, strict=True)):
        raise LazyArrayError(
            "this Dask array has no leading batch axis, so the op would gather all of it into memory; "
            "call .compute() or .rechunk(-1) first"
        )
    arguments: list[Any] = []
    unused_labels = itertools.count(count)
    for operand, batch in zip(operands, axes, strict=True):
        if not isinstance(operand, da.Array) and not batch:
            arguments += [operand.copy(), None]
        else:
            others = itertools.islice(unused_labels, operand.ndim - len(batch))
            arguments += [_pair_with_axes(operand, operand.ndim)[0], (*batch, *others)]
    if count and not op.requires:
        on_chunks = functools.partial(_check_example_and_run, on_chunks, axes)
    batch_axes, meta = tuple(range(count)), np.empty((0,) * count)
    name = op.public_function.__name__
    together = da.blockwise(on_chunks, batch_axes, *arguments, meta=meta, concatenate=True, token=name)
    results = []
    for place, spec in enumerate(outputs):
        sizes, meta = dict(enumerate(spec.shape[count:], count)), np.empty((0,) * len(spec.shape), spec.dtype)
        pick = operator.itemgetter(place) if len(outputs) > 1 else np.asarray
        results.append(da.blockwise(pick, (*batch_axes, *sizes), together, batch_axes, new_axes=sizes, meta=meta))
    return results


def _check_example_and_run(on_chunks: Formula, axes: list[list[int]], *chunks: Any) -> Any:
    """Without `requires`, only the kernel can tell that an example needs an axis along which the array is split."""
    if all(chunk.size for chunk in chunks):
        try:
            on_chunks(*(chunk[(*[0] * len(batch), ...)] for chunk, batch in zip(chunks, axes, strict=True)))
        except OpError as error:
            error.add_note("The Dask array may be split within one example. Rechunk it, or give the op `requires`.")
            raise
    return on_chunks(*chunks)


def _pair_with_axes(value: Any, rank: int) -> tuple[Any, tuple[int, ...] | None]:
    """An operand and its axes, for `blockwise`. An array is copied, since its owner may write to it before the run."""
    if not isinstance(value, da.Array):
        if not value.ndim:
            return value.copy(), None
        value = da.from_array(value, -1 if value.dtype.hasobject else "auto")  # Dask cannot tell the size of strings
    return value, tuple(range(rank - value.ndim, rank))


def _get_shape(value: Any) -> shapes.Shape:
    return tuple(None if math.isnan(size) else size for size in value.shape)


def _call_on_chunks(op: Op, nesting: Inputs, keywords: Attrs, is_thread_safe: bool, *chunks: Any) -> Any:
    # The trait speaks of the definition's own kernel. If it has none, the registered one is all that it can mean.
    is_replaced = op.bindings.kernels and (op.kernel or op.decomposition)
    with contextlib.nullcontext() if is_thread_safe and not is_replaced else _unsafe_kernel_lock:
        results = flatten(op.split(op.function(*unflatten(chunks, nesting), **keywords)))
    return results[0] if len(results) == 1 else tuple(results)

"""Getting at the arrays in a handle, so that ops on handles can be compared and differentiated like any others."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from opwright.autodiff.custom import stop_gradient
from opwright.core.dtypes import VARIANT
from opwright.core.tracers import Handle
from opwright.kernels.list.items import TensorList
from opwright.kernels.resource_variable.lifecycle import VariableHandle
from opwright.kernels.shared.variants import unpack_variants
from opwright.kernels.sparse.variants import RaggedVariant
from opwright_ops import raw


class Packing(NamedTuple):
    """How handles like a given one map to arrays and back. Both functions use ops, since they are given tracers too."""

    unpack: Callable[[Any], list[Any]]
    pack: Callable[[list[Any]], Any]
    """Makes a new handle that holds these arrays."""


@functools.singledispatch
def packing_of(model: Any) -> Packing | None:
    """Return the `Packing` for handles like `model`, or `None`. Add a kind with `@packing_of.register`."""
    return None


@packing_of.register
def _of_list(model: TensorList) -> Packing:
    items = enumerate(model.items.to_list(model.length))
    held = {index: item for index, item in items if item is not None and not isinstance(item, Handle)}

    def unpack(handle: Any) -> list[Any]:
        return [raw.TensorListGetItem(handle, index, item.shape, item.dtype) for index, item in held.items()]

    def pack(arrays: list[Any]) -> Any:
        handle: Any = model
        for index, array in zip(held, arrays, strict=True):
            handle = raw.TensorListSetItem(handle, index, array)
        return handle

    return Packing(unpack, pack)


@packing_of.register
def _of_variable(model: VariableHandle) -> Packing:
    dtype, shape, is_initialized = model.contents.dtype, model.contents.shape, model.is_initialized

    def pack(arrays: list[Any]) -> Any:
        handle = raw.VarHandleOp(dtype, shape)
        for array in arrays:
            raw.AssignVariableOp(handle, stop_gradient(array))
        # No derivative passes through an assignment, so the variable's cotangent is handed to its value here.
        return raw.CustomGradient([handle], arrays, backward=lambda _, cotangents: cotangents)[0] if arrays else handle

    return Packing(lambda handle: [raw.ReadVariableOp(handle, dtype)] if is_initialized else [], pack)


@packing_of.register(RaggedVariant)
@packing_of.register(np.ndarray)
def _of_ragged_variants(model: Any) -> Packing | None:
    parts = unpack_variants(model) if model.dtype == VARIANT and model.ndim <= 1 else []
    if not parts or not all(isinstance(part, RaggedVariant) for part in parts):
        return None
    rank = len(parts[0].nested_splits)

    def decode(variants: Any) -> Any:
        return raw.RaggedTensorFromVariant(variants, rank, rank + model.ndim, parts[0].values.dtype)

    splits = decode(model).output_nested_splits
    return Packing(
        lambda variants: [decode(variants).output_dense_values],
        lambda arrays: raw.RaggedTensorToVariant(splits, arrays[0], model.ndim == 1),
    )


def unpack_handles(values: Iterable[Any], models: Iterable[Any] | None = None) -> list[Any]:
    """Replace each handle by the arrays that it holds. For traced handles, `models` gives concrete ones like them."""
    values = list(values)
    packings = map(packing_of, values if models is None else models)
    pairs = zip(values, packings, strict=True)
    return [array for value, packing in pairs for array in (packing.unpack(value) if packing else [value])]


def repack_handles(arrays: Iterable[Any], models: Iterable[Any]) -> list[Any]:
    """Do the inverse of `unpack_handles`, making new handles like `models`."""
    remaining = iter(arrays)
    return [
        packing.pack([next(remaining) for _ in packing.unpack(model)])
        if (packing := packing_of(model))
        else next(remaining)
        for model in models
    ]

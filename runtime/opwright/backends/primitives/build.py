"""The primitives. Each function adds one to the open block, unless it can tell the result without it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives.program import Block, IrreducibleError, ItemType, Value, add, unify
from opwright.core import shapes
from opwright.core.dtypes import VARIANT, DType, complex_dtype, real_dtype
from opwright.core.symbolic_sizes import SymbolicSize, is_symbolic
from opwright.kernels.shared.axes import replace_axis

BOOL, INDEX = np.dtype(bool), np.dtype(np.int64)
_SIZE_ARITHMETIC: set[np.ufunc] = {np.add, np.subtract, np.multiply, np.floor_divide, np.remainder, np.negative}
_SIZE_ARITHMETIC |= {np.maximum, np.minimum, np.less, np.less_equal, np.greater, np.greater_equal}


def constant(value: Any, dtype: DType | None = None) -> Value:
    array = np.asarray(value, dtype)
    return add(Value("constant", (), array.dtype, array.shape, value=array))


def sizes(value: Any, dtype: DType) -> Value:
    """`constant`, for integers of which some may be symbolic. Only a back end with dynamic shapes gets those."""
    array = np.asarray(value, object)
    if not is_symbolic(array.flat):
        return constant(array, dtype)
    return cast(add(Value("sizes", (), dtype if dtype.kind == "i" else INDEX, array.shape, value=array)), dtype)


def _fold_sizes(compute: Callable[..., Any], dtype: DType, *operands: Value) -> Value | None:
    """Compute with symbolic sizes at once, so that the result can still serve as a shape."""
    if not any(x.primitive == "sizes" for x in operands) or dtype.kind not in "ib":
        return None
    arrays = [x.elements.astype(object) for x in operands if x.elements is not None]
    return sizes(compute(*arrays), dtype) if len(arrays) == len(operands) else None


def iota(size: int) -> Value:
    """The int64 vector 0, 1, ..., `size - 1`."""
    return add(Value("iota", (), INDEX, (size,)))


def _fold(compute: Callable[..., Any], shape: tuple[int, ...], *operands: Value) -> Value | None:
    """A constant, if the operands are constants and the result is no larger than one of them."""
    if any(x.constant is None for x in operands) or math.prod(shape) > max(x.size for x in operands):
        return None
    with np.errstate(all="ignore"):
        return constant(compute(*(x.constant for x in operands)))


def ufunc(function: np.ufunc, *operands: Any) -> Value:
    """One of NumPy's or SciPy's ufuncs with one result. The operands broadcast, and have the dtypes of its loop.

    A caller may give Python numbers, and any dtypes that NumPy would promote.
    """
    peer_dtype = next((x.dtype for x in operands if isinstance(x, Value)), INDEX)
    operands = tuple(sizes(x, peer_dtype) if type(x) is SymbolicSize else x for x in operands)
    kinds = [x.dtype if isinstance(x, (Value, np.ndarray, np.generic)) else type(x) for x in operands]
    *dtypes, dtype = function.resolve_dtypes((*(BOOL if kind is bool else kind for kind in kinds), None))
    values = [cast(x, to) if isinstance(x, Value) else constant(x, to) for x, to in zip(operands, dtypes, strict=True)]
    shape = shapes.broadcast(*(value.shape for value in values))
    if function in _SIZE_ARITHMETIC and (folded := _fold_sizes(function, dtype, *values)):
        return folded
    return _fold(function, shape, *values) or add(Value("ufunc", values, dtype, shape, function=function))


def select(condition: Value, chosen: Any, other: Any) -> Value:
    """`np.where`. One of the choices may be a number."""
    dtype = chosen.dtype if isinstance(chosen, Value) else other.dtype
    values = [condition, *(x if isinstance(x, Value) else constant(x, dtype) for x in (chosen, other))]
    shape = shapes.broadcast(*(value.shape for value in values))
    folded = _fold(np.where, shape, *values) or _fold_sizes(np.where, dtype, *values)
    return folded or add(Value("select", values, dtype, shape))


def cast(x: Value, dtype: DType) -> Value:
    """`x.astype(dtype)`, which for a complex `x` and a real dtype is not allowed."""
    if x.dtype == dtype:
        return x
    if x.primitive == "sizes" and dtype.kind == "i":
        return sizes(x.elements, dtype)
    return _fold(lambda array: array.astype(dtype), x.shape, x) or add(Value("cast", [x], dtype, x.shape))


def real(z: Value) -> Value:
    return _fold(np.real, z.shape, z) or add(Value("real", [z], real_dtype(z.dtype), z.shape))


def imag(z: Value) -> Value:
    return _fold(np.imag, z.shape, z) or add(Value("imag", [z], real_dtype(z.dtype), z.shape))


def make_complex(real: Value, imag: Value) -> Value:
    """The complex numbers with these parts, which have one dtype and one shape."""
    return add(Value("complex", [real, imag], complex_dtype(real.dtype), real.shape))


def guard(x: Value, is_valid: Value) -> Value:
    """`x`, where it is an error unless `is_valid` holds everywhere.

    A back end that cannot raise gives NaN where it does not, so `is_valid` has to broadcast to the shape of `x`.
    """
    if is_valid.constant is not None and is_valid.constant.all():
        return x
    return add(Value("guard", [x, is_valid], x.dtype, x.shape, x.items))


def reduce(function: np.ufunc, x: Value, axes: Sequence[int]) -> Value:
    """`function.reduce` over ascending `axes`, which are dropped. Of no elements it is `identity(function, dtype)`.

    The function is `add`, `multiply`, `maximum`, `minimum`, `logical_and` or `logical_or`.
    """
    shape = tuple(size for axis, size in enumerate(x.shape) if axis not in axes)
    if x.primitive == "sizes":
        return sizes(function.reduce(x.params["value"], tuple(axes), initial=identity(function, INDEX).item()), x.dtype)
    return add(Value("reduce", [x], x.dtype, shape, function=function, axes=tuple(axes))) if axes else x


def identity(function: np.ufunc, dtype: DType) -> Any:
    """The value that leaves the other operand of `function` as it is."""
    if function.identity is not None:
        return dtype.type(function.identity)
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).min if function is np.maximum else np.iinfo(dtype).max)
    return dtype.type(function is np.minimum if dtype.kind == "b" else -np.inf if function is np.maximum else np.inf)


def accumulate(function: np.ufunc, x: Value, axis: int) -> Value:
    """`function.accumulate`, for `add` or `multiply`."""
    return add(Value("accumulate", [x], x.dtype, x.shape, function=function, axis=axis))


def reshape(x: Value, shape: Sequence[int]) -> Value:
    if x.ndim == len(shape := tuple(shape)) and x.shape == shape:
        return x
    if x.primitive == "sizes":
        return sizes(x.params["value"].reshape(shape), x.dtype)
    if x.primitive == "reshape":
        return reshape(x.operands[0], shape)
    return _fold(lambda array: array.reshape(shape), shape, x) or add(Value("reshape", [x], x.dtype, shape))


def transpose(x: Value, order: Sequence[int]) -> Value:
    if (order := tuple(order)) == tuple(range(x.ndim)):
        return x
    if x.primitive == "transpose":
        return transpose(x.operands[0], [x.params["order"][axis] for axis in order])
    shape = tuple(x.shape[axis] for axis in order)
    return _fold(lambda a: a.transpose(order), shape, x) or add(Value("transpose", [x], x.dtype, shape, order=order))


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    if x.ndim == len(shape) and x.shape == tuple(shape):
        return x
    return add(Value("broadcast", [x], x.dtype, tuple(shape)))


def strided_slice(x: Value, starts: Sequence[int], steps: Sequence[int], shape: Sequence[int]) -> Value:
    """Along each axis, `shape[i]` elements from `starts[i]` on, `steps[i]` apart. A step may be negative."""
    starts, steps, shape = tuple(starts), tuple(steps), tuple(shape)
    if shape == x.shape and all(step == 1 for step in steps):
        return x

    def compute(array: Any) -> Any:
        return array[np.ix_(*(a + b * np.arange(n) for a, b, n in zip(starts, steps, shape, strict=True)))]

    folded = _fold(compute, shape, x) or _fold_sizes(compute, x.dtype, x)
    return folded or add(Value("slice", [x], x.dtype, shape, starts=starts, steps=steps))


def windows(x: Value, taps: Sequence[int], strides: Sequence[int], counts: Sequence[int]) -> Value:
    """Sliding windows over the axes of `x` between its first and its last.

    The result has the shape `(batch, *counts, *taps, channels)`.
    """
    shape = (x.shape[0], *counts, *taps, x.shape[-1])
    return add(Value("windows", [x], x.dtype, shape, strides=tuple(strides)))


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    shape = replace_axis(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    parts = [part for part in parts if part.shape[axis]] or parts[:1]
    if folded := _fold_sizes(lambda *arrays: np.concatenate(arrays, axis), parts[0].dtype, *parts):
        return folded
    return parts[0] if len(parts) == 1 else add(Value("concatenate", parts, parts[0].dtype, shape, axis=axis))


def embed(base: Value, x: Value, starts: Sequence[int], steps: Sequence[int]) -> Value:
    """A copy of `base` with `x` in place of a slice whose steps are positive. On a broadcast scalar, it is padding."""
    if x.shape == base.shape:
        return x
    return add(Value("embed", [base, x], x.dtype, base.shape, starts=tuple(starts), steps=tuple(steps)))


def gather(x: Value, indices: Sequence[Value]) -> Value:
    """`x[*indices]`, for int64 arrays of one shape. They are in range, as `clamp_indices` makes them."""
    if x.primitive == "sizes" and all(index.constant is not None for index in indices):
        return sizes(x.params["value"][tuple(index.constant for index in indices)], x.dtype)
    return add(Value("gather", [x, *indices], x.dtype, (*indices[0].shape, *x.shape[len(indices) :])))


def scatter(function: np.ufunc | None, base: Value, updates: Value, indices: Sequence[Value]) -> Value:
    """A copy of `base` after `function.at(base, indices, updates)`, for indices like those of `gather`.

    The function is `add`, `multiply`, `maximum` or `minimum`. Without one, the last update of each element stays.
    """
    return add(Value("scatter", [base, updates, *indices], base.dtype, base.shape, function=function))


def matmul(a: Value, b: Value) -> Value:
    """The product of matrices in the last two axes. The other axes broadcast."""
    shape = (*shapes.broadcast(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    return add(Value("matmul", [a, b], a.dtype, shape))


def convolve(
    x: Value, filters: Value, strides: Sequence[int], dilations: Sequence[int], counts: Sequence[int]
) -> Value:
    """The cross-correlation of `(batch, *space, channels)` with `(*taps, channels / groups, outputs)`, unpadded."""
    shape = (x.shape[0], *counts, filters.shape[-1])
    return add(Value("convolve", [x, filters], x.dtype, shape, strides=tuple(strides), dilations=tuple(dilations)))


def loop(state: Sequence[Value], condition: Block, body: Block) -> list[Value]:
    """Replace `state` by the results of `body` for as long as the result of `condition` holds. Both take the state."""
    for value, returned in zip(state, body.results, strict=True):
        unify(value, returned)
    return _unpack(add(Value("loop", state, VARIANT, (), blocks=(condition, body))), state)


def branch(index: Value, blocks: Sequence[Block]) -> list[Value]:
    """The results of `blocks[index]`, for an int64 scalar that is in range."""
    for block in blocks[1:]:
        for first, other in zip(blocks[0].results, block.results, strict=True):
            unify(first, other)
    return _unpack(add(Value("branch", [index], VARIANT, (), blocks=tuple(blocks))), blocks[0].results)


def _unpack(control: Value, like: Sequence[Value]) -> list[Value]:
    return [add(Value("result", [control], x.dtype, x.shape, x.items, place=place)) for place, x in enumerate(like)]


def new_list(length: Value, items: ItemType | None = None) -> Value:
    """A list of zeros. Like every primitive on lists, it is an error if a length or an index is out of range."""
    return add(Value("new_list", [cast(length, INDEX)], VARIANT, (), items or ItemType()))


def split_list(x: Value) -> Value:
    """The list of the rows of `x`."""
    items = ItemType()
    items.admit(Value("parameter", (), x.dtype, x.shape[1:]))
    return add(Value("split_list", [x], VARIANT, (), items))


def stack_list(values: Value, count: int) -> Value:
    """The first `count` items as one array."""
    item = get_item_type(values)
    if item.items:
        raise IrreducibleError("lists cannot be stacked")
    return add(Value("stack_list", [values], item.dtype, (count, *item.shape)))


def list_length(values: Value) -> Value:
    return add(Value("list_length", [values], INDEX, ()))


def get_item(values: Value, index: Value) -> Value:
    item = get_item_type(values)
    return add(Value("get_item", [values, cast(index, INDEX)], item.dtype, item.shape, item.items))


def set_item(values: Value, index: Value, item: Value) -> Value:
    assert values.items
    values.items.admit(item)
    return add(Value("set_item", [values, cast(index, INDEX), item], VARIANT, (), values.items))


def push_item(values: Value, item: Value) -> Value:
    assert values.items
    values.items.admit(item)
    return add(Value("push_item", [values, item], VARIANT, (), values.items))


def drop_item(values: Value) -> Value:
    """The list without its last item."""
    return add(Value("drop_item", [values], VARIANT, (), values.items))


def get_item_type(values: Value) -> Value:
    if not values.items or not values.items.example:
        raise IrreducibleError("the shape of a list's items is not known")
    return values.items.example

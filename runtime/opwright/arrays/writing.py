"""NumPy's ways of writing into an array: assignment, `out=`, `ufunc.at`, and the functions that work in place."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from opwright.arrays.new_arrays import is_any_traced
from opwright.arrays.numpy import indexing, protocols
from opwright.arrays.numpy.promotion import cast, operand, type_of
from opwright.arrays.numpy.table import implements
from opwright.arrays.state import ArrayState, read_all
from opwright.arrays.views import View, broadcast_to_target
from opwright.core import shapes, trees
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.tracers import Readable, Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

IN_PLACE: dict[Any, Callable[..., None]] = {}
"""NumPy's functions that write into their first argument. Ours take that argument's view in its place."""

_EVERYTHING = indexing.read_key(...)
_SCATTERS = {
    np.add: raw.TensorScatterAdd,
    np.subtract: raw.TensorScatterSub,
    np.maximum: raw.TensorScatterMax,
    np.minimum: raw.TensorScatterMin,
}


def write_into(target: Any, write: Callable[..., None], /, *args: Any, **kwargs: Any) -> None:
    """Call one of this module's functions on the view of `target`, and the present values of its other arguments."""
    args, kwargs = tuple(map(read_all, args)), kwargs and read_all(kwargs)
    if isinstance(target, ArrayState):
        return write(target.get_writable_view(), *args, **kwargs)
    if not isinstance(target, ndarray):
        raise TracerError(f"a {type(target).__name__} cannot be written into; build a new array with np.where")
    args, kwargs = trees.map_leaves(lambda v: as_operand(v) if isinstance(v, (Tracer, Readable)) else v, (args, kwargs))
    if is_any_traced(trees.flatten((args, kwargs))[0]):
        raise TracerError(
            "a traced value cannot be written into a plain array. Make the array inside the transform with "
            "opwright.numpy, as with np.zeros(n) or np.array(plain), or write `total = total + x` for `total += x`"
        )
    copy = ArrayState.array_of(np.array(target), True)
    write(copy.get_view(), *args, **kwargs)
    target[...] = copy.read()


def _convert(value: Any, dtype: Any) -> Any:
    """`value` as an assignment converts it, and in memory of its own if it is plain."""
    if isinstance(value, (Tracer, Readable)) or is_any_traced(trees.flatten(value)[0]):
        value = operand(value)
        if isinstance(type_of(value), type) and dtype.kind in "iu" and value.dtype.kind == "f":
            value = as_operand(value)  # An assignment truncates even a Python float.
        if not isinstance(value, (ndarray, np.generic)):
            return cast(value, dtype)
    converted = np.empty(np.shape(value), dtype)
    converted[...] = value
    return converted


def assign(view: View, key: indexing.Key, value: Any) -> None:
    """`array[key] = value`."""
    value = _convert(value, view.spec.dtype)
    is_plain = view.storage.is_plain and type(value) is ndarray and not key.is_traced
    if is_plain and type(array := view.read()) is ndarray:
        array[key.items] = value
        return view.storage.record_write()
    if value.shape != () and key.is_basic and not key.gives_view(view.spec.shape):
        raise OpValueError(f"an array of shape {value.shape} cannot be assigned to one element")
    view.assign(key, value)


def assign_flat(view: View, key: Any, values: Any) -> None:
    """`array.flat[key] = values`, which repeats the values if there are too few."""
    _scatter_repeating(view, indexing.getitem(np.ravel(view.positions()), key), values)


def _scatter_repeating(view: View, positions: Any, values: Any) -> None:
    values = np.ravel(_convert(values, view.spec.dtype))
    if values.shape != (0,):
        count = formulas.size(positions)
        order = np.arange(count) if isinstance(count, int) else raw.Range(np.int64(0), count, np.int64(1))
        view.scatter(np.ravel(positions), raw.GatherV2(values, order % formulas.size(values), 0))


def store_result(view: View, result: Any, where: Any, broadcasts: bool) -> None:
    """Put a function's result into its `out`. Only a ufunc broadcasts it."""
    out, result = view.spec, operand(result)
    shape = getattr(result, "shape", ())
    if not (len(shape) <= len(out.shape) if broadcasts else shapes.compatible(shape, out.shape)):
        raise OpValueError(f"a result of shape {shape} does not fit `out`, of shape {out.shape}")
    if not broadcasts and result.dtype != out.dtype and {result.dtype.kind, out.dtype.kind} != {"f"}:
        raise TracerError(f"`out` must have the result's dtype, {result.dtype}; convert the result and assign it")
    if where is not True:
        result = raw.SelectV2(where, _convert(result, out.dtype), view.read())
    assign(view, _EVERYTHING, result)


def check_casting(ufunc: np.ufunc, inputs: Sequence[Any], outs: Sequence[Any], options: dict[str, Any]) -> None:
    """Raise NumPy's error if a result cannot be cast to its `out`, as with `integers += 0.5`."""
    signature = (*[None] * ufunc.nin, *[options.get("dtype") and np.dtype(options["dtype"])] * ufunc.nout)
    dtypes = (*(type_of(operand(value)) for value in inputs), *(getattr(out, "dtype", None) for out in outs))
    ufunc.resolve_dtypes(dtypes, signature=signature, casting=options.get("casting", "same_kind"))


def mask_inputs(inputs: Sequence[Any], where: Any) -> list[Any]:
    """Ones in place of the elements that `where=` leaves out, so that they give no warning and no NaN gradient."""
    operands = list(map(operand, inputs))
    return [v if isinstance(type_of(v), type) else np.where(where, v, np.ones((), v.dtype)) for v in operands]


def apply_at(view: View, ufunc: np.ufunc, key: Any, *operands: Any) -> None:
    """`ufunc.at(array, key, *operands)`, which applies once for each time that an element is picked."""
    if len(operands) != ufunc.nin - 1:
        raise OpValueError(f"{ufunc.__name__}.at takes {ufunc.nin - 1} operand besides the array and the index")
    dtype, positions = view.spec.dtype, indexing.getitem(view.positions(), key)
    operands = tuple(np.ravel(broadcast_to_target(as_operand(value), positions)) for value in operands)
    positions = np.ravel(positions)
    is_traced = isinstance(positions, Tracer)
    if ufunc in _SCATTERS and dtype.kind != "b" and (dtype.kind in "fc" or np.can_cast(operands[0].dtype, dtype)):
        if is_traced:
            touched = np.ravel(view.storage.positions())
        else:
            touched, positions = np.unique(positions, return_inverse=True)
        updates = _convert(operands[0], dtype)
        return view.scatter(touched, _SCATTERS[ufunc](view.gather(touched), raw.ExpandDims(positions, 1), updates))
    if is_traced:
        raise TracerError("with traced indices, ufunc.at works for add, subtract, maximum and minimum of one dtype")
    remaining = np.arange(positions.size)
    while remaining.size:
        touched, firsts = np.unique(positions[remaining], return_index=True)
        result = ufunc(view.gather(touched), *(value[remaining[firsts]] for value in operands))
        view.scatter(touched, _convert(result, dtype))
        remaining = np.delete(remaining, firsts)


@implements("copyto", table=IN_PLACE)
def _copyto(view: View, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    source, dtype = type_of(operand(src)), view.spec.dtype
    if not np.can_cast(np.result_type(source(), dtype) if isinstance(source, type) else source, dtype, casting):
        raise OpTypeError(f"cannot cast {np.dtype(source)} to {dtype} by the rule {casting!r}")
    src = _convert(src, dtype)
    assign(view, _EVERYTHING, src if where is True else raw.SelectV2(where, src, view.read()))


@implements("put", table=IN_PLACE)
def _put(view: View, ind: Any, v: Any, mode: str = "raise") -> None:
    _scatter_repeating(view, protocols.array_function(np.take, (view.positions(), ind), {"mode": mode}), v)


@implements("place", table=IN_PLACE)
def _place(view: View, mask: Any, vals: Any) -> None:
    assign_flat(view, np.ravel(cast(as_operand(mask), np.dtype(bool))), vals)


@implements("putmask", table=IN_PLACE)
def _putmask(view: View, mask: Any, values: Any) -> None:
    shape = view.spec.shape
    repeated = np.resize(_convert(values, view.spec.dtype), shape)
    _copyto(view, repeated, where=np.reshape(cast(as_operand(mask), np.dtype(bool)), shape))


@implements("put_along_axis", table=IN_PLACE)
def _put_along_axis(view: View, indices: Any, values: Any, axis: int | None) -> None:
    positions = np.take_along_axis(view.positions(), as_operand(indices), axis)
    view.scatter(positions, broadcast_to_target(_convert(values, view.spec.dtype), positions))


@implements("fill_diagonal", table=IN_PLACE)
def _fill_diagonal(view: View, val: Any, wrap: bool = False) -> None:
    is_diagonal = np.zeros(view.spec.shape, bool)
    np.fill_diagonal(is_diagonal, True, wrap)
    assign_flat(view, is_diagonal.ravel(), val)


def take_out(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...], Any]:
    """A function's `out`, given by keyword or by position, and its other arguments."""
    if "out" in kwargs:
        return kwargs["out"], args, {name: value for name, value in kwargs.items() if name != "out"}
    names = parameter_names(function)
    if "out" not in names[: len(args)]:
        return None, args, kwargs
    place = names.index("out")
    return args[place], args[:place], dict(zip(names[place + 1 :], args[place + 1 :], strict=False)) | kwargs


@functools.cache
def parameter_names(function: Any) -> tuple[str, ...]:
    """The names of the parameters of a NumPy function that can be given by position."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Before NumPy 2.4, functions written in C have no signature.
        return ("a", "b", "out") if function is np.dot else ()
    return tuple(p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))

"""Functions that search and compare. Their results are indices and booleans, which have no derivative.

Under a derivative the values are known, so NumPy's own function runs on them. Under `jit` and `vmap`, ops do the work.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import take, take_along_axis
from opwright.arrays.numpy.functions.sequences import argsort
from opwright.arrays.numpy.promotion import (
    as_known,
    as_ordered,
    as_type,
    look_up_option,
    promote_arrays,
    rank_of,
    strip_derivatives,
)
from opwright.arrays.numpy.table import find_functions, implement_all, implements
from opwright.arrays.state import holds_tracers
from opwright.core import shapes, trees
from opwright.core.errors import OpTypeError, OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

Function = Callable[..., Any]


def _implements_discrete(name: str) -> Callable[[Function], Function]:
    """Like `implements`, for a function that is needed only while the values are not known."""
    (original,) = find_functions(name)

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def call_on_values(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = trees.map_leaves(strip_derivatives, (args, kwargs))
            return (function if holds_tracers((*args, *kwargs.values())) else original)(*args, **kwargs)

        return implements(name)(call_on_values)

    return register


@_implements_discrete("searchsorted")
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    search = look_up_option("side", side, {"left": raw.LowerBound, "right": raw.UpperBound})
    a, v = (as_type(x, np.int8) if x.dtype == bool else as_ordered(x) for x in promote_arrays(a, v))
    if rank_of(a) != 1:
        raise OpValueError(f"np.searchsorted searches a vector, got shape {a.shape}")
    a = a if sorter is None else take(a, sorter)
    if a.dtype.kind != "f":
        return as_type(raw.Reshape(search(a[None], raw.Reshape(v, [1, -1])), formulas.shape(v)), np.intp)
    # NumPy sorts NaN after every number, where the ops leave its place open.
    numbers = np.count_nonzero(~np.isnan(a))
    places = search(np.where(np.isnan(a), np.inf, a)[None], raw.Reshape(v, [1, -1]))
    places = np.minimum(as_type(raw.Reshape(places, formulas.shape(v)), np.intp), numbers)
    return np.where(np.isnan(v), numbers if side == "left" else formulas.size(a), places)


@_implements_discrete("digitize")
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    x, bins, side = as_operand(x), as_operand(bins), "left" if right else "right"
    if x.dtype.kind == "c":
        raise OpTypeError("complex numbers cannot be put into bins")
    if rank_of(bins) != 1:
        raise OpValueError(f"`bins` must be a vector, got shape {bins.shape}")
    falls, rises = np.any(bins[1:] < bins[:-1]), np.any(bins[1:] > bins[:-1])
    bins = raw.RaiseIf(bins, falls & rises, "ValueError", "the bins of np.digitize must increase or decrease")
    places = searchsorted(np.where(falls, bins[::-1], bins), x, side)
    return np.where(falls, formulas.size(bins) - places, places)


@_implements_discrete("argwhere")
def argwhere(a: Any) -> Any:
    is_set = as_type(a, bool)
    return raw.Where(is_set) if rank_of(is_set) else raw.Where(is_set[None])[:, :0]


@_implements_discrete("nonzero")
def nonzero(a: Any) -> Any:
    if not rank_of(a):
        raise OpValueError("np.nonzero needs at least one axis; use np.atleast_1d")
    return tuple(raw.Unpack(argwhere(a), a.ndim, 1))


@_implements_discrete("isin")
def isin(element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    element, candidates = promote_arrays(element, test_elements)
    if candidates.size == 0:
        return np.full_like(element, invert, bool)
    candidates = np.sort(candidates, None)
    is_found = take(candidates, searchsorted(candidates, element), mode="clip") == element
    return ~is_found if invert else is_found


@_implements_discrete("array_equal")
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    a1, a2 = as_operand(a1), as_operand(a2)
    if not shapes.compatible(a1.shape, a2.shape):
        return False
    if None in a1.shape + a2.shape:
        as_known([a1, a2], "array_equal")
    return np.all((a1 == a2) | (np.isnan(a1) & np.isnan(a2)) if equal_nan else a1 == a2)


@_implements_discrete("array_equiv")
def array_equiv(a1: Any, a2: Any) -> Any:
    try:
        np.broadcast_shapes(np.shape(a1), np.shape(a2))
    except ValueError:
        return False
    return np.all(np.equal(a1, a2))


@_implements_discrete("lexsort")
def lexsort(keys: Any, axis: int = -1) -> Any:
    first, *others = map(as_operand, keys)
    if axis in (0, -1) and all(key.shape == () for key in (first, *others)):
        return np.intp(0)
    order = argsort(first, axis, stable=True)
    for key in others:
        if not shapes.compatible(key.shape, first.shape):
            raise OpValueError(f"the keys of np.lexsort must have one shape, got {first.shape} and {key.shape}")
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis, stable=True), axis)
    return order


@_implements_discrete("argpartition")
def argpartition(a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Any:
    """A sorted array is partitioned at every place."""
    np.argpartition(np.zeros(a.shape, bool), kth, axis, kind)  # type: ignore[arg-type]  # NumPy checks the options.
    return argsort(a, axis)


def _find_extreme_number(find: Function, loser: float, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = as_ordered(a)
    if a.dtype.kind != "f":
        return find(a, axis, keepdims=keepdims)
    places = find(np.where(np.isnan(a), loser, a), axis, keepdims=keepdims)
    is_all_nan = np.all(np.isnan(a), axis, keepdims=keepdims)
    return raw.RaiseIf(places, is_all_nan, "ValueError", "a slice that holds only NaN has no largest or least number")


@_implements_discrete("unravel_index")
def unravel_index(indices: Any, shape: Any, order: str = "C") -> Any:
    sizes = np.atleast_1d(as_known(shape, "unravel_index")).tolist()
    step = look_up_option("order", order, {"C": -1, "F": 1})
    if indices.dtype.kind not in "biu":
        raise OpTypeError(f"the indices of np.unravel_index must be integers, got {indices.dtype}")
    rest = as_type(indices, np.intp)
    rest = raw.RaiseIf(rest, (rest < 0) | (rest >= np.prod(sizes)), "ValueError", "an index is outside the array")
    coordinates = []
    for size in sizes[::step]:
        rest, coordinate = divmod(rest, size)
        coordinates.append(coordinate)
    return tuple(coordinates[::step])


@_implements_discrete("ravel_multi_index")
def ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    position: Any = np.intp(0)
    for index, size in zip(map(as_operand, multi_index), np.atleast_1d(dims).tolist(), strict=True):
        if index.dtype.kind not in "biu":
            raise OpTypeError(f"the indices of np.ravel_multi_index must be integers, got {index.dtype}")
        index = as_type(index, np.intp)
        position = position * size + raw.RaiseIf(index, (index < 0) | (index >= size), "ValueError", "index outside")
    return position


@implements("ix_")
def ix_(*args: Any) -> tuple[Any, ...]:
    vectors = list(map(as_operand, args))
    if any(rank_of(vector) != 1 for vector in vectors):
        raise OpValueError("np.ix_ takes vectors")
    vectors = [nonzero(vector)[0] if vector.dtype == bool else vector for vector in vectors]
    return tuple(np.meshgrid(*vectors, indexing="ij", sparse=True))


def _call_on_shape(function: Function, arr: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a function that looks only at the dtype and the shape of its first argument."""
    return function(np.broadcast_to(np.zeros((), arr.dtype), arr.shape), *args, **kwargs)


_implements_discrete("flatnonzero")(lambda a: nonzero(np.ravel(a))[0])
_implements_discrete("nanargmax")(functools.partial(_find_extreme_number, np.argmax, -np.inf))
_implements_discrete("nanargmin")(functools.partial(_find_extreme_number, np.argmin, np.inf))
implement_all(
    {
        "isreal": lambda x: np.imag(x) == 0,
        "iscomplex": lambda x: np.imag(x) != 0,
        "common_type": lambda *arrays: np.common_type(*(np.zeros((), array.dtype) for array in arrays)),
        "can_cast": lambda from_, to, casting="safe": np.can_cast(from_.dtype, to, casting),
        "diag_indices_from": functools.partial(_call_on_shape, np.diag_indices_from),
        "tril_indices_from": functools.partial(_call_on_shape, np.tril_indices_from),
        "triu_indices_from": functools.partial(_call_on_shape, np.triu_indices_from),
    }
)

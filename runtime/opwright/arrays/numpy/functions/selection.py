"""Functions that pick elements by their values or by conditions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import concatenate, reshape, stack, take, take_along_axis
from opwright.arrays.numpy.functions.searching import argpartition, isin, nonzero
from opwright.arrays.numpy.functions.sequences import argsort
from opwright.arrays.numpy.promotion import (
    as_known,
    as_ordered,
    as_type,
    promote,
    promote_arrays,
    rank_of,
    strip_derivatives,
)
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

# NumPy has no public names for the classes of its results.
UniqueAllResult: Any = type(np.unique_all([0]))
UniqueCountsResult: Any = type(np.unique_counts([0]))
UniqueInverseResult: Any = type(np.unique_inverse([0]))


@implements("partition")
def partition(a: Any, kth: Any, axis: int | None = -1, kind: Any = "introselect") -> Any:
    values = strip_derivatives(as_ordered(a))
    if isinstance(values, Tracer):
        np.partition(np.zeros(values.shape, bool), kth, axis, kind)  # Its errors are not those of `argpartition`.
        return take_along_axis(a, argpartition(values, kth, axis, kind), axis)
    # `np.argpartition` may arrange the elements otherwise than `np.partition`, so they are matched by their ranks.
    ranks = np.argsort(np.argsort(np.partition(values, kth, axis, kind), axis), axis)
    return take_along_axis(a, np.take_along_axis(np.argsort(values, axis), ranks, axis), axis)


@implements("choose")
def choose(a: Any, choices: Any, *, mode: str = "raise") -> Any:
    if (a := as_operand(a)).dtype.kind not in "biu":
        raise OpTypeError(f"the indices of np.choose must be integers, got {a.dtype}")
    a, *options = np.broadcast_arrays(as_type(a, np.intp), *promote(*choices))
    if mode == "raise":
        a = raw.RaiseIf(a, (a < 0) | (a >= len(options)), "ValueError", "an index of np.choose has no choice")
    return take_along_axis(stack(options), take(np.arange(len(options)), a, mode=mode)[None], 0)[0]


@implements("compress")
def compress(condition: Any, a: Any, axis: int | None = None) -> Any:
    if rank_of(condition := as_operand(condition)) != 1:
        raise OpValueError(f"the condition of np.compress must be a vector, got shape {condition.shape}")
    return take(a, nonzero(condition)[0], axis)


@implements("trim_zeros")
def trim_zeros(filt: Any, trim: Any = "fb") -> Any:
    is_set = as_known(filt, "trim_zeros") != 0
    kept = np.trim_zeros(is_set * np.arange(1, is_set.size + 1).reshape(is_set.shape), trim)
    if not kept.any():
        return filt[tuple(map(slice, kept.shape))]
    inside = np.argwhere(kept)[0]
    starts = np.unravel_index(kept[tuple(inside)] - 1, is_set.shape) - inside
    return filt[tuple(slice(start, start + size) for start, size in zip(starts.tolist(), kept.shape, strict=True))]


@implements("piecewise")
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    x = as_operand(x)
    is_single = not isinstance(condlist, (list, tuple)) and np.ndim(condlist) == 0
    if is_single or (x.ndim and np.ndim(condlist[0]) == 0):
        condlist = [condlist]
    conditions = [formulas.broadcast_like(as_type(condition, bool), x) for condition in condlist]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~functools.reduce(np.logical_or, conditions))
    if len(funclist) != len(conditions):
        raise OpValueError(f"{len(conditions)} conditions need as many functions or one more, got {len(funclist)}")
    flat = reshape(x, -1)
    result = np.zeros_like(flat)
    for condition, piece in zip(conditions, funclist, strict=True):
        function = (lambda values, piece=piece: piece(values, *args, **kw)) if callable(piece) else piece
        result = _fill_piece(result, flat, reshape(condition, -1), function)
    return raw.Reshape(result, formulas.shape(x))


def _fill_piece(result: Any, x: Any, is_inside: Any, piece: Any) -> Any:
    """`result`, with `piece(x[is_inside])` in place of `result[is_inside]`."""
    if x.size == 0 or not (isinstance(is_inside, Tracer) or is_inside.any()):
        return result
    if callable(piece) and isinstance(is_inside, Tracer):
        return np.where(as_operand(is_inside), _evaluate_everywhere(piece, x, is_inside), result)
    values = as_type(as_operand(piece(x[is_inside]) if callable(piece) else piece), x.dtype)
    if values.size == 1:
        return np.where(is_inside, reshape(values, ()), result)
    places = np.argwhere(as_known(is_inside, "piecewise"))
    return raw.TensorScatterUpdate(result, places, raw.BroadcastTo(values, [len(places)]))


def _evaluate_everywhere(function: Callable[..., Any], x: Any, is_inside: Any) -> Any:
    """The size of a piece is not known, so the function gets all of `x`, with one of its own points in the gaps."""
    points = np.where(is_inside, x, strip_derivatives(x[np.argmax(is_inside)]))
    values, alone = (as_type(as_operand(function(each)), x.dtype) for each in (points, strip_derivatives(points[-1:])))
    differs = ~np.isclose(reshape(values, -1)[-1], reshape(alone, ()), 1e-2, equal_nan=True)
    message = "under jit and vmap, each function of np.piecewise must work on each element by itself"
    return raw.RaiseIf(values, differs, "ValueError", message)


def _find_unique(x: Any, axis: int | None = None, equal_nan: bool = False) -> Any:
    """The derivative of a value that is repeated goes to the first of its places."""
    values = strip_derivatives(x := as_operand(x))
    if not isinstance(values, Tracer) or axis is not None:
        _, firsts, inverse, counts = np.unique(as_known(values, "unique"), True, True, True, axis, equal_nan=equal_nan)
        return UniqueAllResult(take(x, firsts, axis), firsts, inverse, counts)
    order = argsort(values, None)
    ordered = take(values, order)
    is_new = ordered[1:] != ordered[:-1]
    is_new = concatenate([np.ones_like(ordered[:1], bool), is_new & ~np.isnan(ordered[:-1]) if equal_nan else is_new])
    (starts,) = nonzero(is_new)
    firsts, inverse = take(order, starts), take(np.cumsum(is_new) - 1, argsort(order))
    counts = np.diff(concatenate([starts, reshape(as_type(formulas.size(x), np.intp), 1)]))
    return UniqueAllResult(take(x, firsts), firsts, raw.Reshape(inverse, formulas.shape(x)), counts)


@implements("unique")
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    wanted = (True, return_index, return_inverse, return_counts)
    parts = tuple(part for part, is_wanted in zip(_find_unique(ar, axis, equal_nan), wanted, strict=True) if is_wanted)
    return parts if len(parts) > 1 else parts[0]


def _keep_members(candidates: Any, others: Any, invert: bool) -> Any:
    return compress(isin(candidates, others, invert=invert), candidates)


@implements("setxor1d")
def setxor1d(ar1: Any, ar2: Any) -> Any:
    parts = [_keep_members(unique(first), second, True) for first, second in ((ar1, ar2), (ar2, ar1))]
    return np.sort(concatenate(parts))


implement_all(
    {
        "extract": lambda condition, arr: compress(np.ravel(condition), arr),
        "unique_all": _find_unique,
        "unique_values": lambda x: _find_unique(x).values,
        "unique_counts": lambda x: UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False)),
        "unique_inverse": lambda x: UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False)),
        "union1d": lambda ar1, ar2: unique(concatenate([ar1, ar2], None)),
        "intersect1d": lambda ar1, ar2: _keep_members(unique(promote_arrays(ar1, ar2)[0]), ar2, False),
        "setdiff1d": lambda ar1, ar2: _keep_members(unique(ar1), ar2, True),
    }
)

"""The built-in functions of gradient, decomposition and batching formulas, for hand-written rules too.

Each costs next to nothing on arrays, and falls back on ops for what a graph does not know yet.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.core import shapes, trees
from opwright.core.dtypes import RESOURCE, VARIANT, is_inexact, kind_of
from opwright.core.errors import TracerError
from opwright.core.op import Op
from opwright.core.tracers import Tracer
from opwright.dispatch.fast_paths import shared_indices
from opwright.rules.shared.creation import CREATION_FUNCTIONS
from opwright_ops import raw

Usage: TypeAlias = Callable[[int], Any]
"""From the index of an output to a mask, which broadcasts to it, of the elements that anything may depend on."""


def shape(x: Any) -> Any:
    """A tuple, with a traced scalar for each unknown size; if even the rank is unknown, a traced vector."""
    sizes = x.shape
    if sizes is None:
        return raw.Shape(x, np.int64)
    if None not in sizes:
        return sizes
    traced = raw.Unpack(raw.Shape(x, np.int64), len(sizes))
    return tuple(traced[axis] if size is None else size for axis, size in enumerate(sizes))


def rank(x: Any) -> Any:
    return raw.Rank(x) if x.shape is None else len(x.shape)


def size(x: Any) -> Any:
    return math.prod(x.shape) if shapes.is_known(x.shape) else raw.Size(x, np.int64)


def broadcast(first: Any, *others: Any) -> Any:
    """The shape that these shapes broadcast to."""
    for other in others:
        is_traced = any(isinstance(s, Tracer) or any(isinstance(n, Tracer) for n in s) for s in (first, other))
        first = raw.BroadcastArgs(first, other) if is_traced else shapes.broadcast(first, other)
    return first


def is_constant(static: Any) -> bool:
    """Whether a static input is known while tracing, so that `value` can read it."""
    return not isinstance(static, Tracer) or static.constant is not None


def value(static: Any) -> Any:
    """A static input as a Python number or nested tuples. For axes and the like, which graphs hold as constants."""
    if isinstance(static, Tracer):
        static = static.constant
        if static is None:
            raise TracerError("this gradient or batching rule needs an axis or size that is a constant")
    return shapes.value_of(static)


def shifted(axis: Any) -> Any:
    """An axis, or axes, as they are numbered once a batch axis stands in front."""
    axes = np.asarray(value(axis) if isinstance(axis, Tracer) else axis, np.int64)
    return (axes + (axes >= 0)).tolist()


def conj(x: Any) -> Any:
    try:
        is_complex = x.dtype.kind == "c"
    except AttributeError:  # It is a Python number.
        return x.conjugate()
    return raw.Conj(x) if is_complex else x


def real(x: Any) -> Any:
    return raw.Real(x) if x.dtype.kind == "c" else x


def in_dtype(x: Any, dtype: Any) -> Any:
    return x if x.dtype == dtype else raw.Cast(x, dtype)


def absolute(x: Any) -> Any:
    return raw.ComplexAbs(x) if x.dtype.kind == "c" else raw.Abs(x)


def maximum(*operands: Any) -> Any:
    return _fold(raw.Maximum, operands)


def minimum(*operands: Any) -> Any:
    return _fold(raw.Minimum, operands)


def total(terms: Iterable[Any], *start: Any) -> Any:
    return _fold(raw.AddV2, [[*terms, *start] or [0]])


def _fold(op: Callable[[Any, Any], Any], operands: Sequence[Any]) -> Any:
    """Reduce the operands, or a sole operand's items, by `op`. Arrays go first, so that numbers take their dtype."""
    items = operands[0] if len(operands) == 1 else operands
    return functools.reduce(op, sorted(items, key=lambda item: not hasattr(item, "dtype")))


def like(number: Any, array: Any) -> Any:
    """A mask, or an array made of Python numbers, in the dtype of `array` if that is inexact and no kind is lost."""
    if not (hasattr(number, "dtype") and hasattr(array, "dtype")) or number.dtype == array.dtype:
        return number
    kind = kind_of(array.dtype)
    fits = kind == "complex" or (kind == "floating" and kind_of(number.dtype) != "complex")
    return raw.Cast(number, array.dtype) if fits else number


def fitted(op: Callable[..., Any], meetings: Mapping[Any, Any]) -> Callable[..., Any]:
    """`op`, which first makes some arguments `like` others. Both are named by position or keyword."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        given: dict[Any, Any] = dict(enumerate(arguments))
        given |= keywords
        given |= {place: like(given[place], given[other]) for place, other in meetings.items()}
        return op(*map(given.get, range(len(arguments))), **{name: given[name] for name in keywords})

    return call


def fitted_floats(function: Callable[..., Any], meetings: Mapping[int, int]) -> Callable[..., Any]:
    """Like `fitted`, but it leaves masks and integers as they are."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        floats = {place: other for place, other in meetings.items() if _is_inexact_array(arguments[place])}
        return fitted(function, floats)(*arguments, **keywords)

    return call


def _is_inexact_array(value: Any) -> bool:
    return hasattr(value, "dtype") and is_inexact(value.dtype)


def dispatched(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of NumPy or SciPy that goes to a tracer in any argument, even one that it would itself overlook."""
    if isinstance(function, np.ufunc):
        return function

    def call(*arguments: Any, **keywords: Any) -> Any:
        for argument in trees.flatten((arguments, keywords))[0]:
            if isinstance(argument, Tracer) and function in CREATION_FUNCTIONS:
                return CREATION_FUNCTIONS[function](*arguments, **keywords)
            if isinstance(argument, Tracer):
                return argument.__array_function__(function, (), arguments, keywords)  # type: ignore[attr-defined]
        return function(*arguments, **keywords)

    return call


class Indexable:
    """An array that a tracer can index even if it is plain, in which case NumPy would ask for the tracer's value."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __getitem__(self, key: Any) -> Any:
        for item in key if type(key) is tuple else (key,):
            if isinstance(item, Tracer):
                return type(item).__getitem__(self._array, key)  # type: ignore[index]
        return self._array[key]


def cast_results(results: Any, dtypes: Any) -> Any:
    """What a formula in NumPy returned, in the declared dtypes. An array stands for its own dtype.

    A complex result is not made real, since that would hide a mistake in the formula.
    """
    if results is None or dtypes is None:
        return results
    if isinstance(dtypes, (tuple, list)):
        return type(dtypes)(cast_results(*pair) for pair in zip(results, dtypes, strict=True))
    if isinstance(results, (tuple, list)):
        return [cast_results(item, dtypes) for item in results]
    dtype = getattr(dtypes, "dtype", dtypes)
    if not hasattr(results, "dtype"):
        return np.asarray(results, dtype)
    return results if results.dtype.kind == "c" != dtype.kind else in_dtype(results, dtype)


def project(cotangent: Any, primal: Any) -> Any:
    """A complex cotangent as one for `primal`, which may be real."""
    return in_dtype(cotangent if primal.dtype.kind == "c" else real(cotangent), primal.dtype)


def stop_gradients(results: Any, indices: Sequence[int] | None = None) -> Any:
    """An op's results, as constants. If it has several outputs, only those at `indices` become constants."""
    if indices is not None:
        return tuple(stop_gradients(result) if index in indices else result for index, result in enumerate(results))
    return list(map(raw.StopGradient, results)) if isinstance(results, (list, tuple)) else raw.StopGradient(results)


def unbroadcast(grad: Any, like: Any) -> Any:
    """Sum `grad` over the axes along which `like` was broadcast."""
    target, source = like.shape, grad.shape
    if target is None or source is None or None in target:
        wanted = raw.Shape(like, np.int64)
        return raw.Reshape(raw.Sum(grad, raw.BroadcastGradientArgs(raw.Shape(grad, np.int64), wanted).r1), wanted)
    if source == target:
        return grad
    axes, keep_dims, needs_reshape = _broadcast_axes(source, target)
    total = raw.Sum(grad, axes, keep_dims)
    return raw.Reshape(total, target) if needs_reshape else total


@functools.lru_cache(maxsize=1024)
def _broadcast_axes(source: tuple[Any, ...], target: tuple[int, ...]) -> tuple[Any, bool, bool]:
    added = len(source) - len(target)
    stretched = [added + axis for axis, n in enumerate(target) if n == 1 and source[added + axis] != 1]
    return shared_indices((*range(added), *stretched), np.int64), bool(stretched), bool(added and stretched)


def broadcast_like(x: Any, like: Any) -> Any:
    sizes = like.shape
    if sizes is None or None in sizes:
        return raw.BroadcastTo(x, shape(like))
    if x.shape == sizes:
        return x
    return raw.BroadcastTo(np.asarray(x) if isinstance(x, np.generic) else x, shared_indices(sizes, np.int64))


def with_axes_kept(reduced: Any, axes: Any, original: Any) -> Any:
    """The result of a reduction over `axes` of `original`, as `keep_dims` would have given it."""
    if reduced.shape == ():  # A scalar broadcasts as it is.
        return reduced
    missing = _find_missing_axes(value(axes), original.ndim) if is_constant(axes) else None
    if missing is None:
        return _with_traced_axes_kept(reduced, axes, original)
    for axis in missing:
        reduced = raw.ExpandDims(reduced, axis)
    return reduced


@functools.lru_cache(maxsize=1024)
def _find_missing_axes(axes: Any, rank: int | None) -> list[int] | None:
    """The axes to put back, in order; `None` if that depends on a rank that is unknown."""
    axes = {axis % rank if rank else axis for axis in shapes.flat(axes)}
    if min(axes, default=0) < 0 <= max(axes):
        return None
    return [] if axes == set(range(len(axes))) else sorted(axes, key=abs)  # Broadcasting restores leading axes.


def _with_traced_axes_kept(reduced: Any, axes: Any, original: Any) -> Any:
    places = raw.FloorMod(raw.Reshape(raw.Cast(axes, np.int32), [-1]), raw.Rank(original))
    sizes = raw.Shape(original, np.int64)
    ones = raw.OnesLike(raw.Cast(places, np.int64))
    return raw.Reshape(reduced, raw.TensorScatterUpdate(sizes, raw.ExpandDims(places, 1), ones))


def zero_cotangent(primal: Any) -> Any:
    """The zero of the kind of value that `primal` is. A variable has none of its own."""
    if type(primal) is list:
        return list(map(zero_cotangent, primal))
    return None if primal.dtype == RESOURCE else raw.ZerosLike(primal)


def add_cotangents(first: Any, second: Any) -> Any:
    return raw.AddN([first, second]) if first.dtype is VARIANT else raw.AddV2(first, second)


class Cotangents:
    """`grad` for an op with several outputs: like their named tuple, with zeros made on demand for unused ones.

    Positions count the outputs that callers see, so a saved output's cotangent is reached only by its name.
    """

    def __init__(self, op: Op, outputs: Sequence[Any], cotangents: Sequence[Any], usage: Usage | None = None) -> None:
        self._names: tuple[str, ...] = getattr(op.result_type, "_fields", ())
        self._outputs, self._cotangents, self._usage = outputs, cotangents, usage
        self._op = op

    def __getitem__(self, index: int) -> Any:
        return self._find_cotangent(self._find_visible()[index])

    def _find_visible(self) -> list[int]:
        return [index for index, output in enumerate(self._op.outputs) if not output.saved]

    def _find_cotangent(self, index: int) -> Any:
        return instantiate_zeros(self._cotangents[index], self._outputs[index])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(f"the op has no output `{name}`")
        return self._find_cotangent(self._names.index(name))

    def __iter__(self) -> Iterator[Any]:
        return map(self._find_cotangent, self._find_visible())


def instantiate_zeros(cotangent: Any, output: Any) -> Any:
    if type(cotangent) is list:
        return list(map(instantiate_zeros, cotangent, output))
    return zero_cotangent(output) if cotangent is None else cotangent


def used(grad: Cotangents, output: str) -> bool:
    """Whether anything depends on this output, so that a rule can skip the work of a zero term."""
    cotangent = grad._cotangents[grad._names.index(output)]
    return any(item is not None for item in cotangent) if type(cotangent) is list else cotangent is not None


def used_elements(grad: Cotangents, output: str) -> Any:
    """A mask that broadcasts to this output, and is false at the elements that nothing depends on.

    It can tell the elements apart only for an op with the trait `tracks_usage`, in reverse mode.
    """
    is_used = used(grad, output)
    return grad._usage(grad._names.index(output)) if is_used and grad._usage else np.bool_(is_used)

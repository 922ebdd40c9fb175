"""Complex arrays as pairs of real ones.

In a list, in the state of a loop and at the edge of the program, the two parts lie side by side as they do in NumPy.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.backends.primitives import Block, Value, build
from opwright.backends.primitives.build import select, ufunc
from opwright.backends.primitives.compositions import fill, slice_axis
from opwright.backends.primitives.program import add
from opwright.core.dtypes import real_dtype


class Pair(NamedTuple):
    real: Value
    imag: Value


def _combine(times: Callable[[Value, Value], Value], z: Pair, w: Pair) -> Pair:
    """A product of complex factors, from the same product of real ones."""
    real = ufunc(np.subtract, times(z.real, w.real), times(z.imag, w.imag))
    return Pair(real, ufunc(np.add, times(z.real, w.imag), times(z.imag, w.real)))


def _multiply(z: Pair, w: Pair) -> Pair:
    return _combine(functools.partial(ufunc, np.multiply), z, w)


def _divide(z: Pair, w: Pair) -> Pair:
    """Smith's method, which squares neither part."""
    is_real = ufunc(np.greater_equal, ufunc(np.absolute, w.real), ufunc(np.absolute, w.imag))
    large, small = select(is_real, w.real, w.imag), select(is_real, w.imag, w.real)
    ratio = ufunc(np.divide, small, large)
    scale = ufunc(np.divide, 1, ufunc(np.add, large, ufunc(np.multiply, small, ratio)))
    real, imag = (ufunc(np.multiply, part, ratio) for part in z)
    parts = (
        select(is_real, ufunc(np.add, z.real, imag), ufunc(np.add, real, z.imag)),
        select(is_real, ufunc(np.subtract, z.imag, real), ufunc(np.subtract, imag, z.real)),
    )
    return _guard_finite(Pair(*(ufunc(np.multiply, part, scale) for part in parts)), ufunc(np.not_equal, scale, 0))


def _guard_finite(z: Pair, also: Value) -> Pair:
    """Leave it to NumPy to say what a function gives at infinities, at NaN, and where `also` does not hold."""
    return Pair(build.guard(z.real, ufunc(np.logical_and, _is_finite(z), also)), z.imag)


def _exponential(z: Pair) -> Pair:
    z = _guard_finite(z, ufunc(np.less, z.real, np.log(np.finfo(z.real.dtype).max)))
    size = ufunc(np.exp, z.real)
    return Pair(*(ufunc(np.multiply, size, ufunc(function, z.imag)) for function in (np.cos, np.sin)))


def _sign(z: Pair) -> Pair:
    size = ufunc(np.hypot, *z)
    z = _guard_finite(z, ufunc(np.isfinite, size))
    return Pair(*(select(ufunc(np.equal, size, 0), 0, ufunc(np.divide, part, size)) for part in z))


def _is_finite(z: Pair) -> Value:
    return ufunc(np.logical_and, *(ufunc(np.isfinite, part) for part in z))


def _by_parts(function: np.ufunc) -> Callable[..., Pair]:
    return lambda *pairs: Pair(*(ufunc(function, *parts) for parts in zip(*pairs, strict=True)))


_UFUNCS: dict[np.ufunc, Callable[..., Pair | Value]] = {
    **{function: _by_parts(function) for function in (np.add, np.subtract, np.negative, np.positive)},
    np.multiply: _multiply,
    np.square: lambda z: _multiply(z, z),
    np.divide: _divide,
    np.conjugate: lambda z: Pair(z.real, ufunc(np.negative, z.imag)),
    np.absolute: lambda z: ufunc(np.hypot, *z),
    np.exp: _exponential,
    np.sign: _sign,
    np.isfinite: _is_finite,
    np.equal: lambda z, w: ufunc(np.logical_and, *_by_parts(np.equal)(z, w)),
    np.not_equal: lambda z, w: ufunc(np.logical_or, *_by_parts(np.not_equal)(z, w)),
}
_CARRIERS = frozenset({"loop", "result", "split_list", "stack_list", "get_item", "set_item", "push_item"})


def can_split(value: Value, function: np.ufunc) -> bool:
    """Whether a primitive that applies `function` to complex operands can be written for their parts."""
    return function in _UFUNCS if value.primitive == "ufunc" else function is np.add


def split(program: Block) -> None:
    _Splitter().visit(program)


def _remake(value: Value, operands: Any, shape: tuple[int, ...] | None = None) -> Value:
    """The same primitive on other operands, with a real result."""
    return Value(value.primitive, operands, real_dtype(value.dtype), shape or value.shape, **value.params)


class _Splitter:
    def __init__(self) -> None:
        self._pairs: dict[Value, Pair] = {}
        self._reals: dict[Value, Value] = {}
        """What stands for a value as one real array. For a complex value, that has a last axis of two."""

    def visit(self, block: Block) -> None:
        values, block.values = block.values, []
        block.build(self._rewrite, block, values)

    def _rewrite(self, block: Block, values: list[Value]) -> None:
        block.parameters = [self._unpack(p) if p.dtype.kind == "c" else p for p in block.parameters]
        for value in values:
            for inner in value.blocks:
                self.visit(inner)
            if value.primitive in _CARRIERS or not any(x.dtype.kind == "c" for x in (value, *value.operands)):
                value.operands = tuple(map(self._pack, value.operands))
                if value.dtype.kind == "c":
                    self._unpack(value)
                else:
                    block.values.append(value)
            elif isinstance(found := self._split(value), Pair):
                self._pairs[value] = Pair(*(build.broadcast(part, value.shape) for part in found))
            else:
                self._reals[value] = found
        block.results = list(map(self._pack, block.results))

    def _pack(self, value: Value) -> Value:
        if value in self._reals or value not in self._pairs:
            return self._reals.get(value, value)
        return build.concatenate([build.reshape(part, (*value.shape, 1)) for part in self._pairs[value]], value.ndim)

    def _unpack(self, value: Value) -> Value:
        packed = self._reals[value] = _remake(value, value.operands, (*value.shape, 2))
        if value.primitive != "parameter":
            add(packed)
        parts = (slice_axis(packed, value.ndim, place, 1) for place in range(2))
        self._pairs[value] = Pair(*(build.reshape(part, value.shape) for part in parts))
        return packed

    def _split(self, value: Value) -> Pair | Value:
        operands: list[Any] = [self._pairs.get(x) or self._pack(x) for x in value.operands]
        match value.primitive:
            case "constant":
                return Pair(*(build.constant(part(value.params["value"]).copy()) for part in (np.real, np.imag)))
            case "complex":
                return Pair(*operands)
            case "real" | "imag":
                part: Value = getattr(operands[0], value.primitive)
                return part
            case "cast":
                dtype = real_dtype(value.dtype)
                parts = operands[0] if isinstance(operands[0], Pair) else (operands[0], fill((), 0, dtype))
                return Pair(*(build.cast(part, dtype) for part in parts))
            case "ufunc":
                return _UFUNCS[value.params["function"]](*operands)
            case "matmul" | "convolve":
                return _combine(lambda *factors: add(_remake(value, factors)), *operands)
        # All the other primitives only move elements or add them.
        choices = ([x[place] if isinstance(x, Pair) else x for x in operands] for place in range(2))
        return Pair(*(add(_remake(value, chosen)) for chosen in choices))

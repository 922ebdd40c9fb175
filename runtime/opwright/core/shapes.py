"""Shapes with unknown parts, on which plain Python arithmetic works.

A shape rule is written for known sizes. Given an `Unknown`, its arithmetic yields more unknowns, and
a branch on one raises `Undecided`, which the caller reads as "cannot tell yet". So one statement
serves eager calls at full speed, and graphs with whatever they know.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from opwright.core.dtypes import DType
from opwright.core.symbolic_sizes import SymbolicSize

Shape: TypeAlias = tuple[int | None, ...] | None
"""As users see it: `None` is an unknown dimension, or in place of the tuple an unknown rank."""


class Undecided(Exception):
    """The answer depends on something that is not known yet."""


class Unknown:
    """A size, shape or truth value that is not known yet. It is known to equal only itself."""

    __slots__ = ()
    __array_ufunc__ = None
    __hash__ = object.__hash__

    def _absorb(self, *_: object) -> Any:
        return Unknown()

    def _undecided(self, *_: object, **__: object) -> NoReturn:
        raise Undecided

    def __eq__(self, other: object) -> Any:
        return self is other or Unknown()

    def __ne__(self, other: object) -> Any:
        return self is not other and Unknown()

    def __repr__(self) -> str:
        return "None"

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __rpow__ = _absorb
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb
    __and__ = __rand__ = __or__ = __ror__ = __rshift__ = __neg__ = __abs__ = __ceil__ = __floor__ = _absorb
    __lt__ = __le__ = __gt__ = __ge__ = __getitem__ = _absorb
    __bool__ = __index__ = __float__ = __iter__ = __len__ = __contains__ = __array__ = _undecided


class PartialShape(tuple[Any, ...]):
    """A tuple with unknown items, which still compares unequal where the known ones differ."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, tuple):
            return NotImplemented
        if len(self) != len(other):
            return False
        answers = [mine == theirs for mine, theirs in zip(self, other, strict=True)]
        if not all(isinstance(answer, Unknown) or answer for answer in answers):
            return False
        return next((answer for answer in answers if isinstance(answer, Unknown)), True)

    def __ne__(self, other: object) -> Any:
        equal = self == other
        return equal if isinstance(equal, Unknown) else not equal

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return PartialShape(item) if isinstance(key, slice) else item

    def __add__(self, other: Any) -> Any:
        return PartialShape((*self, *other))

    def __radd__(self, other: Any) -> Any:
        return PartialShape((*other, *self))


class Holding(NamedTuple):
    """What a shape rule returns for a handle, to say what the handle holds."""

    dtype: DType
    shape: Any


def known_true(condition: Any) -> bool:
    """Whether `condition` certainly holds. A comparison with an `Unknown` is neither known true nor known false."""
    return condition is True


def known_false(condition: Any) -> bool:
    """Whether `condition` certainly fails."""
    return condition is False


def with_unknowns(shape: Shape) -> Any:
    """`shape` as rules take it: each `None` replaced by an `Unknown`."""
    if shape is None:
        return Unknown()
    return PartialShape(Unknown() if size is None else size for size in shape) if None in shape else shape


def with_nones(shape: Any) -> Shape:
    """The inverse of `with_unknowns`."""
    if shape is None or isinstance(shape, Unknown):
        return None
    return tuple(
        None if size is None or isinstance(size, Unknown) else size if type(size) is SymbolicSize else int(size)  # type: ignore[misc]
        for size in shape
    )


def is_known(shape: Shape) -> bool:
    return shape is not None and None not in shape


def compatible(first: Shape, second: Shape) -> bool:
    """Whether one array could have both shapes."""
    if first is None or second is None or first == second:
        return True
    return len(first) == len(second) and all(
        a == b or a is None or b is None for a, b in zip(first, second, strict=True)
    )


def common(first: Shape, second: Shape) -> Shape:
    """What is known of an array that may have either shape."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def value_of(static: Any) -> Any:
    """A static input as a Python number, or as nested tuples of them."""
    if static is None:
        return None
    if type(static) is list:
        return [value_of(item) for item in static]
    value = static.tolist()
    if type(value) is not list:
        return value
    return _nest_as_tuples(value) if value and type(value[0]) is list else tuple(value)


def _nest_as_tuples(items: list[Any]) -> tuple[Any, ...]:
    return tuple(map(_nest_as_tuples, items)) if items and type(items[0]) is list else tuple(items)


def flat(value: Any) -> tuple[Any, ...]:
    """The numbers in a number or in nested tuples: `axis` may be `1` or `(1,)`, say."""
    if isinstance(value, Unknown):
        raise Undecided
    if not isinstance(value, tuple):
        return (value,)
    return tuple([number for item in value for number in (flat(item) if isinstance(item, tuple) else (item,))])


def broadcast(*shapes: Any) -> Any:
    """The shape that these broadcast to."""
    return Unknown() if Unknown in map(type, shapes) else _broadcast_ranked(*map(tuple, shapes))


@functools.lru_cache(maxsize=1024)
def _broadcast_ranked(*shapes: tuple[Any, ...]) -> Any:
    result = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis}
        stretched = [size for size in sizes if isinstance(size, Unknown) or size != 1]
        known = [size for size in stretched if not isinstance(size, Unknown)]
        if any(size != known[0] for size in known[1:]):
            raise ValueError(f"shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(known[0] if known else Unknown() if len(stretched) > 1 else (*stretched, 1)[0])
    return PartialShape(result) if any(isinstance(size, Unknown) for size in result) else tuple(result)


def broadcasts(*shapes: Any) -> bool:
    """Whether these shapes can broadcast together."""
    try:
        broadcast(*shapes)
    except ValueError:
        return False
    return True


def merge(*shapes: Any) -> Any:
    """All that is known of a shape that equals each of these."""
    ranked = [shape for shape in shapes if not isinstance(shape, Unknown)]
    if not ranked:
        return Unknown()
    columns = zip(*ranked, strict=False)
    merged = PartialShape(
        next((size for size in sizes if not isinstance(size, Unknown)), sizes[0]) for sizes in columns
    )
    if any(known_false(merged == shape) for shape in ranked):
        raise ValueError(f"shapes {' and '.join(map(str, ranked))} differ")
    return merged


ceil, floor = math.ceil, math.floor


def product(sizes: Any) -> Any:
    return Unknown() if isinstance(sizes, Unknown) else math.prod(sizes)


def _propagate_unknowns(choose: Callable[..., Any]) -> Callable[..., Any]:
    def chosen(*arguments: Any, **options: Any) -> Any:
        try:
            return choose(*arguments, **options)
        except Undecided:
            return Unknown()

    return chosen


maximum = _propagate_unknowns(max)
minimum = _propagate_unknowns(min)

# Far above any machine's memory, and far below the point where NumPy's own size arithmetic overflows.
LARGEST_ARRAY_BYTES = 2**44
_SURELY_AVAILABLE_BYTES = 2**30


@functools.lru_cache(maxsize=1024)
def check_size(shape: tuple[int, ...], dtype: DType, is_view: bool = False) -> None:
    """Refuse a result that cannot exist, before a kernel allocates anything on the way to it."""
    if min(shape, default=0) < 0:
        raise ValueError(f"a shape cannot have negative sizes, got {shape}")
    count = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
    if count > LARGEST_ARRAY_BYTES or (count > _SURELY_AVAILABLE_BYTES and not is_view and not _is_available(count)):
        raise MemoryError(f"a {dtype} result of shape {shape} is too large to hold")


def _is_available(count: int) -> bool:
    """Whether the system would grant so many bytes. Asking costs nothing, as long as none is touched."""
    try:
        np.empty(count, np.uint8)
    except MemoryError:
        return False
    return True

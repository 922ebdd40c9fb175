"""Checking the attrs that callers give, and bringing each to one form."""

from __future__ import annotations

import numbers
import operator
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import among, as_dtype, name_of
from opwright.core.errors import in_context
from opwright.core.op import REQUIRED, Attr, Attrs, Op
from opwright.core.shapes import Shape
from opwright.core.signature import dtype_named
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.foreign_arrays import check_convertible


def _read_int(value: Any) -> int:
    if isinstance(value, (bool, np.bool_)):
        raise TypeError
    return operator.index(value)


def _read_float(value: Any) -> float:
    if type(value) is float:
        return value
    check_convertible(value)
    if isinstance(value, bool) or not isinstance(np.asarray(value)[()], (numbers.Real, np.floating)):
        raise TypeError
    return float(value)


def _read_bool(value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError
    return bool(value)


def _read_string(value: Any) -> str:
    if not isinstance(value, (str, bytes)):
        raise TypeError
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def _read_shape(value: Any) -> Shape:
    if value is None:
        return None
    sizes = [-1 if size is None else _read_int(size) for size in value]
    if min(sizes, default=0) < -1:
        raise ValueError(f"a size cannot be negative, got {sizes}")
    return tuple(None if size == -1 else size for size in sizes)


def _read_function(value: Any) -> Any:
    if not callable(value):
        raise TypeError
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "int": _read_int,
    "float": _read_float,
    "bool": _read_bool,
    "string": _read_string,
    "dtype": as_dtype,
    "shape": _read_shape,
    "tensor": lambda value: np.asarray(as_operand(value)),
    "function": _read_function,
}
PYTHON_TYPES: dict[str, type] = {"int": int, "float": float, "bool": bool, "string": str}


def check_attrs(op: Op, attrs: Attrs, inputs: tuple[Any, ...]) -> None:
    """Replace each value in `attrs` by its checked form: lists become tuples, dtypes `np.dtype`s, and so on."""
    for attr in op.parameters:
        keyword = attr.parameter or attr.name
        value = attrs[keyword]
        plain = type(value) is PYTHON_TYPES.get(attr.type) and attr.minimum is None
        if plain and (not attr.allowed or value in attr.allowed):
            continue
        if value is None and attr.type != "shape" and attr.default is not REQUIRED:
            if attr.default is None:
                continue
            value = dtype_named(op, attr.default, inputs, attrs) if attr.type == "dtype" else attr.default
        try:
            attrs[keyword] = check_attr(attr, value)
        except (TypeError, ValueError) as error:
            raise in_context(error, f"`{keyword}`") from None


def check_attr(attr: Attr, value: Any) -> Any:
    is_list = attr.type.startswith("list[")
    item_type = attr.type[5:-1] if is_list else attr.type
    try:
        if is_list and isinstance(value, (str, bytes)):
            raise TypeError
        items = tuple(map(_READERS[item_type], value if is_list else (value,)))
    except TypeError:
        raise TypeError(f"expected {attr.type}, got {reprlib.repr(value)}") from None
    for item in items if attr.allowed else ():
        if item_type == "dtype" and not among(item, attr.allowed):
            raise TypeError(f"got {name_of(item)}; it accepts {', '.join(attr.allowed)}")
        if item_type != "dtype" and item not in attr.allowed:
            raise ValueError(f"got {item!r}; it accepts {', '.join(map(repr, attr.allowed))}")
    if attr.minimum is not None and not (len(items) if is_list else items[0]) >= attr.minimum:
        raise ValueError(f"needs at least {attr.minimum}{' items' if is_list else ''}, got {reprlib.repr(value)}")
    return items if is_list else items[0]


def with_defaults(op: Op, attrs: Attrs) -> Attrs:
    """`attrs`, in declared order, with the default of each that is left out."""
    return {attr.keyword: attrs.get(attr.keyword, attr.default) for attr in op.parameters}

"""Turning what callers pass as inputs into arrays. Only an op with the trait `promotes` changes their dtypes."""

from __future__ import annotations

import functools
import reprlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

from opwright.core import dtype_names
from opwright.core.dtypes import RESOURCE, STRING, Array, DType, among, as_dtype, kind_of, limits, name_of
from opwright.core.errors import TracerError, in_context
from opwright.core.op import Argument, Attr, Inputs, Op
from opwright.core.signature import DERIVED_DTYPES, check_dtype, held_dtype
from opwright.core.tracers import Handle, MutableTracer, Readable, TracedNumber, Tracer, resolve_escaped_tracer
from opwright.dispatch.foreign_arrays import check_convertible
from opwright.dispatch.promotion import choose_promoted_dtype
from opwright.system.float_warnings import silent_context

PLAIN = frozenset({np.ndarray, *(np.dtype(code).type for code in "?bhilqBHILQefdFD")})
"""The types that kernels take as they are."""

NUMBERS = frozenset({int, float})
_LITERALS = frozenset({bool, int, float, complex, str, bytes, list, tuple, range})
_NUMBER_DTYPES: dict[type, DType] = {kind: np.dtype(kind) for kind in (bool, int, float, complex)}
# A Python value of each kind may become these kinds, in order of preference.
_MAY_BECOME = {
    "bool": ("bool",),
    "integer": ("integer", "floating", "complex"),
    "floating": ("floating", "complex"),
    "complex": ("complex",),
    "string": ("string",),
}
_WIDEST_FIRST = ("int64", "int32", "int16", "int8", "float64", "float32", "complex128")
_SURELY_FITTING = {"e": 65504} | dict.fromkeys("fdFD", 2**53)
"""By the code of a float dtype, a magnitude up to which Python numbers are converted with one rounding."""

_Slot: TypeAlias = tuple[Argument, list[Any], int]
"""An input, and the list and the index at which one of its values is held."""


def convert_inputs(op: Op, inputs: Inputs) -> Inputs:
    """Make every input an array, a handle or a tracer. Python values take the dtype that the other inputs fix."""
    converted = list(inputs)
    fixed: dict[str, DType] = {}
    literals: list[_Slot] = []
    arrays: list[_Slot] = []
    argument = None
    try:
        for position, argument in enumerate(op.inputs):
            values, places = converted, (position,)
            if converted[position] is None and argument.optional:
                continue
            if argument.length:
                values = converted[position] = _as_list(converted[position])
                places = range(len(values))  # type: ignore[assignment]
            for place in places:
                if is_literal(values[place]):
                    literals.append((argument, values, place))
                else:
                    values[place] = value = as_operand(values[place], argument.type == "resource")
                    fixed.setdefault(argument.type, value.dtype)
                    arrays.append((argument, values, place))
        for argument in _list_promoted_inputs(op) if op.promotes else ():
            if (promoted := _promote(op, argument.type, arrays, literals)) is not None:
                fixed[argument.type] = promoted
    except (TypeError, ValueError, OverflowError) as error:
        assert argument is not None
        raise in_context(error, f"`{argument.keyword}`") from None
    # Otherwise a Python number would take an array's wrong dtype, and then be blamed for it.
    for argument, values, place in arrays if literals else ():
        check_dtype(argument, get_allowed_dtypes(op, argument.type), values[place].dtype)
    try:
        if len(literals) > 1:  # a dtype that follows from another waits for it
            literals.sort(key=lambda literal: _followed_dtype(op, literal[0].type) is not None)
        for argument, values, place in literals:
            if argument.length == argument.type:  # each item of such a list has a dtype of its own
                dtype = _nearest_dtype(op, argument.type, natural_dtype(values[place]))
            elif argument.type in dtype_names.NAMES:
                dtype = as_dtype(argument.type)
            elif argument.type in fixed:
                dtype = fixed[argument.type]
            elif (held := held_dtype(op, _find_attr(op, argument.type).default, converted)) is not None:
                dtype = fixed[argument.type] = held
            else:
                peers = [holder[at] for other, holder, at in literals if other.type == argument.type]
                dtype = fixed[argument.type] = _choose_dtype(op, argument.type, natural_dtype(*peers), fixed)
            values[place] = from_literal(values[place], dtype)
    except (TypeError, ValueError, OverflowError) as error:
        assert argument is not None
        raise in_context(error, f"`{argument.keyword}`") from None
    return tuple(converted)


def _list_promoted_inputs(op: Op) -> list[Argument]:
    """The first input of each dtype attr."""
    attrs = {attr.name for attr in op.attrs if attr.type == "dtype"}
    return list({a.type: a for a in reversed(op.inputs) if a.type in attrs}.values())


def _promote(op: Op, attr_name: str, arrays: list[_Slot], literals: list[_Slot]) -> DType | None:
    """Convert the arrays of one dtype attr in place, and return their new dtype; `None` if there are no arrays."""
    slots = [(values, place) for argument, values, place in arrays if argument.type == attr_name]
    if not slots:
        return None
    dtypes = [values[place].dtype for values, place in slots]
    numbers: list[DType] = []
    for literal in (values[place] for argument, values, place in literals if argument.type == attr_name):
        if (natural := _natural_dtype(literal)) is not None:
            (dtypes if type(literal) in (list, tuple, range) else numbers).append(natural)
    dtype = choose_promoted_dtype(get_allowed_dtypes(op, attr_name), tuple(dtypes), tuple(numbers))
    for values, place in slots:
        if values[place].dtype != dtype:
            values[place] = values[place].astype(dtype)
    return dtype


def get_allowed_dtypes(op: Op, declared_type: str) -> tuple[str, ...]:
    return next((attr.allowed for attr in op.attrs if attr.name == declared_type), (declared_type,))


def _find_attr(op: Op, name: str) -> Attr:
    return next(attr for attr in op.attrs if attr.name == name)


def _followed_dtype(op: Op, attr_name: str) -> tuple[str, str] | None:
    """For a dtype attr whose default is `real(T)`, `complex(T)` or `T`: the function, which may be empty, and `T`."""
    defaults = {attr.name: attr.default for attr in op.attrs}
    function, _, source = str(defaults.get(attr_name)).rstrip(")").rpartition("(")
    return (function, source) if source in defaults else None


def _choose_dtype(op: Op, attr_name: str, natural: DType | None, fixed: dict[str, DType]) -> DType:
    """The dtype of Python values that no array shares an attr with: the attr's default, if it follows from another."""
    function, source = _followed_dtype(op, attr_name) or ("", "")
    if source in fixed:
        dtype = DERIVED_DTYPES[function](fixed[source]) if function else fixed[source]
        allowed = _find_attr(op, attr_name).allowed
        keeps_kind = natural is None or kind_of(dtype) in _MAY_BECOME.get(kind_of(natural), ())
        if keeps_kind and (not allowed or among(dtype, allowed)):
            return dtype
    return _nearest_dtype(op, attr_name, natural)


def is_literal(value: Any) -> bool:
    """Whether `value` has no dtype of its own, and so takes that of what it meets."""
    return type(value) in _LITERALS or isinstance(value, TracedNumber)


def convert_number(number: float, array: Any) -> Any:
    """`number` in the dtype of `array`; `None` unless that is an array of floats, in which the number surely fits."""
    if not (type(array) in PLAIN or isinstance(array, Tracer)) or not _surely_fits(number, dtype := array.dtype):
        return None
    # NumPy combines two arrays more quickly than an array and a scalar.
    return np.asarray(number, dtype) if type(array) is ndarray else dtype.type(number)


def _surely_fits(number: Any, dtype: DType) -> bool:
    return bool(abs(number) <= _SURELY_FITTING.get(dtype.char, -1))


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, (list, tuple)):
        raise TypeError(f"expected a list of arrays, got {type(value).__name__}")
    return list(value)


def as_operand(value: Any, wants_handle: bool = False) -> Any:
    """`value` as an array, a handle or a live tracer, in the dtype that it has of itself."""
    if type(value) in PLAIN and value.dtype.kind in "biufc" and value.dtype.isnative:
        return value
    if isinstance(value, MutableTracer):
        return as_operand(value.read(), wants_handle)
    if isinstance(value, Tracer):
        return value if value.owner.active else as_operand(resolve_escaped_tracer(value), wants_handle)
    if isinstance(value, Handle):
        return value
    if isinstance(value, Readable):
        return value.as_operand(wants_handle)
    if type(value) in _LITERALS:
        return from_literal(value, natural_dtype(value) or np.dtype(np.float64))
    check_convertible(value)
    array = np.asarray(value)
    dtype = as_dtype(array.dtype)
    return (
        _convert_to_strings(array if array.ndim or isinstance(value, np.ndarray) else value)
        if dtype == STRING
        else array.astype(dtype, copy=False)
    )


def as_traceable(value: Any) -> Any:
    """`as_operand`, for a value that NumPy's operators will be used on under a transform."""
    if isinstance(value, np.matrix):
        raise TracerError("tracing would change what `*` and indexing mean for an np.matrix; pass np.asarray(matrix)")
    return as_operand(value)


def natural_dtype(*literals: Any) -> DType | None:
    """The dtype that `np.asarray` gives these Python values together; `None` if they hold nothing."""
    found = [dtype for literal in literals if (dtype := _natural_dtype(literal)) is not None]
    return found[0] if len(found) == 1 else np.result_type(*found) if found else None


def _natural_dtype(literal: Any) -> DType | None:
    if type(literal) in _NUMBER_DTYPES:
        return _NUMBER_DTYPES[type(literal)]
    if isinstance(literal, TracedNumber):
        return literal.dtype
    check_convertible(literal)
    try:
        array = np.asarray(literal)
    except TracerError:
        return _dtype_of_traced(list(_iterate_leaves(literal)))
    if array.dtype == object and all(isinstance(item, (int, float)) for item in array.flat):  # beyond 64 bits
        return natural_dtype(*array.flat)
    return as_dtype(array.dtype) if array.size else None


def _dtype_of_traced(leaves: list[Any]) -> DType:
    """The dtype of a list that holds tracers. Its Python numbers take the arrays' dtype, if their kind allows."""
    arrays = [
        leaf.dtype if hasattr(leaf, "dtype") else as_operand(leaf).dtype for leaf in leaves if not is_literal(leaf)
    ]
    numbers = natural_dtype(*filter(is_literal, leaves))
    if numbers is not None and not (arrays and kind_of(np.result_type(*arrays)) in _MAY_BECOME[kind_of(numbers)]):
        arrays.append(numbers)
    return np.result_type(*arrays)


def _iterate_leaves(literal: Any) -> Iterator[Any]:
    if isinstance(literal, (list, tuple)):
        for item in literal:
            yield from _iterate_leaves(item)
    else:
        yield literal


@functools.lru_cache(maxsize=4096)
def _nearest_dtype(op: Op, attr_name: str, natural: DType | None) -> DType:
    """The dtype that the attr allows which is closest to `natural`, the one that NumPy would give a literal."""
    attr = _find_attr(op, attr_name)
    if natural is None:
        has_default = isinstance(attr.default, str) and attr.default in dtype_names.NAMES
        natural = as_dtype(attr.default) if has_default else np.dtype(np.float64)
        kinds = (*_MAY_BECOME["floating"], "integer", "bool", "string")
    else:
        kinds = _MAY_BECOME.get(kind_of(natural), ())
    if not attr.allowed or among(natural, attr.allowed):
        return natural
    allowed = dtype_names.expand(attr.allowed)
    for kind in kinds:
        for name in (*(name for name in _WIDEST_FIRST if name in allowed), *reversed(allowed)):
            if kind_of(as_dtype(name)) == kind:
                return as_dtype(name)
    return natural


def from_literal(literal: Any, dtype: DType) -> Any:
    """A Python number, string or nested list as `dtype`, unless that would change its kind or overflow."""
    if type(literal) in NUMBERS and _surely_fits(literal, dtype):
        return dtype.type(literal)
    natural = _natural_dtype(literal)
    if natural is not None and kind_of(dtype) not in _MAY_BECOME.get(kind_of(natural), ()):
        wanted = "a variable's handle" if dtype == RESOURCE else name_of(dtype)
        raise TypeError(f"{reprlib.repr(literal)} is {kind_of(natural)}, and cannot become {wanted}")
    if isinstance(literal, TracedNumber):
        return literal.as_dtype(dtype)
    try:
        return _convert_to_strings(literal) if dtype == STRING else _convert_to_numbers(literal, dtype)
    except TracerError:
        operands = (as_operand(leaf) for leaf in _iterate_leaves(literal) if isinstance(leaf, (Tracer, Readable)))
        return next(value for value in operands if isinstance(value, Tracer)).stack(literal, dtype)


def _convert_to_numbers(literal: Any, dtype: DType) -> Array:
    exact = np.asarray(literal)
    if exact.dtype == dtype:
        return exact
    if kind_of(dtype) == "integer":
        fits = not exact.size or (int(limits(dtype).min) <= exact.min() and exact.max() <= int(limits(dtype).max))
        array = exact.astype(dtype) if fits else exact
    else:
        exact = exact.astype(np.float64) if exact.dtype == object else exact
        array = silent_context().run(exact.astype, dtype)
        fits = np.array_equal(np.isfinite(array), np.isfinite(exact))
    if not fits:
        raise OverflowError(f"{reprlib.repr(literal)} does not fit in {name_of(dtype)}")
    return array


def are_strings(*arrays: Array) -> bool:
    """Whether these hold `bytes` and nothing else."""
    for array in arrays:
        if array.dtype.kind != "O":
            return False
        for item in array.ravel().tolist():
            if type(item) is not bytes:
                return False
    return True


def _convert_to_strings(value: Any) -> Array:
    items = np.array(value, dtype=object)
    if are_strings(items):
        return items
    for index, item in np.ndenumerate(items):
        if not isinstance(item, (str, bytes)):
            raise TypeError(f"expected an array, numbers or strings, got {type(item).__name__}")
        items[index] = item.encode() if isinstance(item, str) else bytes(item)
    return items

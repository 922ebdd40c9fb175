"""Whether two results agree, and if not, where."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, as_dtype, limits, name_of
from opwright.core.inference import Spec
from opwright.testing.calls import is_array, is_continuous
from opwright.testing.handles import unpack_handles
from opwright.testing.reports import Mismatch

_LEAST_DIGITS_OF_A_ROUNDED_RESULT = 4


def precision_of(values: Iterable[Any]) -> float:
    """Return the machine epsilon of the least precise of these values, or zero if all are exact."""
    return max((float(limits(value.dtype).eps) for value in values if is_continuous(value)), default=0.0)


def are_finite(values: Iterable[Any]) -> bool:
    return all(np.isfinite(value).all() for value in values if is_continuous(value))


def require_same(found: Sequence[Any], expected: Sequence[Any], names: tuple[str, str], inputs: Sequence[Any]) -> None:
    """Raise `Mismatch` unless two computations, called `names`, agree up to rounding. Handles compare by contents."""
    found, expected = unpack_handles(found), unpack_handles(expected)
    if len(found) != len(expected):
        raise Mismatch(f"{names[0]} gives {len(found)} outputs, but {names[1]} gives {len(expected)}")
    tolerance = precision_of([*inputs, *expected]) ** 0.5
    for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        what = f"output {index}" if len(found) > 1 else "the result"
        _require_type(Spec(ours.dtype, ours.shape), Spec(theirs.dtype, theirs.shape), what, names)
        if is_array(theirs):
            allowed = None
            if is_continuous(theirs):
                sizes = np.abs(_widen(theirs))
                allowed = tolerance * sizes.max(initial=1, where=np.isfinite(sizes))
            _require_elements(np.asarray(ours), np.asarray(theirs), allowed, what, names)


def require_literal(found: Any, literal: Any, what: str) -> None:
    """Raise `Mismatch` unless a result has an example's values and shape, and its dtype if the example gives one."""
    names = ("the op", "the example")
    expected = np.asarray(literal)
    if expected.dtype.kind in "SU" or (expected.dtype == STRING and found.dtype == STRING):
        expected = np.asarray(np.frompyfunc(_encode, 1, 1)(np.array(literal, object)), object)
    dtype = as_dtype(expected.dtype) if is_array(literal) or (expected.size and expected.dtype == STRING) else None
    shape = expected.shape
    if not expected.size and found.shape[: len(shape)] == shape:  # nested lists cannot show the sizes after a zero
        shape = found.shape
    _require_type(Spec(found.dtype, found.shape), Spec(found.dtype if dtype is None else dtype, shape), what, names)
    if not expected.size:
        return
    if found.dtype.kind in "iu" and not is_array(literal):
        expected = np.array(literal, object)  # NumPy makes floats of a list that holds both -1 and 2**63
    allowed = None
    if is_continuous(found):
        wide, relative = _widen(expected), max(1e-5, 2 * precision_of([found]))
        rounding = np.vectorize(_rounding_error, otypes=[float])
        allowed = (
            np.where(wide == 0, relative / 10, relative * np.abs(wide)) + rounding(wide.real) + rounding(wide.imag)
        )
    _require_elements(np.asarray(found), expected, allowed, what, names)


def _encode(text: Any) -> Any:
    return text.encode() if isinstance(text, str) else text


def _rounding_error(number: float) -> float:
    """Return half a unit in the last digit of a number that has so many digits that it must have been rounded."""
    digits, _, exponent = np.format_float_scientific(abs(number), trim="-").replace(".", "").partition("e")
    last_place = int(exponent or 0) - len(digits) + 1
    return 0.5 * 10.0**last_place if len(digits) >= _LEAST_DIGITS_OF_A_ROUNDED_RESULT and last_place < 0 else 0.0


def _widen(value: Any) -> Array:
    return np.asarray(value).astype(np.complex128)


def _require_type(found: Spec, expected: Spec, what: str, names: tuple[str, str]) -> None:
    if found != expected:
        raise Mismatch(f"{what} is {found} by {names[0]}, but {expected} by {names[1]}")


def _require_elements(found: Array, expected: Array, allowed: Any, what: str, names: tuple[str, str]) -> None:
    if allowed is None:
        agrees = np.asarray(found.astype(object) == expected.astype(object))
    else:
        ours, theirs = _widen(found), _widen(expected)
        is_close = np.isfinite(theirs) & (np.abs(ours - theirs) <= allowed)
        agrees = is_close | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    if not agrees.all():
        at = tuple(map(int, np.unravel_index(agrees.argmin(), agrees.shape)))
        raise Mismatch(
            f"{what}{f' at {list(at)}' * bool(at)} is {found.item(at)!r} by {names[0]}, "
            f"but {expected.item(at)!r} by {names[1]} ({name_of(found.dtype)})"
        )

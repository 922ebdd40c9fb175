"""Numbers as text, and back."""

from __future__ import annotations

import contextlib
import decimal
import math
import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from opwright.core.dtypes import STRING, Array, DType, kind_of, limits, name_of
from opwright.core.shapes import check_size
from opwright.kernels.string.text import map_elements

_HEXADECIMAL = re.compile(rb"\s*([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)(?:p([+-]?\d+))?\s*", re.IGNORECASE)
_NAN_WITH_PAYLOAD = re.compile(rb"(\s*[+-]?nan)\(\w*\)\s*", re.IGNORECASE)
_LEADING_ZEROS = re.compile(rb"^(\s*[+-]?)0+(?=\d)")


def format_numbers(values: Array, precision: int, style: str, width: int, flag: str) -> Array:
    """Write each value as C's `printf` does. `style` is the conversion letter for floats."""
    check_size((values.size, max(width, precision, 0)), np.dtype(np.uint8))
    kind = kind_of(values.dtype)
    if kind == "bool":
        return map_elements(lambda value: b"true" if value else b"false", values)
    conversion = {"integer": "d", "string": "s"}.get(kind, style)
    if values.dtype.kind == "u" and flag in " +":  # C gives an unsigned number no sign
        flag = ""
    padding = str(width) if width > 0 else ""
    form = f"%{flag}{padding}{f'.{precision}' if precision >= 0 else ''}{conversion}".encode()
    if kind == "string":
        return map_elements(form.__mod__, values)
    if kind == "integer" or (kind == "floating" and np.isfinite(values).all()):
        # One long format is three times as quick as many short ones.
        lines = ((form + b"\n") * values.size % tuple(values.ravel().tolist())).splitlines()
        return np.fromiter(lines, STRING, len(lines)).reshape(values.shape)
    word_form = f"%{'-' * (flag == '-')}{padding}s".encode()

    def write_float(value: float) -> bytes:
        if math.isfinite(value):
            return form % value
        # Unlike Python, C pads these words with spaces only, and shows the sign of a NaN.
        sign = "-" if math.copysign(1, value) < 0 else flag if flag in " +" else ""
        return word_form % f"{sign}{abs(value)}".encode()

    if kind == "complex":
        return map_elements(lambda value: b"(%s,%s)" % (write_float(value.real), write_float(value.imag)), values)
    return map_elements(write_float, values)


def _read_number(text: bytes, dtype: DType) -> int | float:
    try:
        return _read_float(text, dtype) if dtype.kind == "f" else _read_integer(text, dtype)
    except ValueError:
        raise ValueError(f"{text[:50]!r} is not a number of dtype {name_of(dtype)}") from None


def _read_integer(text: bytes, dtype: DType) -> int:
    value = int(_LEADING_ZEROS.sub(rb"\1", text))  # Python limits the number of digits, and counts zeros among them
    if b"_" in text or (dtype.kind == "u" and b"-" in text) or not limits(dtype).min <= value <= limits(dtype).max:
        raise ValueError(text)
    return value


def _read_float(text: bytes, dtype: DType) -> float:
    """Read what C's `strtod` reads, which includes hexadecimal numbers and `nan(...)`."""
    try:
        value = float(text)
        if b"_" in text:
            raise ValueError(text)
    except ValueError:
        if found := _NAN_WITH_PAYLOAD.fullmatch(text):
            return float(found[1])
        if not _HEXADECIMAL.fullmatch(text):
            raise
        try:
            value = float.fromhex(text.decode())
        except OverflowError:
            return -math.inf if text.lstrip().startswith(b"-") else math.inf
    if dtype.itemsize == 4 and _is_float32_tie(value) and (exact := _read_exactly(text)) != value:
        # Rounding to float64 made a tie of a number that is nearer to one float32 than to the other.
        return math.nextafter(value, math.inf if exact > value else -math.inf)
    return value


def _is_float32_tie(value: float) -> bool:
    """Whether `value` is halfway between two neighbouring float32 numbers, which are 2**-149 apart at the least."""
    spacing_exponent = max(math.frexp(value)[1] - 24, -149)
    return math.ldexp(value, -spacing_exponent) % 1 == 0.5


def _read_exactly(text: bytes) -> Fraction:
    if found := _HEXADECIMAL.fullmatch(text):
        sign, whole, part, exponent = found.groups(b"0")
        return int(sign + whole + part, 16) * Fraction(2) ** (int(exponent) - 4 * len(part))
    return Fraction(decimal.Decimal(text.decode().strip()))


def parse_numbers(texts: Sequence[bytes], dtype: DType) -> Array:
    # Python's own conversions take a fraction of the time. They differ from C's in taking underscores, in refusing
    # hexadecimal, and where a float64 lies halfway between two float32 numbers.
    with contextlib.suppress(ValueError, OverflowError):
        if dtype.kind != "u" and b"_" not in b"".join(texts):
            if dtype.kind == "i":
                return np.fromiter(map(int, texts), dtype, len(texts))
            values = np.fromiter(map(float, texts), np.float64, len(texts))
            if dtype == np.float64 or not _may_round_twice(values):
                return values.astype(dtype, copy=False)
    return np.fromiter((_read_number(text, dtype) for text in texts), dtype, len(texts))


def _may_round_twice(values: Array) -> bool:
    is_halfway = values.view(np.uint64) & (2**29 - 1) == 2**28
    is_subnormal = (values != 0) & (np.abs(values) < np.finfo(np.float32).tiny)
    return bool((is_halfway | is_subnormal).any())

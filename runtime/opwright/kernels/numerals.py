"""Numbers as text, and back."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array, DType, kind_of, limits, name_of
from opwright.core.shapes import check_size
from opwright.kernels.strings import mapped


def written(values: Array, precision: int, style: str, width: int, flag: str) -> Array:
    check_size((values.size, max(width, precision, 0)), np.dtype(np.uint8))
    kind = kind_of(values.dtype)
    if kind == "bool":
        return mapped(lambda value: b"true" if value else b"false", values)
    conversion = {"integer": "d", "string": "s"}.get(kind, style)
    form = f"%{flag}{width if width > 0 else ''}{f'.{precision}' if precision >= 0 else ''}{conversion}".encode()
    if kind == "complex":
        return mapped(lambda value: b"(%s,%s)" % (form % value.real, form % value.imag), values)
    return mapped(form.__mod__, values)


def number(text: bytes, dtype: DType) -> int | float:
    try:
        value = float(text) if dtype.kind == "f" else int(text)
        if b"_" not in text and (dtype.kind == "f" or limits(dtype).min <= value <= limits(dtype).max):
            return value
    except ValueError:
        pass
    raise ValueError(f"{text[:50]!r} is not a number of dtype {name_of(dtype)}")


def read(texts: Array, dtype: DType) -> Array:
    return mapped(lambda text: number(text, dtype), texts, dtype)

"""Showing arrays while a graph runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, kind_of
from opwright.kernels.control_flow.effects import summarize_arrays


def write_text(text: bytes, end: str, stream: str) -> None:
    print(text.decode(errors="replace"), end=end, file=sys.stdout if stream == "stdout" else sys.stderr)


def print_and_return(value: Array, data: Sequence[Array], message: str, most: int) -> Array:
    print(message + summarize_arrays(data, most), file=sys.stderr)
    return value


def _format_array(array: Any, edge: int, depth: int = 0) -> str:
    """Format an array as TensorFlow does, with `edge` elements at each end of a long axis."""
    if array.ndim:
        is_cut = 0 <= 2 * edge < len(array)
        places = [*range(edge), None, *range(len(array) - edge, len(array))] if is_cut else range(len(array))
        rows = ("..." if place is None else _format_array(array[place, ...], edge, depth + 1) for place in places)
        gap: str = "\n" * (array.ndim - 1) + " " * (depth + 1 if array.ndim > 1 else 1)
        return f"[{gap.join(rows)}]"
    kind = kind_of(array.dtype)
    if kind == "string":
        return f'"{array.item().decode(errors="replace")}"'
    if kind == "floating":
        return _format_float(array.astype(np.promote_types(array.dtype, np.float32))[()])
    return str(int(array)) if kind == "bool" else str(array)


def _format_float(number: Any) -> str:
    """Write the digits that the dtype always keeps if they identify `number`, and otherwise enough for any number."""
    usual, enough = (6, 9) if number.dtype == np.float32 else (15, 17)
    text = f"{float(number):.{usual}g}"
    return text if number.dtype.type(text) == number else f"{float(number):.{enough}g}"


def fill_template(arrays: Sequence[Array], template: str, placeholder: str, edge: int) -> bytes:
    first, *texts = template.split(placeholder)
    if len(texts) != len(arrays):
        raise ValueError(f"the template has {len(texts)} placeholders for {len(arrays)} arrays")
    text = first + "".join(_format_array(array, edge) + text for array, text in zip(arrays, texts, strict=True))
    return text.encode(errors="surrogateescape")

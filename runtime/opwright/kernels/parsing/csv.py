"""Records of delimited text, as RFC 4180 has them."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.kernels.string import numerals
from opwright.kernels.string.text import as_bytes


def decode_csv(
    records: Array,
    defaults: list[Array],
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: tuple[int, ...],
) -> list[Array]:
    delimiter, missing = as_bytes(field_delim), as_bytes(na_value)
    if len(delimiter) != 1 or delimiter in b"\r\n" or (use_quote_delim and delimiter == b'"'):
        raise ValueError(f"field_delim must be a single byte other than a quote or a line break, got {field_delim!r}")
    needed = select_cols[-1] + 1 if select_cols else len(defaults)
    lines = records.ravel().tolist()
    columns = _split_table(lines, delimiter, use_quote_delim)
    if columns is None or len(columns) < needed or (len(columns) > needed and not select_cols):
        rows = _split_records(lines, delimiter, use_quote_delim, needed if select_cols else None)
        for number, row in enumerate(rows):
            if len(row) != needed:
                raise ValueError(f"record {number} has {len(row)} fields, but {needed} are expected")
        columns = list(zip(*rows, strict=True))
    return [
        _read_column(columns[place] if lines else (), default, missing, place).reshape(records.shape)
        for place, default in zip(select_cols or range(needed), defaults, strict=True)
    ]


def _split_table(records: list[bytes], delimiter: bytes, has_quotes: bool) -> list[Sequence[bytes]] | None:
    """Split all records at once into columns, which takes a third of the time of `_split_records`.

    Returns `None` unless the records are well formed, have no line breaks, and all have the same number of fields.
    """
    text = b"\n".join([*records, b""])
    characters = np.frombuffer(bytearray(text), np.uint8)
    ends_record = characters == ord("\n")
    if not records or not all(records) or b"\r" in text or np.count_nonzero(ends_record) > len(records):
        return None
    ends_field = ends_record | (characters == delimiter[0])
    is_kept: Any = slice(None)
    if has_quotes and b'"' in text:
        is_kept = characters != ord('"')
        (quotes,), (ends,) = (~is_kept).nonzero(), ends_field.nonzero()
        ends_field[ends[quotes.searchsorted(ends) % 2 == 1]] = False
        opening, closing = quotes[::2], quotes[1::2]
        is_edge = ends_field | ~is_kept
        if (ends_record & ~ends_field).any() or not (is_edge[opening - 1].all() and is_edge[closing + 1].all()):
            return None
        is_kept[opening[~is_kept[opening - 1]]] = True  # A quote that follows a closing one is a doubled quote.
    (ends,) = ends_field.nonzero()
    count = len(ends) // len(records)
    if len(ends) % len(records) or not ends_record[ends[count - 1 :: count]].all():
        return None
    characters[ends] = ord("\n")
    fields = characters[is_kept].tobytes().split(b"\n")
    return [fields[place:-1:count] for place in range(count)]


def _split_records(records: list[bytes], delimiter: bytes, has_quotes: bool, limit: int | None) -> list[list[bytes]]:
    pattern = _compile_field(delimiter, has_quotes)
    rows = []
    for number, record in enumerate(records):
        row = []
        for quoted, plain, rest in pattern.findall(record)[:limit]:
            if rest:
                raise ValueError(
                    f"record {number} is malformed at {rest[:30]!r}: a field that has quotes or line breaks "
                    "must be quoted whole, with its own quotes doubled"
                )
            row.append(plain or quoted.replace(b'""', b'"'))
        rows.append(row)
    return rows


@functools.cache
def _compile_field(delimiter: bytes, has_quotes: bool) -> re.Pattern[bytes]:
    """Matches a quoted field, a plain one, or else all the rest. Line breaks before a field are skipped."""
    comma = re.escape(delimiter)
    quoted, plain = (rb'"((?:[^"]++|"")*+)"', rb'[^%b"\r\n]') if has_quotes else (rb"(?!)()", rb"[^%b\r\n]")
    field = rb"(?:\A(?!\Z)|%b)[\r\n]*+(?:%b|(%b*+))(?=%b|\Z)" % (comma, quoted, plain % comma, comma)
    return re.compile(field + rb"|(.+)", re.DOTALL)


def _read_column(fields: Sequence[bytes], default: Array, missing: bytes, place: int) -> Array:
    if all(fields) and not (missing and missing in fields):
        return _convert_fields(fields, default.dtype, place)
    is_given = [bool(field) and field != missing for field in fields]
    if not default.size:
        raise ValueError(f"record {is_given.index(False)} lacks field {place}, which has no default")
    column = np.full(len(fields), default.reshape(()), default.dtype)
    column[is_given] = _convert_fields([field for field in fields if field and field != missing], default.dtype, place)
    return column


def _convert_fields(fields: Sequence[bytes], dtype: DType, place: int) -> Array:
    if dtype == STRING:
        return np.fromiter(fields, STRING, len(fields))
    try:
        return numerals.parse_numbers(fields, dtype)
    except ValueError as error:
        raise ValueError(f"in field {place}, {error}") from None

"""Filling a lookup table from a text file."""

from __future__ import annotations

import codecs
import os
from pathlib import Path

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.core.tracers import Handle
from opwright.kernels.lookup.tables import as_table
from opwright.kernels.string import numerals

_WHOLE_LINE, _LINE_NUMBER = -2, -1


def fill_from_file(
    handle: Handle, filename: bytes, indices: tuple[int, int], count: int, delimiter: str, offset: int
) -> None:
    """Fill a table from the first `count` lines. `indices` are the columns of the keys and of the values."""
    table = as_table(handle)
    path = Path(os.fsdecode(filename))
    # A carriage return ends a line only together with the line feed, or the end of the file, that follows it.
    lines = [line.removesuffix(b"\r") for line in path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")]
    while lines and not lines[-1]:
        lines.pop()
    lines = lines[: None if count < 0 else count]
    if len(lines) < count:
        raise ValueError(f"{path} has {len(lines)} lines, but `vocab_size` is {count}")
    if not all(lines):
        raise ValueError(f"line {lines.index(b'') + 1} of {path} is empty")

    def read_column(index: int, dtype: DType) -> Array:
        if index == _LINE_NUMBER:
            texts = [b"%d" % number for number in range(offset, offset + len(lines))]
        elif index == _WHOLE_LINE:
            texts = lines
        else:
            rows = [line.split(delimiter.encode()) for line in lines]
            if short := [number for number, row in enumerate(rows, 1) if len(row) <= index]:
                raise ValueError(f"line {short[0]} of {path} has no column {index}")
            texts = [row[index] for row in rows]
        if dtype == STRING:
            return np.array(texts, STRING)
        numbers = numerals.parse_numbers(texts, dtype)
        # TensorFlow shifts the numbers that it reads as int32, and those of no other dtype.
        return numbers + np.array(offset).astype(dtype) if dtype == np.int32 and index != _LINE_NUMBER else numbers

    table.fill(read_column(indices[0], table.key_dtype), read_column(indices[1], table.value_dtype))

"""Filling a lookup table from a text file."""

from __future__ import annotations

import codecs
import os
from pathlib import Path

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.kernels import numerals
from opwright.kernels.tables import Table

_WHOLE_LINE, _LINE_NUMBER = -2, -1


def fill(table: Table, filename: bytes, indices: tuple[int, int], count: int, delimiter: str, offset: int) -> None:
    path = Path(os.fsdecode(filename))
    text = path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r", b"").rstrip(b"\n")
    lines = text.split(b"\n")[: None if count < 0 else count] if text else []
    if len(lines) < count:
        raise ValueError(f"{path} has {len(lines)} lines, but `vocab_size` is {count}")
    if not all(lines):
        raise ValueError(f"line {lines.index(b'') + 1} of {path} is empty")

    def column(index: int, dtype: DType) -> Array:
        if index == _LINE_NUMBER:
            texts = [b"%d" % number for number in range(offset, offset + len(lines))]
        elif index == _WHOLE_LINE:
            texts = lines
        else:
            rows = [line.split(delimiter.encode()) for line in lines]
            if short := [number for number, row in enumerate(rows, 1) if len(row) <= index]:
                raise ValueError(f"line {short[0]} of {path} has no column {index}")
            texts = [row[index] for row in rows]
        return np.array(texts, STRING) if dtype == STRING else numerals.read(np.array(texts, STRING), dtype)

    table.fill(column(indices[0], table.key_dtype), column(indices[1], table.value_dtype))

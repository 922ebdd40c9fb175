"""The weights of a TensorFlow.js model: groups of arrays, each laid end to end and cut into shard files."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array

_DTYPES = {"float32": "<f4", "int32": "<i4", "bool": "u1", "complex64": "<c8"}
_QUANTIZED_DTYPES = {"uint8": "u1", "uint16": "<u2", "float16": "<f2"}
_LENGTH_BYTES = 4
_MOST_PADDING_BYTES = 3


def decode_weights(entries: Iterable[Mapping[str, Any]], data: bytes) -> dict[str, Array]:
    """Return the arrays that a group's entries describe, by name. `data` is the group's shards, joined."""
    weights, position = {}, 0
    for entry in entries:
        name, shape = entry["name"], entry["shape"]
        if not all(type(size) is int and size >= 0 for size in shape):
            raise ValueError(f"the weight {name!r} cannot have the shape {shape}")
        read = _read_strings if entry["dtype"] == "string" else _read_numbers
        values, position = read(entry, math.prod(shape), data, position)
        weights[name] = values.reshape(shape)
    if len(data) - position > _MOST_PADDING_BYTES:
        raise ValueError(f"they hold {len(data):,} bytes, but the weights that are listed take {position:,}")
    return weights


def _check_end(end: int, entry: Mapping[str, Any], data: bytes) -> None:
    if end > len(data):
        raise ValueError(f"they end after {len(data):,} bytes, before the end of the weight {entry['name']!r}")


def _read_strings(entry: Mapping[str, Any], count: int, data: bytes, position: int) -> tuple[Array, int]:
    """Read strings, each of which follows its length."""
    strings = []
    for _ in range(count):
        start = position + _LENGTH_BYTES
        position = start + int.from_bytes(data[position:start], "little")
        _check_end(position, entry, data)
        strings.append(data[start:position])
    return np.array(strings, STRING), position


def _read_numbers(entry: Mapping[str, Any], count: int, data: bytes, position: int) -> tuple[Array, int]:
    quantization = entry.get("quantization")
    name, known = (quantization["dtype"], _QUANTIZED_DTYPES) if quantization else (entry["dtype"], _DTYPES)
    if name not in known:
        raise ValueError(f"the weight {entry['name']!r} is stored as {name!r}, which is not one of {list(known)}")
    stored = np.dtype(known[name])
    end = position + count * stored.itemsize
    _check_end(end, entry, data)
    values: Array = np.frombuffer(data, stored, count, position)
    if quantization and stored.kind == "u":
        values = values * float(quantization["scale"]) + float(quantization["min"])
        values = np.floor(values + 0.5) if entry["dtype"] == "int32" else values.astype(np.float32)
    return values, end

"""The variable-length integers and checksums that TensorFlow's files are made of."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import google_crc32c
import numpy as np

from opwright.core.dtypes import STRING, Array


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` numbers from `position` on, and the position after them."""
    head = data[position : position + count]
    if len(head) == count and head.isascii():  # Each is one byte. This halves the time to read a vocabulary.
        return list(head), position + count
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if position >= len(data) or shift > 63:
            raise ValueError("a number is cut short or too long")
        byte = data[position]
        number, shift, position = number | (byte & 0x7F) << shift, shift + 7, position + 1
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position


def read_strings(data: bytes, position: int, lengths: Sequence[int]) -> Array:
    """The strings of these lengths that make up the rest of `data`."""
    if position + sum(lengths) != len(data):
        raise ValueError("the lengths of the strings do not add up to their size")
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=position))
    return np.fromiter((data[start:stop] for start, stop in bounds), STRING, len(lengths))


def checksum(*parts: Any) -> int:
    """The CRC32C of these buffers together, masked so that it may be stored among data that is checksummed again."""
    crc = 0
    for part in parts:
        crc = google_crc32c.extend(crc, part)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

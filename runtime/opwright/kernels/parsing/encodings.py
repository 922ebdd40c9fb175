"""Strings that encode other bytes, or arrays."""

from __future__ import annotations

import binascii
import string

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.core.shapes import check_size

_TO_WEB_SAFE = bytes.maketrans(b"+/", b"-_")
_FOREIGN_BYTES = bytes(range(256)).translate(None, f"{string.ascii_letters}{string.digits}-_=\n".encode())
_FROM_WEB_SAFE = bytes.maketrans(b"-_" + _FOREIGN_BYTES, b"+/" + b"!" * len(_FOREIGN_BYTES))
"""It also turns each byte that a code cannot have into `!`."""


def encode_base64(texts: Array, pad: bool) -> Array:
    lines = b"".join(map(binascii.b2a_base64, texts.ravel().tolist()))
    codes = lines.translate(_TO_WEB_SAFE, b"" if pad else b"=").split(b"\n")
    return np.fromiter(codes, STRING, texts.size).reshape(texts.shape)


def decode_base64(texts: Array) -> Array:
    """The whole batch is checked and translated at once, because binascii skips bytes that it does not know."""
    codes = texts.ravel().tolist()
    lines = b"==\n".join([*codes, b""]).translate(_FROM_WEB_SAFE)  # binascii needs padding, and ignores any extra.
    characters = np.frombuffer(lines, np.uint8)
    (ends,) = (characters == ord("\n")).nonzero()
    is_equals_sign = characters == ord("=")
    # Only a code whose length is a multiple of four may have padding of its own, of one or two characters.
    lengths = np.diff(ends, prepend=-1) - 3
    padded_ends = ends[(lengths > 0) & (lengths % 4 == 0)]
    last, second_last = is_equals_sign[padded_ends - 3], is_equals_sign[padded_ends - 4]
    padding = 2 * len(codes) + np.count_nonzero(last) + np.count_nonzero(last & second_last)
    if b"!" in lines or len(ends) > len(codes) or np.count_nonzero(is_equals_sign) > padding:
        raise ValueError("the text is not web-safe base64, which has only letters, digits, - and _ (not + and /)")
    try:
        return np.fromiter(map(binascii.a2b_base64, lines.split(b"\n")), STRING, texts.size).reshape(texts.shape)
    except binascii.Error:
        raise ValueError("the text is cut short: base64 is never 1 more than a multiple of 4 in length") from None


def decode_raw(texts: Array, dtype: DType, little_endian: bool) -> Array:
    items = texts.ravel().tolist()
    if len(lengths := set(map(len, items))) > 1:
        raise ValueError(f"the strings must have one length, but have from {min(lengths)} to {max(lengths)} bytes")
    return _read_numbers(items, texts.shape, max(lengths, default=0), dtype, little_endian)


def decode_padded_raw(texts: Array, length: int, dtype: DType, little_endian: bool) -> Array:
    check_size((texts.size, length), np.dtype(np.uint8))
    items = [item[:length].ljust(length, b"\0") for item in texts.ravel().tolist()]
    return _read_numbers(items, texts.shape, length, dtype, little_endian)


def _read_numbers(items: list[bytes], shape: tuple[int, ...], length: int, dtype: DType, little_endian: bool) -> Array:
    if length % dtype.itemsize:
        raise ValueError(f"{length} bytes are not a whole number of {dtype} values, which take {dtype.itemsize} each")
    data = bytearray().join(items)
    values: Array = np.frombuffer(data, np.uint8) != 0 if dtype.kind == "b" else np.frombuffer(data, dtype)
    if little_endian != np.little_endian:
        values.view(f"u{values.real.itemsize}").byteswap(inplace=True)
    return values.reshape(*shape, length // dtype.itemsize)

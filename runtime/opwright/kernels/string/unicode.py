"""Encoded text as code points, and back."""

from __future__ import annotations

import codecs
import itertools
import sys
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.kernels.sparse.ragged import check_splits, splits_from_lengths

_FIRST_SURROGATE, _LAST_SURROGATE = 0xD800, 0xDFFF
_FIRST_PRINTABLE = 0x20
_MARK_FAULTS = "opwright.mark_faults"
# TensorFlow's names are those of ICU, for which Shift JIS is Microsoft's form of it.
_PYTHON_CODECS = {"shift_jis": "cp932"}
# For each encoding, the bytes in a code unit, and the code points from which a character takes one more unit.
_UNITS = {"utf-8": (1, (0x80, 0x800, 0x10000)), "utf-16": (2, (0x10000,)), "utf-32": (4, ())}


class Faults(NamedTuple):
    """What to do with text that is not valid."""

    errors: str
    replacement: int
    includes_controls: bool = False


def _mark_fault(error: UnicodeError) -> tuple[str, int]:
    """Stand for invalid bytes by a surrogate, which valid text never has, and whose number tells how many they were."""
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start]
    if error.encoding == "charmap" and 0x80 <= byte < 0xA0:  # ICU fills these gaps in a code page with controls.
        return chr(byte), error.end
    return chr(_FIRST_SURROGATE + error.end - error.start), error.end


codecs.register_error(_MARK_FAULTS, _mark_fault)


def _find_codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)  # This refuses codecs that are not for text, such as zlib.
    except LookupError:
        raise ValueError(f"{encoding!r} is not a known encoding; write one such as 'UTF-8'") from None
    return _PYTHON_CODECS.get(name, name)


def _is_surrogate(codes: Array) -> Array:
    return (codes >= _FIRST_SURROGATE) & (codes <= _LAST_SURROGATE)


def _read_code_points(texts: list[bytes], codec: str) -> tuple[Array, Array]:
    """Return the row splits and the code points, with a surrogate for each fault."""
    if codec in ("utf-16", "utf-32"):  # Without a byte order mark, ICU reads these as big-endian.
        marks = tuple("\ufeff".encode(f"{codec}-{order}") for order in ("be", "le"))
        texts = [text if text.startswith(marks) else marks[0] + text for text in texts]
    decoded = [text.decode(codec, _MARK_FAULTS) for text in texts]
    codes = np.frombuffer("".join(decoded).encode("utf-32-le", "surrogatepass"), "<i4")
    return splits_from_lengths(np.fromiter(map(len, decoded), np.int64, len(decoded))), codes.copy()


def _mend(splits: Array, codes: Array, is_invalid: Array, faults: Faults) -> tuple[Array, Array, Array | slice]:
    """Return the splits and the code points after faults are dealt with, and which of the old places are left."""
    if faults.errors == "strict" and is_invalid.any():
        row = splits.searchsorted(is_invalid.argmax(), "right") - 1
        raise ValueError(f"string {row} is not valid text; pass `errors='replace'` or `errors='ignore'` to go on")
    is_unwanted = is_invalid | (codes < _FIRST_PRINTABLE) if faults.includes_controls else is_invalid
    if not is_unwanted.any():
        return splits, codes, slice(None)
    if faults.errors == "ignore":
        return splits_from_lengths(~is_unwanted)[splits], codes[~is_unwanted], ~is_unwanted
    return splits, np.where(is_unwanted, faults.replacement, codes), slice(None)


def decode(texts: Array, encoding: str, faults: Faults) -> tuple[Array, Array]:
    splits, codes = _read_code_points(texts.ravel().tolist(), _find_codec(encoding))
    return _mend(splits, codes, _is_surrogate(codes), faults)[:2]


def _measure_characters(codes: Array, codec: str) -> Array:
    """Return the number of bytes that each code point, or each fault, was read from."""
    if family := _UNITS.get(codec.removesuffix("-be").removesuffix("-le")):
        unit, steps = family
        widths = unit * (1 + np.array(steps, np.int32).searchsorted(codes, "right"))
    else:
        distinct, places = np.unique(codes, return_inverse=True)
        widths = np.array([len(chr(code).encode(codec, "replace")) for code in distinct.tolist()], np.int64)[places]
    return np.where(_is_surrogate(codes), codes - _FIRST_SURROGATE, widths)


def decode_with_offsets(texts: Array, encoding: str, faults: Faults) -> tuple[Array, Array, Array]:
    codec, items = _find_codec(encoding), texts.ravel().tolist()
    splits, codes = _read_code_points(items, codec)
    counts, passed = np.diff(splits), splits_from_lengths(_measure_characters(codes, codec))
    # Offsets are counted back from each string's end, since a byte order mark belongs to its first character.
    offsets = passed[:-1] + (np.fromiter(map(len, items), np.int64, len(items)) - passed[splits[1:]]).repeat(counts)
    offsets[splits[:-1][counts > 0]] = 0
    splits, codes, kept = _mend(splits, codes, _is_surrogate(codes), faults)
    return splits, codes, offsets[kept]


def _write_rows(splits: Array, codes: Array, encoding: str) -> Array:
    text = codes.astype("<i4").tobytes().decode("utf-32-le")
    rows = [text[start:stop] for start, stop in itertools.pairwise(splits.tolist())]
    return np.fromiter(map(str.encode, rows, itertools.repeat(encoding.lower())), STRING, len(rows))


def encode(codes: Array, splits: Array, encoding: str, faults: Faults) -> Array:
    check_splits(splits, len(codes))
    is_invalid = (codes < 0) | (codes > sys.maxunicode) | _is_surrogate(codes)
    return _write_rows(*_mend(splits, codes, is_invalid, faults)[:2], encoding)


def transcode(texts: Array, input_encoding: str, output_encoding: str, faults: Faults) -> Array:
    return _write_rows(*decode(texts, input_encoding, faults), output_encoding).reshape(texts.shape)

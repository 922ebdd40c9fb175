"""Reading TensorFlow's checkpoint format: an index that says where in the data files each tensor lies."""

from __future__ import annotations

import contextlib
import difflib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from opwright.core.dtypes import STRING, Array, name_of
from opwright.core.errors import OpError, OpFileError, OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.formats import messages
from opwright.formats.checkpoint_files import CheckpointFiles, Prefix
from opwright.formats.encoding import checksum, read_strings, read_varints
from opwright.formats.slices import Part
from opwright.formats.table import read_table
from opwright.formats.tensors import dtype_from_enum, known_shape_from_proto

VERSION = 1
HEADER_KEY = b""


def encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def lengths_as_checksummed(lengths: list[int]) -> bytes:
    """The lengths of strings are stored as varints, but enter checksums at a fixed width."""
    if max(lengths, default=0) < 2**32:  # Without this, reading a vocabulary takes a third longer.
        return np.array(lengths, "<u4").tobytes()
    return b"".join([length.to_bytes(4 if length < 2**32 else 8, "little") for length in lengths])


class CheckpointReader:
    """The tensors of the checkpoint at `prefix`. It holds no file open, and threads may share it.

    A missing or damaged file is an `OpFileError`. Nothing is allocated that the files are too small to fill.
    """

    def __init__(self, prefix: Prefix) -> None:
        self.files = CheckpointFiles(prefix)
        self._index, self._shard = self.files.current()
        with self._name_file_in_errors(self._index):
            table = read_table(self._index.read_bytes())
            if HEADER_KEY not in table:
                raise ValueError("it has no header")
            header = messages.BundleHeaderProto.FromString(table.pop(HEADER_KEY))
            self.entries = {key: messages.BundleEntryProto.FromString(value) for key, value in table.items()}
        if header.endianness:
            raise OpFileError(f"{self._index} was written on a big-endian machine, which is not supported")
        if header.version.min_consumer > VERSION or VERSION in header.version.bad_consumers:
            raise OpFileError(f"{self._index} is in a newer format, version {header.version.producer}")
        self._shard_count: int = header.num_shards

    @property
    def names(self) -> list[str]:
        """In sorted order. A tensor that is stored in slices is listed once."""
        return [key.decode(errors="surrogateescape") for key in self.entries if not key.startswith(b"\0")]

    def __contains__(self, name: str) -> bool:
        return encoded(name) in self.entries

    def spec(self, name: str) -> Spec:
        """A tensor's dtype and shape."""
        entry = self._get_entry(name)
        with self._name_file_in_errors(self._index):
            return Spec(dtype_from_enum(entry.dtype), known_shape_from_proto(entry.shape))

    def read(self, name: str, part: Part | None = None) -> Array:
        """A tensor, or one part of it, as a new array. Its checksum is verified."""
        entry, spec = self._get_entry(name), self.spec(name)
        if part is not None and part.whole != spec.shape:
            raise OpValueError(f"{name!r} has shape {spec.shape} in the checkpoint, not {part.whole}")
        if spec.dtype.names:
            raise OpTypeError(f"{name!r} is a {name_of(spec.dtype)}, which cannot be read from a checkpoint")
        with self._name_file_in_errors(self._index):
            whole = Part.all_of(known_shape_from_proto(entry.shape))
            if entry.slices:
                return self._assemble_slices(name, entry, part or whole)
            array = self._read_stored(name, entry)
        return array if part is None else array[part.within(whole)].copy()

    def shard_of(self, entry: Any) -> Path:
        """The data file that holds an entry, once it is known to be long enough."""
        if not 0 <= entry.shard_id < self._shard_count or min(entry.offset, entry.size) < 0:
            raise OpFileError(f"{self._index} is damaged: an entry lies outside the checkpoint's files")
        path = self._shard(entry.shard_id, self._shard_count)
        if not path.is_file():
            raise OpFileError(f"the checkpoint's data file {path} is missing")
        with self._name_file_in_errors(path):
            if entry.offset + entry.size > (size := path.stat().st_size):
                raise ValueError(f"it is cut short, at {size} bytes where {entry.offset + entry.size} are needed")
        return path

    def _get_entry(self, name: str) -> Any:
        if name not in self:
            nearest = difflib.get_close_matches(name, self.names) or self.names[:3]
            raise OpValueError(
                f"the checkpoint {self.files.prefix!r} has no tensor {name!r}; it has, for example, "
                f"{', '.join(map(repr, nearest)) or 'nothing'}"
            )
        return self.entries[encoded(name)]

    def _read_stored(self, name: str, entry: Any) -> Array:
        dtype, shape = dtype_from_enum(entry.dtype), known_shape_from_proto(entry.shape)
        count, path = math.prod(shape), self.shard_of(entry)
        if count > entry.size if dtype == STRING else count * dtype.itemsize != entry.size:
            raise ValueError(f"{name!r} is {Spec(dtype, shape)}, which cannot take {entry.size} bytes")
        with self._name_file_in_errors(path), path.open("rb") as file:
            file.seek(entry.offset)
            if dtype == STRING:
                data = file.read(entry.size)
                lengths, start = read_varints(data, 0, count)
                array = read_strings(data, start + 4, lengths).reshape(shape)
                found = checksum(lengths_as_checksummed(lengths), data[start:])
            else:
                array = np.empty(shape, dtype)
                buffer = array.reshape(-1).view(np.uint8)
                found = checksum(buffer[: file.readinto(buffer.data)])
            if found != entry.crc32c:
                raise ValueError(f"{name!r} does not match its checksum")
        return array

    def _assemble_slices(self, name: str, entry: Any, wanted: Part) -> Array:
        pieces = []
        for proto in entry.slices:
            part = Part.from_proto(wanted.whole, proto)
            piece = self.entries.get(part.key(encoded(name)))
            if piece is None or (piece.dtype, known_shape_from_proto(piece.shape)) != (entry.dtype, part.shape):
                raise ValueError(f"a slice of {name!r} is missing or is not as declared")
            if 0 not in (overlap := part.overlap(wanted)).shape:
                pieces.append((part, overlap, piece))
        count = math.prod(wanted.shape)
        if sum(math.prod(overlap.shape) for _, overlap, _ in pieces) < count:
            raise OpValueError(f"the checkpoint holds only some slices of {name!r}, and not all that were asked for")
        room = sum(path.stat().st_size for path in {self.shard_of(piece) for *_, piece in pieces})
        if sum(max(piece.size, math.prod(part.shape)) for part, _, piece in pieces) > room:
            raise ValueError(f"the slices of {name!r} are larger than the files that hold them")
        array, is_filled = np.empty(wanted.shape, dtype_from_enum(entry.dtype)), np.zeros(wanted.shape, bool)
        for part, overlap, piece in pieces:
            place = overlap.within(wanted)
            if is_filled[place].any():
                raise ValueError(f"the slices of {name!r} overlap")
            array[place], is_filled[place] = self._read_stored(name, piece)[overlap.within(part)], True
        return array

    @contextlib.contextmanager
    def _name_file_in_errors(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OpError:
            raise
        except (ValueError, DecodeError) as error:
            with path.open("rb") as file:
                if file.read(23) == b"version https://git-lfs":
                    raise OpFileError(f"{path} is a Git LFS pointer; fetch the file with `git lfs pull`") from None
            raise OpFileError(f"{path} is damaged: {error}") from None

"""Writing checkpoints in TensorFlow's format, and joining several into one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.formats import messages
from opwright.formats.checkpoint_files import CheckpointFiles, Prefix
from opwright.formats.checkpoint_reading import HEADER_KEY, VERSION, CheckpointReader, encoded, lengths_as_checksummed
from opwright.formats.encoding import checksum, varint
from opwright.formats.slices import Part
from opwright.formats.table import write_table
from opwright.formats.tensors import dtype_to_enum, shape_to_proto


def write_checkpoint(prefix: Prefix, tensors: Iterable[tuple[str, Array, Part | None]]) -> None:
    """Save each array under its name, as the whole of that tensor or as a part of it."""
    files = CheckpointFiles(prefix)
    entries: dict[bytes, Any] = {}
    with files.saving():
        with files.staging(files.shard(0, 1)) as file:
            for name, array, part in tensors:
                key = encoded(name)
                if key[:1] in (b"", b"\0"):
                    raise ValueError(f"a tensor's name cannot be empty or start with a zero byte, got {name!r}")
                if array.dtype.names:
                    raise TypeError(f"{name!r} is a handle; only arrays can be saved")
                if part is not None and part.shape != array.shape:
                    raise ValueError(f"{name!r} has shape {array.shape}, but its slice has {part.shape}")
                entry = _write_array(file, array)
                if part is not None and part.shape != part.whole:
                    whole = {"dtype": entry.dtype, "shape": shape_to_proto(part.whole), "slices": [part.to_proto()]}
                    _add_entry(entries, key, messages.BundleEntryProto(**whole))
                    key = part.key(key)
                _add_entry(entries, key, entry)
        files.commit(_encode_index(entries, 1), [files.shard(0, 1)])


def _write_array(file: BinaryIO, array: Array) -> Any:
    offset = file.tell()
    if array.dtype == STRING:
        strings = array.ravel().tolist()
        lengths = list(map(len, strings))
        fixed = lengths_as_checksummed(lengths)
        rest = b"".join([checksum(fixed).to_bytes(4, "little"), *strings])
        file.writelines([b"".join(map(varint, lengths)), rest])
        crc = checksum(fixed, rest)
    else:
        data = array.ravel().view(np.uint8)
        file.write(data.data)
        crc = checksum(data)
    dtype, shape = dtype_to_enum(array.dtype), shape_to_proto(array.shape)
    return messages.BundleEntryProto(dtype=dtype, shape=shape, offset=offset, size=file.tell() - offset, crc32c=crc)


def _add_entry(entries: dict[bytes, Any], key: bytes, entry: Any) -> None:
    earlier = entries.setdefault(key, entry)
    if earlier is entry:
        return
    name = key.lstrip(b"\0").partition(b"\0")[0].decode(errors="replace")
    if not (earlier.slices and entry.slices):
        raise ValueError(f"{name!r} is given twice")
    if (earlier.dtype, earlier.shape) != (entry.dtype, entry.shape):
        raise ValueError(f"the slices of {name!r} disagree about its dtype or shape")
    earlier.slices.extend(entry.slices)


def _encode_index(entries: dict[bytes, Any], shard_count: int) -> bytes:
    header = messages.BundleHeaderProto(num_shards=shard_count, version={"producer": VERSION})
    return write_table({key: entry.SerializeToString() for key, entry in (entries | {HEADER_KEY: header}).items()})


def merge_checkpoints(
    prefixes: Sequence[Prefix], destination: Prefix, remove_folders: bool, allow_missing: bool
) -> None:
    """Make one checkpoint whose shards are the data files of these, which are removed once it is complete."""
    files = CheckpointFiles(destination)
    with files.saving():
        readers = [CheckpointReader(p) for p in prefixes if not allow_missing or CheckpointFiles(p).exists()]
        if not readers:
            raise ValueError("there is no checkpoint to merge")
        entries: dict[bytes, Any] = {}
        numbers: dict[Path, int] = {}
        for reader in readers:
            for key, entry in reader.entries.items():
                if not entry.slices:
                    entry.shard_id = numbers.setdefault(reader.shard_of(entry), len(numbers))
                _add_entry(entries, key, entry)
        shards = [files.shard(number, len(numbers)) for number in numbers.values()]
        for source, shard in zip(numbers, shards, strict=True):
            files.stage_link(source, shard)
        files.commit(_encode_index(entries, len(shards)), shards)
        for source_files in (reader.files for reader in readers):
            if not (source_files.index.exists() and source_files.index.samefile(files.index)):
                source_files.remove()
    for reader in readers if remove_folders else ():
        with contextlib.suppress(OSError):  # it holds other files
            reader.files.directory.rmdir()

"""The checkpoint ops. They decode their string arguments and leave the rest to `opwright.formats`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright.core.dtypes import Array, DType, name_of
from opwright.core.shapes import Unknown
from opwright.formats.checkpoint_files import CheckpointFiles
from opwright.formats.checkpoint_reading import CheckpointReader
from opwright.formats.checkpoint_writing import write_checkpoint
from opwright.formats.slices import Part


def _decode_names(names: Array) -> list[str]:
    return [name.decode(errors="surrogateescape") for name in names.ravel().tolist()]


def _parse_slice(specification: bytes) -> Part | None:
    return Part.parse(specification.decode(errors="replace")) if specification else None


def save(prefix: Array, tensor_names: Array, shape_and_slices: Array, tensors: Sequence[Array]) -> None:
    write_checkpoint(
        prefix.item(), zip(_decode_names(tensor_names), tensors, map(_parse_slice, shape_and_slices), strict=True)
    )


def restore(prefix: Array, tensor_names: Array, shape_and_slices: Array, dtypes: Sequence[DType]) -> list[Array]:
    names = _decode_names(tensor_names)
    with CheckpointFiles(prefix.item()).locked():
        reader = CheckpointReader(prefix.item())
        for name, dtype in zip(names, dtypes, strict=True):
            if (stored := reader.spec(name).dtype) != dtype:
                raise TypeError(f"{name!r} is {name_of(stored)} in the checkpoint, not {name_of(dtype)}")
        return list(map(reader.read, names, map(_parse_slice, shape_and_slices)))


def restored_shapes(shape_and_slices: Any) -> list[Any]:
    parts = [None if isinstance(text, Unknown) else _parse_slice(text) for text in shape_and_slices]
    return [None if part is None else part.shape for part in parts]

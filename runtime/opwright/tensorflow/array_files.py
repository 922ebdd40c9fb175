"""Feeds from `.npy` and `.npz` files, and results into them."""

from __future__ import annotations

import io
import tokenize
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from opwright.core.dtype_names import FROM_ML_DTYPES
from opwright.core.dtypes import STRING, Array, DType, kind_of, name_of
from opwright.core.errors import OpFileError, OpTypeError, OpValueError
from opwright.system.atomic_files import write_whole


def read_arrays(path: Path) -> Array | dict[str, Array]:
    """Pickled objects are refused, since reading them would run code."""
    with path.open("rb") as file:
        if not file.peek().startswith((b"\x93NUMPY", b"PK")):
            raise OpFileError(f"{path} is not a .npy or .npz file")
        try:
            content = np.load(file, allow_pickle=False)
            return content if isinstance(content, np.ndarray) else {key: np.asarray(content[key]) for key in content}
        # NumPy and zipfile let the errors of their parsers through, and those are of many types.
        except Exception as error:  # noqa: BLE001
            raise OpFileError(f"cannot read {path}: {_describe_fault(error)}") from None


def _describe_fault(error: Exception) -> str:
    if isinstance(error, (SyntaxError, TypeError, RecursionError, tokenize.TokenError)):
        return "the header of an array is damaged"
    if "password required" in str(error):
        return "it is encrypted; unpack it with its password, and give the .npy files"
    return str(error).partition("\n")[0]


def fitted(array: Array, dtype: DType) -> Array:
    """Convert a feed to `dtype` if that is a float, or an integer that holds its values; leave it otherwise."""
    kind = kind_of(dtype)
    if kind == "floating" and array.dtype.kind in "fiu":
        with np.errstate(over="ignore"):
            converted = array.astype(dtype, copy=False)
        if (overflowed := array[np.isfinite(array) & ~np.isfinite(converted)]).size:
            raise OpValueError(f"{overflowed[0]} does not fit in {name_of(dtype)}, which the model takes")
        return converted
    if kind == "integer" and array.dtype.kind in "iu" and np.array_equal(converted := array.astype(dtype), array):
        return converted
    return array


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write the one array to a `.npy` file, or all of them to an archive if the file has any other suffix."""
    storable = {name: _make_storable(name, array) for name, array in arrays.items()}
    content = io.BytesIO()
    if path.suffix.lower() == ".npy":
        [array] = storable.values()
        np.save(content, array, allow_pickle=False)
    else:
        with zipfile.ZipFile(content, "w") as archive:  # np.savez cannot name an array `file`
            for name, array in storable.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
    write_whole(path, content.getvalue())


def _make_storable(name: str, array: Array) -> Array:
    if array.dtype.names:
        raise OpTypeError(f"{name!r} is a {name_of(array.dtype)} handle, which a file cannot hold")
    if name_of(array.dtype) in FROM_ML_DTYPES:  # which the format would store as raw bytes
        return array.astype(np.float32 if kind_of(array.dtype) == "floating" else np.int8)
    if array.dtype != STRING:
        return array
    if any(string.endswith(b"\0") for string in array.flat):
        raise OpValueError(
            f"{name!r} holds a string that ends in a zero byte, which NumPy's files drop; get it from `ow.load` instead"
        )
    return array.astype(bytes)

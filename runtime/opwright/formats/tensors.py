"""Dtypes, shapes and arrays, to and from their protobuf messages. A message that makes no sense is a `ValueError`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core import dtype_names, shapes
from opwright.core.dtypes import STRING, Array, DType, as_dtype, name_of
from opwright.formats import messages
from opwright.formats.encoding import read_strings, read_varints

LARGEST_CONSTANT_BYTES = 2**31
"""No message can hold more, so a larger constant is a few values repeated to a size that nothing vouches for."""

_NUMBERS = {name: number for number, (_, name) in messages.DATA_TYPES.items()}
# Per dtype, the field that lists its values and that field's own dtype. Other integers are in `int_val`.
_VALUE_FIELDS = {
    "float32": ("float_val", "float32"),
    "float64": ("double_val", "float64"),
    "complex64": ("scomplex_val", "float32"),
    "complex128": ("dcomplex_val", "float64"),
    "int64": ("int64_val", "int64"),
    "uint32": ("uint32_val", "uint32"),
    "uint64": ("uint64_val", "uint64"),
    "bool": ("bool_val", "bool"),
    "string": ("string_val", "object"),
}


def dtype_from_enum(number: int) -> DType:
    """The dtype of a `DataType`. A reference is what it refers to, and a quantized dtype its storage type."""
    known = messages.DATA_TYPES.get(number) or messages.DATA_TYPES.get(number - messages.REFERENCE_OFFSET)
    if known is None:
        raise ValueError(f"{number} is not a known dtype")
    return as_dtype(known[1])


def dtype_to_enum(dtype: DType | str) -> int:
    """The `DataType` of a dtype. Only by its name can a quantized one be told from its storage type."""
    return _NUMBERS[dtype if isinstance(dtype, str) and dtype in _NUMBERS else name_of(as_dtype(dtype))]


def shape_from_proto(proto: Any) -> shapes.Shape:
    if proto.unknown_rank:
        return None
    sizes = [dim.size for dim in proto.dim]
    if min(sizes, default=0) < -1:
        raise ValueError(f"a shape cannot have the sizes {sizes}")
    return tuple([None if size == -1 else size for size in sizes])


def known_shape_from_proto(proto: Any) -> tuple[int, ...]:
    shape: Any = shape_from_proto(proto)
    if not shapes.is_known(shape) or len(shape) > 64:
        raise ValueError("a stored tensor needs a shape of at most 64 sizes, all of them known")
    return tuple(shape)


def shape_to_proto(shape: shapes.Shape) -> Any:
    if shape is None:
        return messages.TensorShapeProto(unknown_rank=True)
    return messages.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in shape])


def array_from_proto(proto: Any) -> Array:
    """A `TensorProto` as a read-only array. One value repeated takes no memory."""
    return expand_values(*read_values(proto))


def read_values(proto: Any) -> tuple[Array, tuple[int, ...]]:
    """The values that a `TensorProto` spells out, and its shape. The last value stands for any that are left out."""
    dtype, shape = dtype_from_enum(proto.dtype), known_shape_from_proto(proto.tensor_shape)
    count = math.prod(shape)
    if dtype.names:
        raise ValueError(f"a {name_of(dtype)} constant cannot be read")
    if count * dtype.itemsize > LARGEST_CONSTANT_BYTES:
        raise ValueError(f"a {name_of(dtype)} constant of shape {shape} is larger than the limit of 2 GiB")
    content = proto.tensor_content
    values = _read_packed(content, dtype, count) if content else _read_listed(proto, dtype)[:count]
    if not len(values):
        values = np.full(min(count, 1), b"", STRING) if dtype == STRING else np.zeros(min(count, 1), dtype)
    return values, shape


def expand_values(values: Array, shape: tuple[int, ...]) -> Array:
    count = math.prod(shape)
    if 1 < len(values) < count:
        values = np.concatenate([values, np.broadcast_to(values[-1:], count - len(values))])
    for array in (values.base, values):
        if isinstance(array, np.ndarray):
            array.setflags(write=False)
    return values.reshape(shape) if len(values) == count else np.broadcast_to(values, shape)


def _read_packed(content: bytes, dtype: DType, count: int) -> Array:
    if dtype == STRING:
        lengths, position = read_varints(content, 0, count)
        return read_strings(content, position, lengths)
    if len(content) != count * dtype.itemsize:
        raise ValueError(f"a constant of {count} {name_of(dtype)} values cannot take {len(content)} bytes")
    return np.frombuffer(content, np.uint8) != 0 if dtype.kind == "b" else np.frombuffer(content, dtype)


def _read_listed(proto: Any, dtype: DType) -> Array:
    name = name_of(dtype)
    if name in dtype_names.SMALL_FLOATS:
        return np.frombuffer(proto.float8_val, dtype)
    if name in ("float16", "bfloat16"):  # listed by their bits
        return np.fromiter(proto.half_val, np.int32).astype(np.uint16).view(dtype)
    field, stored = _VALUE_FIELDS.get(name, ("int_val", "int32"))
    values = np.fromiter(getattr(proto, field), stored)
    return values.view(dtype) if dtype.kind == "c" else values.astype(dtype, copy=False)


def array_to_proto(array: Array) -> Any:
    proto = messages.TensorProto(dtype=dtype_to_enum(array.dtype), tensor_shape=shape_to_proto(array.shape))
    if array.dtype == STRING:
        proto.string_val.extend(array.ravel().tolist())
    else:
        proto.tensor_content = array.astype(as_dtype(array.dtype), copy=False).tobytes()
    return proto

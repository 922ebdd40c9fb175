"""Arrays as serialized `TensorProto` messages."""

from __future__ import annotations

import numpy as np
from google.protobuf.message import DecodeError

from opwright.core.dtypes import STRING, Array, DType, name_of
from opwright.formats import messages
from opwright.formats.tensors import array_from_proto, array_to_proto


def parse_tensor(serialized: Array, out_type: DType) -> Array:
    try:
        array = array_from_proto(messages.TensorProto.FromString(serialized.item()))
    except DecodeError:
        raise ValueError("the string is not a serialized TensorProto") from None
    if array.dtype != out_type:
        raise TypeError(f"the string holds {name_of(array.dtype)} values, but out_type is {name_of(out_type)}")
    return array.copy()


def serialize_tensor(tensor: Array) -> Array:
    return np.array(array_to_proto(tensor).SerializeToString(), STRING)

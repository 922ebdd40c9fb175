import numpy as np
import pytest
from google.protobuf import text_format

from opwright.core import dtype_names
from opwright.core.dtypes import as_dtype
from opwright.core.ownership import can_change
from opwright.formats import messages, tensors
from opwright.formats.schema import compile_schema


def parsed(dtype, shape, fields):
    dims = " ".join(f"dim {{ size: {size} }}" for size in shape)
    text = f"dtype: DT_{dtype} tensor_shape {{ {dims} }} {fields}"
    return tensors.array_from_proto(text_format.Parse(text, messages.TensorProto()))


@pytest.mark.parametrize("name", [name for name in dtype_names.NAMES if name not in dtype_names.HANDLES])
@pytest.mark.parametrize("values", [1, [[0, 1], [1, 1]], []])
def test_arrays_of_every_dtype_come_back(name, values):
    array = np.array(values).astype("S" if name == "string" else as_dtype(name)).astype(as_dtype(name)).T
    found = tensors.array_from_proto(messages.TensorProto.FromString(tensors.array_to_proto(array).SerializeToString()))
    assert (found.dtype, found.tolist(), can_change(found)) == (array.dtype, array.tolist(), False)
    assert tensors.dtype_from_enum(tensors.dtype_to_enum(name)) == array.dtype


@pytest.mark.parametrize(
    ("dtype", "shape", "fields", "expected"),
    [
        ("FLOAT", [3], "float_val: [1, 2]", [1, 2, 2]),
        ("DOUBLE_REF", [1, 2], "double_val: 5", [[5, 5]]),
        ("INT64", [2], "", [0, 0]),
        ("INT32", [0], "int_val: 1", []),
        ("QINT8", [], "int_val: -3", -3),
        ("INT4", [], "int_val: -3", -3),
        ("UINT64", [], f"uint64_val: {2**64 - 1}", 2**64 - 1),
        ("HALF", [2], "half_val: 15360", [1, 1]),
        ("BFLOAT16", [], "half_val: 49152", -2),
        ("FLOAT8_E5M2", [], r'float8_val: "\074"', 1),
        ("COMPLEX64", [2], "scomplex_val: [1, 2]", [1 + 2j] * 2),
        ("BOOL", [2], "bool_val: true", [True, True]),
        ("STRING", [3], r'string_val: ["a", "b\000"]', [b"a", b"b\0", b"b\0"]),
        ("STRING", [2], "", [b"", b""]),
        ("STRING", [2], r'tensor_content: "\001\002abc"', [b"a", b"bc"]),
    ],
)
def test_every_encoding(dtype, shape, fields, expected):
    assert parsed(dtype, shape, fields).tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "shape", "fields", "message"),
    [
        ("FLOAT", [2**20, 2**20], "float_val: [1, 2]", "limit"),
        ("FLOAT", [-1], "", "known"),
        ("FLOAT", [2], 'tensor_content: "abcd"', "4 bytes"),
        ("STRING", [2**27], 'tensor_content: "a"', "cut short"),
        ("INVALID", [], "", "not a known dtype"),
        ("VARIANT", [], "", "cannot be read"),
    ],
)
def test_refusals(dtype, shape, fields, message):
    with pytest.raises(ValueError, match=message):
        parsed(dtype, shape, fields)


@pytest.mark.parametrize("shape", [None, (), (None, 0, 2**40)])
def test_shapes_come_back(shape):
    assert tensors.shape_from_proto(tensors.shape_to_proto(shape)) == shape


def test_a_schema_has_maps_and_oneofs():
    fields = {1: "map<string, Node> by_name", 2: "oneof value int64 i", 3: "oneof value bytes s"}
    node = compile_schema({"Node": fields}, {})("Node")
    found = node.FromString(node(by_name={"a": node(i=0)}).SerializeToString())
    assert found.by_name["a"].WhichOneof("value") == "i"

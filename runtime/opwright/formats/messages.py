"""TensorFlow's protobuf messages, with just the fields that we use: `messages.TensorProto` is a message class.

To add one, add it to `MESSAGES`. Field names and numbers are TensorFlow's. Names of types reach neither the binary
nor the text format, so nested types are declared at the top level.
"""

from __future__ import annotations

from typing import Any

from opwright.formats.schema import compile_schema

DATA_TYPES = {
    1: ("DT_FLOAT", "float32"),
    2: ("DT_DOUBLE", "float64"),
    3: ("DT_INT32", "int32"),
    4: ("DT_UINT8", "uint8"),
    5: ("DT_INT16", "int16"),
    6: ("DT_INT8", "int8"),
    7: ("DT_STRING", "string"),
    8: ("DT_COMPLEX64", "complex64"),
    9: ("DT_INT64", "int64"),
    10: ("DT_BOOL", "bool"),
    11: ("DT_QINT8", "qint8"),
    12: ("DT_QUINT8", "quint8"),
    13: ("DT_QINT32", "qint32"),
    14: ("DT_BFLOAT16", "bfloat16"),
    15: ("DT_QINT16", "qint16"),
    16: ("DT_QUINT16", "quint16"),
    17: ("DT_UINT16", "uint16"),
    18: ("DT_COMPLEX128", "complex128"),
    19: ("DT_HALF", "float16"),
    20: ("DT_RESOURCE", "resource"),
    21: ("DT_VARIANT", "variant"),
    22: ("DT_UINT32", "uint32"),
    23: ("DT_UINT64", "uint64"),
    24: ("DT_FLOAT8_E5M2", "float8_e5m2"),
    25: ("DT_FLOAT8_E4M3FN", "float8_e4m3fn"),
    26: ("DT_FLOAT8_E4M3FNUZ", "float8_e4m3fnuz"),
    27: ("DT_FLOAT8_E4M3B11FNUZ", "float8_e4m3b11fnuz"),
    28: ("DT_FLOAT8_E5M2FNUZ", "float8_e5m2fnuz"),
    29: ("DT_INT4", "int4"),
    30: ("DT_UINT4", "uint4"),
    31: ("DT_INT2", "int2"),
    32: ("DT_UINT2", "uint2"),
    33: ("DT_FLOAT4_E2M1FN", "float4_e2m1fn"),
}
"""By number, each `DataType`'s name in text files and our name for it."""

REFERENCE_OFFSET = 100
"""What TensorFlow 1 adds to a dtype's number to mean a reference to such a tensor."""

ENUMS = {
    "DataType": {"DT_INVALID": 0}
    | {label: number for number, (label, _) in DATA_TYPES.items()}
    | {f"{label}_REF": number + REFERENCE_OFFSET for number, (label, _) in DATA_TYPES.items()},
    "Endianness": {"LITTLE": 0, "BIG": 1},
    "TypeSpecClass": {
        "UNKNOWN": 0,
        "SPARSE_TENSOR_SPEC": 1,
        "INDEXED_SLICES_SPEC": 2,
        "RAGGED_TENSOR_SPEC": 3,
        "TENSOR_ARRAY_SPEC": 4,
        "DATA_DATASET_SPEC": 5,
        "DATA_ITERATOR_SPEC": 6,
        "OPTIONAL_SPEC": 7,
        "PER_REPLICA_SPEC": 8,
        "VARIABLE_SPEC": 9,
        "ROW_PARTITION_SPEC": 10,
        "REGISTERED_TYPE_SPEC": 12,
        "EXTENSION_TYPE_SPEC": 13,
    },
}

MESSAGES: dict[str, dict[int, str]] = {
    "VersionDef": {1: "int32 producer", 2: "int32 min_consumer", 3: "repeated int32 bad_consumers"},
    "Dim": {1: "int64 size", 2: "string name"},
    "TensorShapeProto": {2: "repeated Dim dim", 3: "bool unknown_rank"},
    "TensorProto": {
        1: "DataType dtype",
        2: "TensorShapeProto tensor_shape",
        3: "int32 version_number",
        4: "bytes tensor_content",
        5: "repeated float float_val",
        6: "repeated double double_val",
        7: "repeated int32 int_val",
        8: "repeated bytes string_val",
        9: "repeated float scomplex_val",
        10: "repeated int64 int64_val",
        11: "repeated bool bool_val",
        12: "repeated double dcomplex_val",
        13: "repeated int32 half_val",
        16: "repeated uint32 uint32_val",
        17: "repeated uint64 uint64_val",
        18: "bytes float8_val",
    },
    # Attrs
    "AttrValue": {
        1: "oneof value ListValue list",
        2: "oneof value bytes s",
        3: "oneof value int64 i",
        4: "oneof value float f",
        5: "oneof value bool b",
        6: "oneof value DataType type",
        7: "oneof value TensorShapeProto shape",
        8: "oneof value TensorProto tensor",
        9: "oneof value string placeholder",
        10: "oneof value NameAttrList func",
    },
    "ListValue": {
        2: "repeated bytes s",
        3: "repeated int64 i",
        4: "repeated float f",
        5: "repeated bool b",
        6: "repeated DataType type",
        7: "repeated TensorShapeProto shape",
        8: "repeated TensorProto tensor",
        9: "repeated NameAttrList func",
    },
    "NameAttrList": {1: "string name", 2: "map<string, AttrValue> attr"},
    # Ops
    "OpDef": {
        1: "string name",
        2: "repeated OpArgDef input_arg",
        3: "repeated OpArgDef output_arg",
        4: "repeated OpAttrDef attr",
        5: "string summary",
        6: "string description",
        8: "OpDeprecation deprecation",
        17: "bool is_stateful",
        18: "bool is_commutative",
        20: "repeated string control_output",
    },
    "OpArgDef": {
        1: "string name",
        2: "string description",
        3: "DataType type",
        4: "string type_attr",
        5: "string number_attr",
        6: "string type_list_attr",
    },
    "OpAttrDef": {
        1: "string name",
        2: "string type",
        3: "AttrValue default_value",
        4: "string description",
        5: "bool has_minimum",
        6: "int64 minimum",
        7: "AttrValue allowed_values",
    },
    "OpDeprecation": {2: "string explanation"},
    # Graphs
    "NodeDef": {
        1: "string name",
        2: "string op",
        3: "repeated string input",
        4: "string device",
        5: "map<string, AttrValue> attr",
    },
    "GraphDef": {1: "repeated NodeDef node", 2: "FunctionDefLibrary library", 4: "VersionDef versions"},
    "FunctionDefLibrary": {
        1: "repeated FunctionDef function",
        2: "repeated GradientDef gradient",
        3: "repeated RegisteredGradient registered_gradients",
    },
    "GradientDef": {1: "string function_name", 2: "string gradient_func"},
    "RegisteredGradient": {1: "string gradient_func", 2: "string registered_op_type"},
    "FunctionDef": {
        1: "OpDef signature",
        3: "repeated NodeDef node_def",
        4: "map<string, string> ret",
        5: "map<string, AttrValue> attr",
        6: "map<string, string> control_ret",
        7: "map<uint32, ArgAttrs> arg_attr",
    },
    "ArgAttrs": {1: "map<string, AttrValue> attr"},
    # MetaGraphs and SavedModels
    "SavedModel": {1: "int64 saved_model_schema_version", 2: "repeated MetaGraphDef meta_graphs"},
    "MetaGraphDef": {
        1: "MetaInfoDef meta_info_def",
        2: "GraphDef graph_def",
        3: "SaverDef saver_def",
        4: "map<string, CollectionDef> collection_def",
        5: "map<string, SignatureDef> signature_def",
        6: "repeated AssetFileDef asset_file_def",
        7: "SavedObjectGraph object_graph_def",
    },
    "MetaInfoDef": {4: "repeated string tags", 5: "string tensorflow_version"},
    "SaverDef": {1: "string filename_tensor_name", 3: "string restore_op_name"},
    "CollectionDef": {1: "NodeList node_list", 2: "BytesList bytes_list", 5: "AnyList any_list"},
    "NodeList": {1: "repeated string value"},
    "BytesList": {1: "repeated bytes value"},
    "AnyList": {1: "repeated Any value"},
    # The last field is ours. It holds what the text format spells out under the name of its type.
    "Any": {1: "string type_url", 2: "bytes value", 1000: "AssetFileDef AssetFileDef"},
    "SignatureDef": {
        1: "map<string, TensorInfo> inputs",
        2: "map<string, TensorInfo> outputs",
        3: "string method_name",
        4: "map<string, TensorProto> defaults",
    },
    "TensorInfo": {
        1: "string name",
        2: "DataType dtype",
        3: "TensorShapeProto tensor_shape",
        4: "CooSparse coo_sparse",
        5: "CompositeTensor composite_tensor",
    },
    "CooSparse": {1: "string values_tensor_name", 2: "string indices_tensor_name", 3: "string dense_shape_tensor_name"},
    "CompositeTensor": {1: "TypeSpecProto type_spec", 2: "repeated TensorInfo components"},
    "TypeSpecProto": {1: "TypeSpecClass type_spec_class"},
    "AssetFileDef": {1: "TensorInfo tensor_info", 2: "string filename"},
    "SavedObjectGraph": {1: "repeated SavedObject nodes", 2: "map<string, SavedConcreteFunction> concrete_functions"},
    "SavedObject": {
        1: "repeated ObjectReference children",
        9: "SavedConstant constant",
        12: "CapturedTensor captured_tensor",
    },
    "ObjectReference": {1: "int32 node_id", 2: "string local_name"},
    "SavedConstant": {1: "string operation"},
    "CapturedTensor": {1: "string name", 2: "string concrete_function"},
    "SavedConcreteFunction": {2: "repeated int32 bound_inputs", 4: "StructuredValue output_signature"},
    "StructuredValue": {
        1: "oneof kind Unread none_value",
        33: "oneof kind Unread tensor_spec_value",
        34: "oneof kind Unread type_spec_value",
        51: "oneof kind StructuredList list_value",
    },
    "StructuredList": {1: "repeated StructuredValue values"},
    "Unread": {},
    # Checkpoints
    "Extent": {1: "int64 start", 2: "oneof has_length int64 length"},
    "TensorSliceProto": {1: "repeated Extent extent"},
    "BundleHeaderProto": {1: "int32 num_shards", 2: "Endianness endianness", 3: "VersionDef version"},
    "BundleEntryProto": {
        1: "DataType dtype",
        2: "TensorShapeProto shape",
        3: "int32 shard_id",
        4: "int64 offset",
        5: "int64 size",
        6: "fixed32 crc32c",
        7: "repeated TensorSliceProto slices",
    },
}

_class_named = compile_schema(MESSAGES, ENUMS)


def __getattr__(name: str) -> Any:
    if name not in MESSAGES:
        raise AttributeError(f"the schema has no message {name!r}")
    return globals().setdefault(name, _class_named(name))

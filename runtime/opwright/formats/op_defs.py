"""The messages of TensorFlow's op lists and `api_def` files, with just the fields that we use."""

from opwright.formats import messages
from opwright.formats.schema import compile_schema

VISIBILITY = {"DEFAULT_VISIBILITY": 0, "VISIBLE": 1, "SKIP": 2, "HIDDEN": 3}

_MESSAGES = {
    "OpList": {1: "repeated OpDef op"},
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
    "ApiDefs": {1: "repeated ApiDef op"},
    "ApiDef": {
        1: "string graph_op_name",
        2: "Visibility visibility",
        4: "repeated ApiArg in_arg",
        5: "repeated ApiArg out_arg",
        6: "repeated ApiAttr attr",
        7: "string summary",
        8: "string description",
        9: "string description_prefix",
        10: "string description_suffix",
        12: "string deprecation_message",
    },
    "ApiArg": {1: "string name", 2: "string rename_to", 3: "string description"},
    "ApiAttr": {1: "string name", 2: "string rename_to", 3: "AttrValue default_value", 4: "string description"},
}

_class_named = compile_schema(messages.MESSAGES | _MESSAGES, messages.ENUMS | {"Visibility": VISIBILITY})

OpList, ApiDefs, ApiDef = map(_class_named, ("OpList", "ApiDefs", "ApiDef"))

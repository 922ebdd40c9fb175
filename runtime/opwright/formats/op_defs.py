"""The messages of TensorFlow's op lists and `api_def` files, with just the fields that we use."""

from opwright.formats import messages
from opwright.formats.schema import compile_schema

VISIBILITY = {"DEFAULT_VISIBILITY": 0, "VISIBLE": 1, "SKIP": 2, "HIDDEN": 3}

_MESSAGES = {
    "OpList": {1: "repeated OpDef op"},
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

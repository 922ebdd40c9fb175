"""From the names in definitions to names in Python."""

import keyword
import re

# Names that generated code needs for itself in every function.
_RESERVED = frozenset({"name", "device", "np", "rt", "builtins", *keyword.kwlist})
_TAKEN_IN_PACKAGE = frozenset(
    {"raw", "annotations", "_defs", "Any", "Callable", "Literal", "NamedTuple", "Sequence", "TYPE_CHECKING"}
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z])")


def snake_case(op_name: str) -> str:
    """`MatMul` is `mat_mul`, `Conv2D` is `conv2d` and `HSVToRGB` is `hsv_to_rgb`, as in TensorFlow."""
    return _WORD_START.sub("_", op_name).lower()


def parameter_name(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def function_name(op_name: str) -> str:
    name = snake_case(op_name)
    return f"{name}_" if is_reserved(name) else name


def is_reserved(function: str) -> bool:
    """Whether a generated package uses this name for something other than an op."""
    return function in _RESERVED or function in _TAKEN_IN_PACKAGE

"""The fields of a definition file. The readers accept exactly these, and the JSON Schema is made of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from opwright.core import dtype_names
from opwright_gen.model import ATTR_TYPES, PATH_ACCESSES, TRAITS

NAME = r"[A-Za-z][A-Za-z0-9_]{0,99}"
OP_NAME = r"_?[A-Z][A-Za-z0-9_]{0,99}"
TENSORFLOW_NAME = r"[A-Z_][A-Za-z0-9_>]{0,199}"

Form: TypeAlias = Mapping[str, Any]
"""What a value looks like, in JSON Schema."""


class Field(NamedTuple):
    description: str
    form: Form


def _either(*forms: Form) -> Form:
    return {"anyOf": list(forms)}


def _several(form: Form) -> Form:
    return _either({"type": ["array", "null"], "items": form}, form)


def _by_name(form: Form, pattern: str = NAME) -> Form:
    names = {"pattern": f"^(<<|{pattern})$"}
    return {"type": ["object", "null"], "propertyNames": names, "properties": {"<<": {}}, "additionalProperties": form}


def _suggesting(words: Iterable[str], form: Form) -> Form:
    return _either({"enum": list(words)}, form)


def record(fields: Mapping[str, Field], **constraints: Any) -> Form:
    properties = {name: {"description": field.description, **field.form} for name, field in fields.items()}
    return {"type": "object", "properties": {**properties, "<<": {}}, "additionalProperties": False, **constraints}


_ANY: Form = {}
# An editor reads `1`, `on` and `null` by YAML's guess, where Opwright reads them as text.
_TEXT: Form = {"type": ["string", "number", "boolean", "null"]}
_NAME: Form = {"type": ["string", "boolean"], "pattern": f"^{NAME}$"}
_NUMBER: Form = {"type": ["number", "string"]}
_FLAG = _either({"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]})
_TYPE = _suggesting(dtype_names.NAMES, {"type": "string"})
_ATTR_TYPE: Form = {"enum": list(ATTR_TYPES)}
_FORMULA = _either(_TEXT, {"type": "array"})  # YAML reads one in brackets as a list
_RULE = _suggesting(["none"], _FORMULA)

_DESCRIPTION = Field("What it is, in Markdown.", _TEXT)
_PARAMETER = Field("Its name in Python.", _NAME)

_ARGUMENT_FIELDS = {
    "type": Field(
        "A dtype, a dtype attr, `real(T)`, `complex(T)`, `N * T` for a list, or a list-of-dtypes attr.", _TYPE
    ),
    "description": _DESCRIPTION,
}
OUTPUT_FIELDS = _ARGUMENT_FIELDS | {
    "saved": Field("The kernel returns it and gradient rules read it, but callers never see it.", _FLAG),
    "differentiable": Field("`false` makes it a constant under every transform, as a residual should be.", _FLAG),
}
INPUT_FIELDS = _ARGUMENT_FIELDS | {
    "default": Field("The value used when the caller gives none; `null` makes the input optional.", _ANY),
    "parameter": _PARAMETER,
    "static": Field("Whether its value decides shapes, so that `shape` and `requires` may read it.", _FLAG),
    "path": Field(
        "It names a file that the op reads, or one that it writes or removes, so a loaded model is confined in it.",
        {"enum": list(PATH_ACCESSES)},
    ),
}
ATTR_FIELDS = {
    "type": Field("int, float, bool, string, dtype, shape, tensor, function, or list[...] of one of them.", _ATTR_TYPE),
    "default": Field(
        "The value used when the caller gives none. A dtype may be `real(T)`, `complex(T)` or `contents(handle)`.", _ANY
    ),
    "allowed": Field(
        "The values that it may take; for a dtype, groups such as `floating` too.",
        _several(_suggesting([*dtype_names.GROUPS, *dtype_names.NAMES], _TEXT)),
    ),
    "minimum": Field("The least value, or for a list the least length.", _NUMBER),
    "description": _DESCRIPTION,
    "parameter": _PARAMETER,
}
EXAMPLE_FIELDS = {
    "args": Field("The call's inputs and attrs, by name.", _by_name(_ANY)),
    "returns": Field("The result; with several outputs, a list of results or a mapping by output.", _ANY),
    "doctest": Field(
        "In place of `args` and `returns`, a Python session, with `np`, `ow` and the package's ops in scope.", _TEXT
    ),
}
SAMPLE_FIELDS = {
    "shape": Field("The input's shape.", _several({"type": "integer"})),
    "range": Field("The least and the greatest value of its elements.", {"type": "array", "items": _NUMBER}),
    "value": Field("Its exact value.", _ANY),
    "choices": Field("Exact values to draw from.", _ANY),
    "dtype": Field("Its dtype.", {"enum": list(dtype_names.NAMES)}),
}
PYTHON_FIELDS = {
    "name": Field("The function's name, in place of the op's name in snake case.", _NAME),
    "hidden": Field("Leave it out of the package's top level and its docs.", _FLAG),
    "parameters": Field(
        "The order of the function's parameters, inputs and attrs mixed. Those left out follow.", _several(_NAME)
    ),
    "deprecated_names": Field("Former names that still work, with a warning.", _several(_NAME)),
}
OP_FIELDS = {
    "summary": Field("One sentence that says what the op computes.", _TEXT),
    "description": Field("More about it, in Markdown, with LaTeX between `$` or `$$`.", _TEXT),
    "references": Field("The sources that it follows, one citation each.", _several(_TEXT)),
    "inputs": Field("The inputs in order, each with its type.", _by_name(_either(_TYPE, record(INPUT_FIELDS)))),
    "outputs": Field("The outputs in order, each with its type.", _by_name(_either(_TYPE, record(OUTPUT_FIELDS)))),
    "attrs": Field(
        "Values that are fixed for a call: dtypes, flags, sizes.", _by_name(_either(_ATTR_TYPE, record(ATTR_FIELDS)))
    ),
    "traits": Field(
        "Facts that generic code relies on.",
        _several(_either(*({"const": trait, "description": meaning} for trait, meaning in TRAITS.items()))),
    ),
    "kernel": Field("A NumPy expression, `package.module:function`, or `none` until one is registered.", _RULE),
    "decomposition": Field(
        "The op in terms of other ops. It stands in for a missing kernel, shape rule or gradient.", _FORMULA
    ),
    "requires": Field(
        "Conditions on shapes, attrs and static inputs, each with its message.",
        _several({"type": "object"}),
    ),
    "domain": Field(
        "Conditions on the values of inputs, element by element, each with its message. NaN passes.",
        _several({"type": "object"}),
    ),
    "shape": Field(
        "The output's shape, as a formula or `package.module:function`; for several outputs, one for each.",
        _either(_FORMULA, _by_name(_FORMULA)),
    ),
    "derivative": Field(
        "For an elementwise op, the derivative by each input.", _either(_by_name(_RULE), {"const": "none"})
    ),
    "gradient": Field(
        "The vector-Jacobian product for each input, or for several at once as in `x, y:`; `none`; "
        "or one `package.module:function`.",
        _either(_by_name(_RULE, f"{NAME}( *, *{NAME})*"), _RULE),
    ),
    "batching": Field("The op over a leading batch axis, for `vmap`.", _FORMULA),
    "tracing": Field("A function that takes over every traced call, as control flow needs.", _TEXT),
    "examples": Field("Calls and their results, shown in the docs and run as tests.", _several(record(EXAMPLE_FIELDS))),
    "samples": Field(
        "The shapes, ranges and attr values that `opwright verify` should try.",
        _either(_TEXT, _several(_by_name(_either(record(SAMPLE_FIELDS), {"not": {"type": "object"}})))),
    ),
    "numpy": Field("The NumPy function, or functions, that this op is.", _several({"type": "string"})),
    "tensorflow_name": Field(
        "Its name in TensorFlow's graphs, such as `Addons>Gelu`, where that is not the op's own.",
        {"type": "string", "pattern": f"^{TENSORFLOW_NAME}$"},
    ),
    "python": Field("How Python exposes the op.", record(PYTHON_FIELDS)),
}
OVERRIDE_FIELDS = {name: OP_FIELDS[name] for name in ("summary", "description", "references", "python")}

# What is required may come in through a merge key, which not every editor resolves.
_OP = record(
    OP_FIELDS,
    anyOf=[{"required": keys} for keys in (["summary", "kernel"], ["summary", "decomposition"], ["<<"])],
)
FILE_FIELDS = {
    "category": Field(
        "The module that these ops go in. By default, the name of the file's folder or else of the file.", _NAME
    ),
    "imports": Field(
        "Modules that formulas may use, by alias. Each is imported on first use.", _by_name({"type": "string"})
    ),
    "shared": Field("A place for YAML anchors that several ops merge in. It defines nothing itself.", _ANY),
    "ops": Field("The definitions, by op name.", _by_name(_OP, OP_NAME)),
}

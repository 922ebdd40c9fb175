"""A first definition for a Python function, from its signature, its docstring and a trial call."""

from __future__ import annotations

import contextlib
import inspect
import io
import itertools
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import docstring_parser
import numpy as np

from opwright_gen import naming
from opwright_gen.importing.writing import as_yaml
from opwright_gen.mathematics import escape_bad_formulas
from opwright_gen.reading.fields import NAME

_ATTR_TYPES = {"bool": "bool", "int": "int", "float": "float", "str": "string"}
_TRIAL_VALUES = {"bool": False, "int": 2, "float": 0.5, "string": ""}
_TRIAL_SHAPES: tuple[list[int], ...] = ([3], [3, 3], [], [8], [2, 3, 3])
_MOST_TRIALS = 200


class Parameter(NamedTuple):
    source: inspect.Parameter
    name: str
    attr_type: str | None
    """`None` for an input."""
    fields: dict[str, Any]
    trial_value: Any = None


class Trial(NamedTuple):
    """A call that worked."""

    shapes: dict[str, list[int]]
    results: list[np.ndarray[Any, Any]]
    output_names: tuple[str, ...]
    written: set[str]
    """The inputs that the function changed."""


def draft_definition(module: str, path: str, function: Callable[..., Any]) -> tuple[str, list[str]]:
    """The text of a definition file, and notes on what could not be found out."""
    docs = docstring_parser.parse(inspect.getdoc(function) or "")
    parameters, notes = _read_parameters(function, docs)
    trial = _try_calls(function, parameters)
    if trial is None:
        notes.append("No trial call returned arrays, so the outputs are a guess. Correct them, and add `samples`.")
    words = re.findall(r"[A-Za-z0-9]+", path.rpartition(".")[2])
    name = re.sub(r"^(?![A-Z])", "Op", "".join(word[0].upper() + word[1:] for word in words))
    taken = {parameter.name for parameter in parameters}
    dtype, alias = _find_free_name("T", taken), _find_free_name("original", taken)

    summary, _, rest = (docs.description or "").strip().partition("\n\n")
    op: dict[str, Any] = {"summary": _convert_text(" ".join(summary.split())) or f"Calls `{module}.{path}`."}
    op["description"] = _convert_text(rest.strip())
    citations = "\n".join(item.description or "" for item in docs.meta if item.args[0] == "references")
    op["references"] = [_convert_text(" ".join(c.split())) for c in re.split(r"\.\. \[\w+\]", citations) if c.strip()]
    op["inputs"] = {p.name: _declare(dtype, p.fields) for p in parameters if p.attr_type is None}
    has_floats = any(p.attr_type is None and "type" not in p.fields for p in parameters)
    op["outputs"] = _declare_outputs(trial, docs, dtype if has_floats else "float64", taken)
    op["attrs"] = {dtype: {"type": "dtype", "allowed": ["float32", "float64"]}} if has_floats else {}
    op["attrs"] |= {p.name: _declare(p.attr_type, p.fields) for p in parameters if p.attr_type}
    op["kernel"] = f"{alias}.{path}({_spell_arguments(function, parameters, trial.written if trial else set())})"
    if trial:
        # Values other than those tried may be ones that the function refuses.
        sample = {
            p.name: {"shape": trial.shapes[p.name], "range": _find_range(p)}
            if p.name in trial.shapes
            else {"value": p.trial_value}
            for p in parameters
        }
        op["samples"] = [sample] if sample else []
    notes.append("Next, add a `shape`, a `gradient` or `derivative`, `traits` and `examples`.")
    category = re.sub(r"[^a-z0-9_]|^[^a-z]+", "", module.rpartition(".")[2].lower()) or "ops"
    return as_yaml(category, {name: {key: value for key, value in op.items() if value}}, {alias: module}), notes


def _read_parameters(
    function: Callable[..., Any], docs: docstring_parser.Docstring
) -> tuple[list[Parameter], list[str]]:
    documented = {name.strip(): item for item in docs.params for name in item.arg_name.split(",")}
    parameters: list[Parameter] = []
    left_out = []
    for source in _list_parameters(function):
        item = documented.get(source.name)
        annotation = "" if source.annotation is source.empty else inspect.formatannotation(source.annotation)
        declared = annotation.strip("'") or (item and item.type_name) or ""
        name = source.name if re.fullmatch(NAME, source.name) else f"argument{len(parameters)}"
        parameter = _classify(source, name, declared)
        if parameter is None:
            left_out.append(f"`{source.name}`")
            continue
        if item and item.description:
            parameter.fields["description"] = _convert_text(" ".join(item.description.split()))
        parameters.append(parameter)
    return parameters, [f"Left out, since their types are not clear: {', '.join(left_out)}."] * bool(left_out)


def _list_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    if isinstance(function, np.ufunc):
        names = ["x"] if function.nin == 1 else [f"x{index + 1}" for index in range(function.nin)]
        return [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    return list(inspect.signature(function).parameters.values())


def _classify(source: inspect.Parameter, name: str, declared: str) -> Parameter | None:
    """An input, an attr, or `None` for a parameter that is best left to the function's own default."""
    default, is_required = source.default, source.default is source.empty
    if source.kind in (source.VAR_POSITIONAL, source.VAR_KEYWORD) or (
        source.name in ("out", "output") and not is_required
    ):
        return None
    words = re.findall(r"\w+", declared)
    is_array = bool(re.search(r"(?i)array|tensor|matrix|sequence of float", declared))
    stated = None if is_array else next((_ATTR_TYPES[word] for word in words if word in _ATTR_TYPES), None)
    if is_array and re.search(r"\bint(s|egers?|\d+|p)?\b", declared) and "float" not in declared:
        is_scalar = type(default) is int
        fields = {"type": "int64"} | ({} if is_required else {"default": default})
        return Parameter(source, name, None, fields) if is_required or is_scalar else None
    choices = re.findall(r"""['"](\w+)['"]""", declared) if re.search(r"Literal\[|^\{", declared) else []
    if is_required and choices:
        return Parameter(source, name, "string", {"allowed": choices}, choices[0])
    is_list = bool(stated and re.match(r"(?i)(typing\.|collections\.abc\.)?(tuple|list|sequence)", declared))
    if is_required and stated:
        value = _TRIAL_VALUES[stated]
        return Parameter(source, name, f"list[{stated}]" if is_list else stated, {}, (value,) if is_list else value)
    if is_required:
        return Parameter(source, name, None, {})
    if default is None and (stated or is_array):
        return Parameter(source, name, f"list[{stated}]" if is_list else stated, {"default": None})
    items = list(default) if isinstance(default, (tuple, list)) else [default]
    kinds = {_ATTR_TYPES.get(type(item).__name__) for item in items}
    kind = "float" if kinds <= {"int", "float"} and "float" in {stated, *kinds} else kinds.pop() if kinds else None
    if kind is None or len(kinds - {"int", "float"}) > 1:
        return None
    if isinstance(default, (tuple, list)):
        return Parameter(source, name, f"list[{kind}]", {"default": items}, tuple(items))
    if is_array and kind in ("int", "float"):
        return Parameter(source, name, None, {"default": default})
    return Parameter(source, name, kind, {"default": default}, default)


def _split_arguments(
    function: Callable[..., Any], parameters: list[Parameter], values: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Leading inputs go by position, as does whatever must; the rest go by keyword."""
    positional: list[Any] = []
    keywords = {}
    for index, (source, name, attr_type, _, _) in enumerate(parameters):
        is_in_place = index == len(positional) and _list_parameters(function)[index].name == source.name
        may_lead = source.kind is source.POSITIONAL_OR_KEYWORD and attr_type is None
        if is_in_place and (may_lead or source.kind is source.POSITIONAL_ONLY):
            positional.append(values[name])
        else:
            keywords[source.name] = values[name]
    return positional, keywords


def _spell_arguments(function: Callable[..., Any], parameters: list[Parameter], written: set[str]) -> str:
    # A kernel must not write to its inputs, so a function that does is given copies.
    values = {p.name: naming.parameter_name(p.name) + ".copy()" * (p.name in written) for p in parameters}
    positional, keywords = _split_arguments(function, parameters, values)
    return ", ".join([*positional, *(f"{name}={value}" for name, value in keywords.items())])


def _find_range(parameter: Parameter) -> tuple[float, float]:
    """Values that most functions take: fractions, or for integers small indices."""
    return (1, 2) if "type" in parameter.fields else (0.25, 0.75)


def _try_calls(function: Callable[..., Any], parameters: list[Parameter]) -> Trial | None:
    """Call the function on small arrays of several shapes, until it takes some."""
    inputs = [p for p in parameters if p.attr_type is None and p.fields.get("default", 0) is not None]
    names = [p.name for p in inputs]
    alike = ([shape] * len(names) for shape in _TRIAL_SHAPES)
    mixed = itertools.islice(itertools.product(_TRIAL_SHAPES, repeat=len(names)), _MOST_TRIALS)
    random = np.random.default_rng(0)
    for shapes in itertools.chain(alike, mixed):
        arrays = {
            p.name: random.uniform(*_find_range(p), shape).astype(p.fields.get("type", "float64"))
            for p, shape in zip(inputs, shapes, strict=True)
        }
        values = {p.name: p.trial_value for p in parameters} | {name: x.copy() for name, x in arrays.items()}
        positional, keywords = _split_arguments(function, parameters, values)
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                result = function(*positional, **keywords)
            results = [np.asarray(item) for item in (result if isinstance(result, tuple) else [result])]
        except Exception:  # noqa: BLE001, S112 (the user's function may refuse these arguments in any way)
            continue
        if all(item.dtype.kind in "biufc" for item in results):
            written = {name for name, x in arrays.items() if not np.array_equal(x, values[name])}
            return Trial(dict(zip(names, shapes, strict=True)), results, getattr(result, "_fields", ()), written)
    return None


def _declare_outputs(
    trial: Trial | None, docs: docstring_parser.Docstring, dtype: str, taken: set[str]
) -> dict[str, Any]:
    found = [result.dtype for result in trial.results] if trial else [np.dtype(float)] * (len(docs.many_returns) or 1)
    documented = docs.many_returns if len(docs.many_returns) >= len(found) else []
    outputs: dict[str, Any] = {}
    for index, result in enumerate(found):
        item = documented[index] if documented else None
        name = (trial.output_names[index] if trial and trial.output_names else item and item.return_name) or ""
        if not re.fullmatch(NAME, name):
            name = "result" if len(found) == 1 else f"result{index}"
        kind = dtype if result.kind == "f" else f"complex({dtype})" if result.kind == "c" and dtype != "float64" else ""
        description = _convert_text(" ".join(((item and item.description) or "").split()))
        fields = {"description": description} if description else {}
        outputs[_find_free_name(name, {*taken, *outputs, dtype})] = _declare(kind or result.name, fields)
    return outputs


def _declare(kind: str, fields: dict[str, Any]) -> str | dict[str, Any]:
    return {"type": kind, **fields} if fields else kind


def _find_free_name(name: str, taken: set[str]) -> str:
    return next(free for suffix in ("", *range(1, len(taken) + 1)) if (free := f"{name}{suffix}") not in taken)


def _convert_text(text: str) -> str:
    """Sphinx's inline mathematics becomes Markdown's."""
    return escape_bad_formulas(re.sub(r":math:`\s*([^`]+?)\s*`", r"$\1$", text))

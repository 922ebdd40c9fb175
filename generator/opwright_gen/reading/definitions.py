"""Reading a definition file into ops."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from opwright_gen import naming
from opwright_gen.diagnostics import Faults, fault
from opwright_gen.formulas.syntax import parse_formula, parse_list
from opwright_gen.model import TRAITS, Example, Formula, InputGradient, Op, PythonOptions, Reference, Requirement
from opwright_gen.reading import values
from opwright_gen.reading.calls import read_example, read_samples
from opwright_gen.reading.nodes import Mapping, Node, Scalar, Sequence, read_documents
from opwright_gen.reading.signature import Signature, read_signature

FILE_FIELDS = {
    "category": "The module that these ops go in. By default, the name of the file's folder or else of the file.",
    "imports": "Modules that formulas may use, by alias. Each is imported on first use.",
    "shared": "A place for YAML anchors that several ops merge in. It defines nothing itself.",
    "ops": "The definitions, by op name.",
}
OP_FIELDS = {
    "summary": "One sentence that says what the op computes.",
    "description": "More about it, in Markdown.",
    "inputs": "The inputs in order, each with its type.",
    "outputs": "The outputs in order, each with its type.",
    "attrs": "Values that are fixed for a call: dtypes, flags, sizes.",
    "traits": "Facts that generic code relies on.",
    "kernel": "A NumPy expression, `package.module:function`, or `none` until one is registered.",
    "decomposition": "The op in terms of other ops. It stands in for a missing kernel, shape rule or gradient.",
    "requires": "Conditions on shapes, attrs and static inputs, each with its message.",
    "shape": "The output's shape, as a formula or `package.module:function`; for several outputs, one for each.",
    "derivative": "For an elementwise op, the derivative by each input.",
    "gradient": "The vector-Jacobian product for each input, `none`, or one `package.module:function`.",
    "batching": "The op over a leading batch axis, for `vmap`.",
    "examples": "Calls and their results, shown in the docs and run as tests.",
    "samples": "The shapes, ranges and attr values that `opwright verify` should try.",
    "numpy": "The NumPy function, or functions, that this op is.",
    "python": "How Python exposes the op.",
}
PYTHON_FIELDS = {
    "name": "The function's name, in place of the op's name in snake case.",
    "hidden": "Leave it out of the package's top level and its docs.",
    "deprecated_names": "Former names that still work, with a warning.",
}


def op_entries(path: Path, name: str, faults: Faults) -> Iterator[tuple[dict[str, Node], Scalar, Node]]:
    """Each op in the file, with the fields at the top of its document."""
    with faults:
        for document in read_documents(path, name, faults):
            with faults:
                file_fields = values.fields(document, FILE_FIELDS, faults)
                for key, node in values.entries(file_fields.get("ops")):
                    yield file_fields, key, node


def read_file(path: Path, name: str, faults: Faults) -> Iterator[Op | str]:
    """Each op in the file; for one too broken to model, just its name."""
    for file_fields, key, node in op_entries(path, name, faults):
        op = None
        with faults:
            op = _op(key, node, file_fields, faults)
        yield op or key.text


def _category(file_fields: dict[str, Node], key: Scalar) -> str:
    if "category" in file_fields:
        return values.name(file_fields["category"]).lower()
    path = PurePosixPath(key.position.source.name)
    category = re.sub(r"[- .]", "_", path.parts[0] if len(path.parts) > 1 else path.stem).lower()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", category):
        raise fault(key.position._replace(line=1, column=1), "add a `category:` at the top of the file")
    return category


def _op(key: Scalar, node: Node, file_fields: dict[str, Node], faults: Faults) -> Op | None:
    if not re.fullmatch(r"_?[A-Z][A-Za-z0-9_]*", key.text) or keyword.iskeyword(key.text):
        raise fault(key.position, f"`{key.text}` is not a valid op name; use CamelCase in ASCII, as in `MatMul`")
    count = len(faults.found)
    fields = values.fields(node, OP_FIELDS, faults)
    # A misspelt field is probably the one that is missing, so it is reported once.
    if len(faults.found) == count:
        if "summary" not in fields:
            faults.add(key.position, f"`{key.text}` needs a `summary`")
        if "kernel" not in fields and "decomposition" not in fields:
            faults.add(key.position, f"`{key.text}` needs a `kernel` or a `decomposition`; `kernel: none` defers it")
    signature = read_signature(fields, faults)
    declared = [len(values.entries(fields.get(part))) for part in signature._fields]
    is_whole = declared == list(map(len, signature))
    if isinstance(node, Mapping) and len(fields) < len(node.entries) and not all(declared):
        is_whole = False

    readers: dict[str, Callable[[Node], Any]] = {
        "summary": read_summary,
        "description": read_description,
        "traits": lambda traits: tuple(dict.fromkeys(values.choice(t, TRAITS, "trait") for t in values.items(traits))),
        "kernel": lambda kernel: None if values.is_none(kernel) else values.reference(kernel) or parse_formula(kernel),
        "decomposition": parse_formula,
        "batching": lambda batching: values.reference(batching) or parse_formula(batching),
        "requires": lambda requires: _requirements(requires, faults),
        "numpy": lambda names: tuple(map(_numpy_name, values.items(names))),
        "python": lambda python: read_python(python, PythonOptions(naming.function_name(key.text)), faults),
    }
    if is_whole:
        readers["shape"] = lambda shape: _shape(shape, signature, faults)
        readers["examples"] = lambda examples: _examples(examples, signature, faults)
        readers["samples"] = lambda samples: read_samples(samples, signature, faults)
    read: dict[str, Any] = {"summary": "", "description": "", "python": PythonOptions(naming.function_name(key.text))}
    for field, value in fields.items():
        if field in readers:
            with faults:
                read[field] = readers[field](value)
    if not is_whole:
        return None
    with faults:
        read["gradient"] = _gradient(fields, signature, faults)
    imports = {
        values.name(alias): values.dotted_name(module) for alias, module in values.entries(file_fields.get("imports"))
    }
    if "traits" in fields and "traits" not in read:
        return None
    return Op(key.text, key.position, _category(file_fields, key), imports, **signature._asdict(), **read)


def read_summary(node: Node) -> str:
    summary = " ".join(values.text(node).split())
    if not summary:
        raise fault(node.position, "the summary is empty")
    return summary


def read_description(node: Node) -> str:
    return values.text(node).strip()


def read_python(node: Node, base: PythonOptions, faults: Faults) -> PythonOptions:
    def function_name(name_node: Node) -> str:
        name = values.name(name_node)
        if naming.is_reserved(name):
            raise fault(name_node.position, f"`{name}` is reserved, so it cannot name a function")
        return name

    fields = values.fields(node, PYTHON_FIELDS, faults)
    former = fields.get("deprecated_names")
    return PythonOptions(
        function_name(fields["name"]) if "name" in fields else base.name,
        values.boolean(fields["hidden"]) if "hidden" in fields else base.hidden,
        tuple(map(function_name, values.items(former))) if former else base.deprecated_names,
    )


def _numpy_name(node: Node) -> str:
    name = values.dotted_name(node).removeprefix("np.")
    return name if name.startswith(("numpy.", "scipy.")) else f"numpy.{name}"


def _requirements(node: Node, faults: Faults) -> tuple[Requirement, ...]:
    requirements = []
    for group in values.items(node):
        for condition, message in values.entries(group):
            with faults:
                requirements.append(Requirement(parse_formula(condition, single=True), read_summary(message)))
    return tuple(requirements)


def _shape(node: Node, signature: Signature, faults: Faults) -> Formula | Reference | dict[str, Formula]:
    def formula(item: Node) -> Formula:
        return parse_list(item) if isinstance(item, Sequence) else parse_formula(item)

    if not isinstance(node, Mapping):
        return values.reference(node) or formula(node)
    by_output = values.fields(node, [output.name for output in signature.outputs], faults, "output")
    return {name: formula(item) for name, item in by_output.items()}


def _examples(node: Node, signature: Signature, faults: Faults) -> tuple[Example, ...]:
    examples = []
    for item in values.items(node):
        with faults:
            examples.append(read_example(item, signature, faults))
    return tuple(examples)


def _gradient(fields: dict[str, Node], signature: Signature, faults: Faults) -> dict[str, InputGradient] | Reference:
    names = [argument.name for argument in signature.inputs]
    rules: dict[str, InputGradient] = {}
    for field in ("derivative", "gradient"):
        if (node := fields.get(field)) is None:
            continue
        if field == "gradient" and (function := values.reference(node)):
            if rules:
                raise fault(node.position, "a gradient function covers every input, so it cannot go with `derivative`")
            return function
        if values.is_none(node):
            rules = dict.fromkeys(names, InputGradient(None)) | rules
            continue
        known = names + [f"{name}_" for name in names if name == "grad" or keyword.iskeyword(name)]
        for spelling, item in values.fields(node, known, faults, "input").items():
            name = spelling if spelling in names else spelling[:-1]
            if name in rules:
                faults.add(item.position, f"`{name}` has both a derivative and a gradient")
            with faults:
                rules[name] = InputGradient(
                    None if values.is_none(item) else parse_formula(item), field == "derivative"
                )
    return rules

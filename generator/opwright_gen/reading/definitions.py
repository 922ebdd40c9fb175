"""Reading a definition file into ops."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from opwright_gen import naming
from opwright_gen.diagnostics import Faults, fault, nearest, suggestion
from opwright_gen.formulas.syntax import parse_formula
from opwright_gen.model import (
    TRAITS,
    Argument,
    Attr,
    Example,
    Formula,
    InputGradient,
    Op,
    PythonOptions,
    Reference,
    Requirement,
)
from opwright_gen.reading import values
from opwright_gen.reading.calls import read_example, read_samples
from opwright_gen.reading.documents import read_documents, read_source
from opwright_gen.reading.fields import FILE_FIELDS, OP_FIELDS, OP_NAME, PYTHON_FIELDS, TENSORFLOW_NAME
from opwright_gen.reading.nodes import Mapping, Node, Scalar
from opwright_gen.reading.prose import read_description, read_references, read_summary
from opwright_gen.reading.signature import Signature, read_signature, with_stand_ins

_NUMPY_SUBMODULES = ("char", "emath", "fft", "lib", "linalg", "ma", "polynomial", "random", "rec", "strings")


class Sketch(NamedTuple):
    """An op whose signature or traits have faults."""

    name: str
    op: Op | None = None
    """With stand-ins for what could not be read; `None` if even its names are in doubt."""


def op_entries(path: Path, name: str, faults: Faults) -> Iterator[tuple[dict[str, Node], Scalar, Node]]:
    """Each op in the file, with the fields at the top of its document."""
    with faults:
        for document in read_documents(read_source(path, name), faults):
            with faults:
                file_fields = values.fields(document, FILE_FIELDS, faults)
                for key, node in values.entries(file_fields.get("ops")):
                    yield file_fields, key, node


def read_file(path: Path, name: str, faults: Faults) -> Iterator[Op | Sketch]:
    for file_fields, key, node in op_entries(path, name, faults):
        op: Op | Sketch = Sketch(key.text)
        with faults:
            op = _op(key, node, file_fields, faults)
        yield op


def _category(file_fields: dict[str, Node], key: Scalar) -> str:
    if "category" in file_fields:
        return values.name(file_fields["category"]).lower()
    path = PurePosixPath(key.position.source.name)
    category = re.sub(r"[- .]", "_", path.parts[0] if len(path.parts) > 1 else path.stem).lower()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", category):
        raise fault(key.position._replace(line=1, column=1), "add a `category:` at the top of the file")
    return category


def _op(key: Scalar, node: Node, file_fields: dict[str, Node], faults: Faults) -> Op | Sketch:
    if not re.fullmatch(OP_NAME, key.text) or keyword.iskeyword(key.text):
        raise fault(key.position, f"`{key.text}` is not a valid op name; use CamelCase in ASCII, as in `MatMul`")
    fields = values.fields(node, OP_FIELDS, faults)
    # An unknown field is probably the one that is missing, so it is reported once.
    has_all_fields = not isinstance(node, Mapping) or len(fields) == len(node.entries)
    if has_all_fields:
        if "summary" not in fields:
            faults.add(key.position, f"`{key.text}` needs a `summary`")
        if "kernel" not in fields and "decomposition" not in fields:
            faults.add(key.position, f"`{key.text}` needs a `kernel` or a `decomposition`; `kernel: none` defers it")
    signature = read_signature(fields, faults)
    declared = [len(values.entries(fields.get(part))) for part in signature._fields]
    is_whole = declared == list(map(len, signature))
    has_all_names = has_all_fields or all(declared[:2])
    if not is_whole:
        signature = with_stand_ins(signature, fields)

    parameters: list[Argument | Attr] | None = None
    if has_all_names and is_whole:
        parameters = [*signature.inputs, *signature.attrs]
    readers: dict[str, Callable[[Node], Any]] = {
        "summary": read_summary,
        "description": read_description,
        "references": read_references,
        "traits": lambda traits: tuple(dict.fromkeys(values.choice(t, TRAITS, "trait") for t in values.items(traits))),
        "kernel": lambda kernel: None if values.is_none(kernel) else values.reference(kernel) or parse_formula(kernel),
        "decomposition": parse_formula,
        "batching": lambda batching: values.reference(batching) or parse_formula(batching),
        "tracing": _tracing,
        "tensorflow_name": _tensorflow_name,
        "requires": lambda requires: _requirements(requires, faults),
        "domain": lambda domain: _requirements(domain, faults),
        "numpy": lambda names: tuple(_numpy_name(name, _imports(file_fields)) for name in values.items(names)),
        "python": lambda python: read_python(python, PythonOptions(naming.function_name(key.text)), parameters, faults),
    }
    if has_all_names:
        readers["shape"] = lambda shape: _shape(shape, signature, faults)
    if has_all_names and is_whole:
        readers["examples"] = lambda examples: _examples(examples, signature, faults)
        readers["samples"] = lambda samples: read_samples(samples, signature, faults)
    read: dict[str, Any] = {"summary": "", "description": "", "python": PythonOptions(naming.function_name(key.text))}
    for field, value in fields.items():
        if field in readers:
            with faults:
                read[field] = readers[field](value)
    if not has_all_names:
        return Sketch(key.text)
    with faults:
        read["gradient"] = _gradient(fields, signature, faults)
    imports = _imports(file_fields)
    op = Op(key.text, key.position, _category(file_fields, key), imports, **signature._asdict(), **read)
    return op if is_whole and has_all_fields and ("traits" in read) == ("traits" in fields) else Sketch(op.name, op)


def read_python(
    node: Node, base: PythonOptions, declared: Sequence[Argument | Attr] | None, faults: Faults
) -> PythonOptions:
    """`declared` holds the op's inputs and attrs, or is `None` if they could not all be read."""

    def function_name(name_node: Node) -> str:
        name = values.name(name_node)
        if naming.is_reserved(name):
            raise fault(name_node.position, f"`{name}` is reserved, so it cannot name a function")
        return name

    fields = values.fields(node, PYTHON_FIELDS, faults)
    former, order = fields.get("deprecated_names"), fields.get("parameters")
    return PythonOptions(
        function_name(fields["name"]) if "name" in fields else base.name,
        values.boolean(fields["hidden"]) if "hidden" in fields else base.hidden,
        tuple(map(function_name, values.items(former))) if former else base.deprecated_names,
        _read_parameter_order(order, declared, faults) if order and declared is not None else base.parameters,
    )


def _read_parameter_order(node: Node, declared: Sequence[Argument | Attr], faults: Faults) -> tuple[str, ...]:
    known = {item.parameter: item for item in declared} | {item.name: item for item in declared}
    order: list[str] = []
    for entry in values.items(node):
        name = values.name(entry)
        if (item := known.get(name)) is None:
            faults.add(entry.position, f"`{name}` is not an input or an attr of this op{suggestion(name, known)}")
        elif isinstance(item, Attr) and item.inferred:
            faults.add(entry.position, f"`{name}` follows from the inputs, so it is not a parameter; remove it")
        elif item.name in order:
            faults.add(entry.position, f"`{name}` is listed twice; remove one")
        else:
            order.append(item.name)
    return tuple(order)


def _tensorflow_name(node: Node) -> str:
    name = values.text(node)
    if not re.fullmatch(TENSORFLOW_NAME, name):
        raise fault(node.position, f"`{name}` cannot name an op in TensorFlow; write it as in `Addons>Gelu`")
    return name


def _tracing(node: Node) -> Reference:
    function = values.reference(node)
    if function is None:
        raise fault(node.position, "expected `package.module:function`")
    return function


def _imports(file_fields: dict[str, Node]) -> dict[str, str]:
    return {
        values.name(alias): values.dotted_name(module) for alias, module in values.entries(file_fields.get("imports"))
    }


def _numpy_name(node: Node, imports: dict[str, str]) -> str:
    """The function's full name. Whether its module has it is for `verify` to say, since that takes an import."""
    name = values.dotted_name(node)
    first, _, rest = name.partition(".")
    modules = {"numpy": "numpy", "scipy": "scipy"} | imports | {"np": "numpy"}
    if rest and first in modules:
        return f"{modules[first]}.{rest}"
    if rest and first not in _NUMPY_SUBMODULES:
        raise fault(
            node.position,
            f"`{first}` is not a module of NumPy or an alias in `imports`; "
            "write a name such as `tanh`, `linalg.det` or `scipy.special.erf`",
        )
    return f"numpy.{name}"


def _requirements(node: Node, faults: Faults) -> tuple[Requirement, ...]:
    requirements = []
    for group in values.items(node):
        for condition, message in values.entries(group):
            with faults:
                requirements.append(Requirement(parse_formula(condition, single=True), read_summary(message)))
    return tuple(requirements)


def _shape(node: Node, signature: Signature, faults: Faults) -> Formula | Reference | dict[str, Formula]:
    outputs = [output.name for output in signature.outputs]
    if isinstance(node, Mapping):
        return {name: parse_formula(item) for name, item in values.fields(node, outputs, faults, "output").items()}
    match rule := values.reference(node) or parse_formula(node):
        case Formula(result=ast.Call(func=ast.Name(id="shape" | "broadcast" | "merge"))) if len(outputs) > 1:
            return dict.fromkeys(outputs, rule)  # plainly one shape, so it is that of every output
    return rule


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
        if isinstance(node, Scalar) and not values.is_null(node):
            key_text = ", ".join(names) if field == "gradient" else names[0] if names else "x"
            raise fault(node.position, f"expected a mapping from inputs to formulas, as in `{key_text}: ...`")
        for key, item in values.entries(node):
            with faults:
                if isinstance(item, Scalar) and not item.text:
                    way_out = "write one or `none`, and inside `{...}` quote a key that lists several inputs"
                    raise fault(key.position, f"`{key.text}` has no formula; {way_out}")
                inputs = _named_inputs(key, names, faults)
                if len(inputs) > 1 and field == "derivative":
                    raise fault(key.position, "a derivative is by one input; give each its own, or write a `gradient`")
                for name in (name for name in inputs if name in rules):
                    is_mixed = rules[name].is_derivative != (field == "derivative")
                    problem = "both a derivative and a gradient" if is_mixed else "two rules; remove one"
                    faults.add(item.position, f"`{name}` has {problem}")
                formula = None if values.is_none(item) else parse_formula(item)
                joint_inputs = inputs if len(inputs) > 1 else ()
                rules |= dict.fromkeys(inputs, InputGradient(formula, field == "derivative", joint_inputs))
    return rules


def _named_inputs(key: Scalar, names: list[str], faults: Faults) -> tuple[str, ...]:
    """The inputs that a rule is for. Its key is one name, or several with commas between them."""
    known = {name: name for name in names}
    known = {f"{name}_": name for name in names if name == "grad" or keyword.iskeyword(name)} | known
    inputs = []
    for part in re.finditer(r"(?:^|(?<=,))\s*([^,]*)", key.text):
        position, spelling = key.position_at(part.start(1)), part[1].strip()
        if spelling not in known:
            faults.add(position, f"unknown input `{spelling}`{suggestion(spelling, known)}")
        name = known.get(spelling) or known.get(nearest(spelling, known, likeness=0.75) or "", spelling)
        if name in inputs:
            raise fault(position, f"`{spelling}` is listed twice; remove one")
        inputs.append(name)
    return tuple(inputs)

"""Writes docs/api.md from the runtime's docstrings. Run it after changing one that the page shows."""

import ast
import inspect
import itertools
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """\
<!-- scripts/write_api_reference.py writes this page. Edit the docstrings, and then run it. -->
# API reference

The functions and classes of `opwright`, and those of its modules that extensions use. Each op has a page in the
reference site that [`opwright docs`](command-line.md) builds."""


def list_exports(module: str) -> list[str]:
    names = sorted(pkgutil.resolve_name(module).__all__, key=str.lower)
    return [f"{module}.{name}" for name in names if not inspect.ismodule(pkgutil.resolve_name(f"{module}:{name}"))]


def list_sections() -> dict[str, list[str]]:
    errors = [name for name in list_exports("opwright") if name.endswith("Error")]
    records = [f"opwright.core.op.{name}" for name in ("Argument", "Attr")]
    graphs = [f"opwright.graph.ir.{name}" for name in ("Function", "Node", "Tensor")]
    return {
        "Functions and classes": [name for name in list_exports("opwright") if name not in (*errors, "opwright.Op")],
        "Errors": errors,
        "What transforms return": ["opwright.compilation.jit.Jitted", "opwright.tensorflow.model.Model"],
        "What hooks are given": ["opwright.Op", *records, "opwright.core.tracers.Trace", *graphs],
        "Passes and their registrations": [
            *list_exports("opwright.graph.passes"),
            *list_exports("opwright.graph.passes.models"),
        ],
        "Other registrations": [
            "opwright.graph.shortcuts.shortcut",
            "opwright.backends.numpy.blas_threads.calls_blas",
            "opwright.backends.primitives.reduction.reduces",
            "opwright.tensorflow.exporting.corrections.corrects",
        ],
        "Testing": list_exports("opwright.testing"),
    }


def parse_definition(value: Any) -> Any:
    """Return the syntax tree of a function or class. Unlike the object, it has the docstrings of attributes."""
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def format_docstring(text: str) -> str:
    """Turn each section of a Google-style docstring into Markdown: a list if it names things, or else a paragraph."""

    def format_section(section: re.Match[str]) -> str:
        title, body = section[1], textwrap.dedent(section[2]).rstrip()
        if title in ("Returns", "Yields"):
            return f"**{title}:** {body}\n"
        return f"**{title}:**\n\n" + re.sub(r"(?m)^([*\w]+): ", r"- `\1`: ", body) + "\n"

    return re.sub(r"(?m)^(Args|Attributes|Raises|Returns|Yields):\n((?:    .*\n?)+)", format_section, text).rstrip()


def format_signature(name: str, function: ast.FunctionDef) -> str:
    """Spell the parameters as a caller sees them: without `self`, and without the types that the text explains."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({re.sub(r'^self(, |$)', '', ast.unparse(function.args))})"


def describe_members(definition: ast.ClassDef) -> Iterator[str]:
    """Yield a list item for each public attribute, property and method that has a docstring."""
    for member, following in itertools.pairwise([*definition.body, ast.Pass()]):
        match member, following:
            case ast.FunctionDef(name=name), _ if text := ast.get_docstring(member):
                is_property = any("property" in ast.unparse(decorator) for decorator in member.decorator_list)
                label = name if is_property else format_signature(name, member)
            case ast.AnnAssign(target=ast.Name(id=label)), ast.Expr(value=ast.Constant(value=str(text))):
                text = inspect.cleandoc(text)
            case _:
                continue
        if not label.startswith("_"):
            yield f"- **`{label}`**: {textwrap.indent(format_docstring(text), '  ').lstrip()}"


def describe(name: str) -> Iterator[str]:
    """Yield the paragraphs of one entry."""
    value = pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    definition = parse_definition(value)
    if not (text := ast.get_docstring(definition)):
        raise ValueError(f"{name} is public, so it needs a docstring")
    yield f"### `{name}`"
    is_class = isinstance(definition, ast.ClassDef)
    functions = (
        [node for node in definition.body if getattr(node, "name", "") == "__init__"] if is_class else [definition]
    )
    # Only the classes that users make themselves describe their constructor's arguments.
    for function in functions if not is_class or "Args:" in text else ():
        yield f"```text\n{format_signature(definition.name, function)}\n```"
    if is_class and issubclass(value, Exception):
        yield f"A subclass of {' and '.join(f'`{base.__name__}`' for base in value.__bases__)}."
    yield format_docstring(text)
    if is_class and (members := list(describe_members(definition))):
        yield "\n".join(members)


def render_page() -> str:
    paragraphs = [INTRODUCTION]
    for title, names in list_sections().items():
        paragraphs += [f"## {title}", *(paragraph for name in names for paragraph in describe(name))]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render_page(), "utf-8")

"""Values and text from definitions as Python source, in which text can only ever be text."""

from __future__ import annotations

import math
import re
from typing import Any

from opwright_gen.diagnostics import printable
from opwright_gen.model import TypedLiteral


def literal(value: Any) -> str:
    if isinstance(value, str):
        text = repr(value)
        return f'"{text[1:-1]}"' if '"' not in value else text
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return repr(value)
    if isinstance(value, TypedLiteral):
        return f"rt.array({literal(value.value)}, {literal(value.dtype)})"
    if isinstance(value, tuple):
        return tuple_of([literal(item) for item in value])
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(key)}: {literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, float):
        return "rt.nan" if math.isnan(value) else "rt.inf" if value > 0 else "-rt.inf"
    if isinstance(value, complex) and not (math.isfinite(value.real) and math.isfinite(value.imag)):
        return f"rt.complex_number({literal(value.real)}, {literal(value.imag)})"
    return "..." if value is ... else repr(value)


def tuple_of(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def docstring(text: str) -> str:
    """A docstring for a function's body, whose value is `text` indented."""
    escaped = re.sub(r'"(?=""|"?\Z)', r'\\"', text.rstrip(" ").replace("\\", "\\\\"))
    lines = [printable(line.rstrip(" ")) for line in escaped.split("\n")]
    if len(lines) == 1:
        return f'"""{lines[0]}"""'
    return "\n".join([f'"""{lines[0]}', *(line and f"    {line}" for line in lines[1:]), '    """'])

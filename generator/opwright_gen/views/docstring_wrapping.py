"""Fitting the text of a docstring to the width of a line of code."""

from __future__ import annotations

import re
import textwrap

from opwright_gen.views.wrapping import WIDEST_LINE, wrap_code

_WIDTH = WIDEST_LINE - len('    """')
_NOT_A_PARAGRAPH = re.compile(r"\s|[-*+|#>]|\d+[.)] |\$\$")


def wrap_docstring(text: str) -> str:
    """Fenced code and Python sessions stay as they are, since their line breaks have a meaning."""
    blocks, is_fenced, is_examples = [], False, False
    for block in text.split("\n\n"):
        lines, fences = block.split("\n"), len(re.findall(r"^ *(```|~~~)", block, re.MULTILINE))
        is_examples = lines[0] == "Examples:" or (is_examples and block.startswith(" "))
        if max(map(len, lines)) > _WIDTH and not (is_fenced or fences or ">>>" in block):
            if is_examples:
                lines = [part for line in lines for part in _wrap_example(line)]
            elif any(map(_NOT_A_PARAGRAPH.match, lines)):
                lines = [part for line in lines for part in _wrap_text(line, hanging="    ")]
            else:
                lines = _wrap_text(" ".join(lines))
        is_fenced ^= fences % 2 == 1
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _wrap_text(line: str, hanging: str = "") -> list[str]:
    if len(line) <= _WIDTH:
        return [line]
    indent = line[: len(line) - len(line.lstrip())] + hanging
    return textwrap.wrap(line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _wrap_example(line: str) -> list[str]:
    """A call is broken as code is, and the comment with its result moves below it."""
    if len(line) <= _WIDTH:
        return [line]
    call, separator, result = line.rpartition(")  # ") if ")  # " in line else (line, "", "")
    code = [part.removeprefix("    ") for part in wrap_code(f"    {call}{separator[:1]}").split("\n")]
    return code + textwrap.wrap(result, _WIDTH, initial_indent="    # ", subsequent_indent="    # ")

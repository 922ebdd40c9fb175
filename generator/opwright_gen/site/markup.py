"""Markdown from definitions as HTML, with its mathematics as MathML, which browsers typeset without any script."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape

from opwright_gen.mathematics import FORMULA, MathematicsError, find_formulas, typeset_formula

_BARE_ADDRESS = re.compile(r"(?<!\S)https?://[^\s<>]*[^\s<>.,;]")


def _adjust(mathml: str) -> str:
    """Chromium does not stretch the bar of `\\overline`, so the style sheet draws it. Nor does it space `\\log x`."""
    mathml = re.sub(r"<mo[^<>]*>_</mo>(?=\s*</m(?:over|under)>)", '<mspace class="bar"></mspace>', mathml)
    return re.sub(r"<mo>&ApplyFunction;(?!</mo>\s*<mo)", '<mo class="applied">&ApplyFunction;', mathml)


def _parse_formula(state: StateInline, silent: bool) -> bool:
    formula = FORMULA.match(state.src, state.pos, state.posMax)
    if formula is None:
        return False
    try:
        mathml = typeset_formula(formula)
    except MathematicsError:
        return False  # The reader took this for part of some code, and so did not check it.
    if not silent:
        state.push("html_inline", "", 0).content = _adjust(mathml) if mathml else f"<code>{escape(formula[0])}</code>"
    state.pos = formula.end()
    return True


# With HTML off, a tag is shown as text. An image would have readers' browsers fetch any address.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_MARKDOWN.inline.ruler.before("escape", "formula", _parse_formula)


def render_blocks(text: str) -> Markup:
    # A line of a formula that starts with `-` or `+` would otherwise begin a list.
    for formula in find_formulas(text):
        text = text[: formula.start()] + formula[0].replace("\n", " ") + text[formula.end() :]
    return Markup(_MARKDOWN.render(text))


def render_line(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text))


def render_reference(text: str) -> Markup:
    """One line, in which a bare web address is a link."""
    return render_line(_BARE_ADDRESS.sub(r"<\g<0>>", text))

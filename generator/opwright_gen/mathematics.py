"""LaTeX between dollar signs in a definition's text: finding it, checking it, and typesetting it as MathML."""

from __future__ import annotations

import re
from collections.abc import Iterator

from docutils.utils.math import MathError, latex2mathml

from opwright_gen.diagnostics import nearest

# An inline formula touches both of its dollar signs, and no word touches them from outside. So prices, as in
# `$5 and $6`, and shell variables, as in `$HOME/$USER`, are not formulas.
_CHARACTER = r"(?:\\[^`]|[^\\$`\n]|\n(?![ \t]*\n))"
FORMULA = re.compile(
    rf"(?<![$\\])\$\$(?!\s*\$)(?P<display>{_CHARACTER}{{1,2000}}+)\$\$"
    rf"|(?<![0-9A-Za-z$\\])\$(?![ \n])(?P<inline>{_CHARACTER}{{1,2000}}+)(?<![ \n])\$(?![0-9A-Za-z{{($])"
)
_CODE = r"(?ms:^[ \t]*+(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t]*+(?P=fence)|\Z))|(?P<ticks>`++)(?s:.{1,500}?)(?P=ticks)"
_CODE_OR_FORMULA = re.compile(f"{_CODE}|{FORMULA.pattern}")

_TOKEN = re.compile(r"\\(?:[A-Za-z]+|.)|[{}]", re.DOTALL)
_CLOSERS = {"{": "}", r"\left": r"\right", r"\begin": r"\end"}
# These are sound LaTeX for links, files, styles and macros, which a page must not act on or cannot show.
_NOT_TYPESET = re.compile(
    r"href|url|input|include\w*|html\w+|style|class|cssId|unicode|require|\w*color\w*|text[a-z]{2}|bm|bf|rm|it|cal"
    r"|def|let|\w*newcommand|tag|label|ref|eqref|nonumber|substack|cancel|notag|over|atop|choose|emph|hline|smash|cr"
    r"|math(?:op|bin|rel|strut)"
)
# Docutils knows these commands only by other names.
_SYNONYMS = {
    r"\dots": r"\ldots ",
    r"\iff": r"\Longleftrightarrow ",
    r"\stackrel": r"\overset ",
    r"\enspace": r"\;",
    **{rf"\{size}": rf"\{size}l" for size in ("big", "Big", "bigg", "Bigg")},
    r"\lt": "<",
    r"\gt": ">",
}
_STRUCTURES = ("begin", "end", "left", "right", "middle", "sqrt", "text", "operatorname", "overset", "underset")


class MathematicsError(Exception):
    """A mistake in a formula, `offset` characters from its start."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def find_formulas(text: str) -> Iterator[re.Match[str]]:
    """Each formula outside code. Its LaTeX is in the group `display` or `inline`."""
    matches = _CODE_OR_FORMULA.finditer(text) if "$" in text else ()
    return (match for match in matches if match["display"] or match["inline"])


def typeset_formula(formula: re.Match[str]) -> str | None:
    """The formula as MathML, or `None` if it is sound LaTeX that can only be shown as written.

    Docutils builds a tree of MathML elements and escapes their text, and it has no command that makes a link.
    """
    _check_pairs(formula[0])
    # TeX takes one digit for each argument of `\frac12`, where Docutils would take the whole number.
    latex = re.sub(r"(\\[cdt]?frac) *(\d)(\d?)", r"\1{\2}\3 ", formula["display"] or formula["inline"])
    latex = _TOKEN.sub(lambda token: _SYNONYMS.get(token[0], token[0]), latex)
    try:
        return str(latex2mathml.tex2mathml(" ".join(latex.split()), as_block=bool(formula["display"])))
    except MathError as error:
        if unknown := re.match(r'Unknown LaTeX command "\\(.+)"', str(error)):
            if _NOT_TYPESET.fullmatch(unknown[1]):
                return None
            raise _describe_unknown_command(unknown[1], formula[0]) from None
        if re.match("Unsupported character|Environment .* not supported", str(error)):
            return None
        if "missing children" not in str(error):
            raise MathematicsError(str(error).rstrip(".")) from None
        raise MathematicsError(r"an argument is missing; put each in braces, as in `\frac{a}{b}` or `x^{2}`") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        # Docutils fails in these ways on a symbol that has nothing to act on.
        raise MathematicsError(
            r"cannot read it; `^` and `_` need something before them, and `&` belongs in `\begin{aligned}`"
        ) from None


def _check_pairs(formula: str) -> None:
    """Docutils would typeset a group that never ends, and drop what follows a stray `}`."""
    opened: list[re.Match[str]] = []
    for token in _TOKEN.finditer(formula):
        if token[0] in _CLOSERS:
            opened.append(token)
        elif token[0] in _CLOSERS.values():
            if not any(_CLOSERS[opener[0]] == token[0] for opener in opened):
                raise MathematicsError(f"this `{token[0]}` closes nothing; remove it", token.start())
            if _CLOSERS[opened[-1][0]] != token[0]:
                break
            opened.pop()
    if opened:
        last = opened[-1]
        raise MathematicsError(f"this `{last[0]}` is never closed; add `{_CLOSERS[last[0]]}`", last.start())


def _describe_unknown_command(name: str, formula: str) -> MathematicsError:
    tables = (table for key, table in vars(latex2mathml).items() if isinstance(table, dict) and key[0] != "_")
    commands = {key for table in tables for key in table if str(key).isalpha()} | set(_STRUCTURES)
    # Sorting puts lower case last, so `\gamma` is suggested before `\Gamma`.
    meant = nearest(name, sorted(commands))
    advice = f"did you mean `\\{meant}`?" if meant else f"for a function, write `\\operatorname{{{name}}}`"
    return MathematicsError(f"unknown command `\\{name}`; {advice}", max(formula.find(f"\\{name}"), 0))


def escape_bad_formulas(text: str) -> str:
    """Text from elsewhere, with the dollar signs of each formula that would be a fault made plain."""
    for formula in reversed([*find_formulas(text)]):
        try:
            typeset_formula(formula)
        except MathematicsError:
            text = text[: formula.start()] + re.sub(r"(?<!\\)\$", r"\\$", formula[0]) + text[formula.end() :]
    return text

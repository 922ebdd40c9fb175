"""Text from definitions inside a Markdown page, where it must not become HTML or script.

Renderers disagree about where code starts and ends, so nothing here rests on their agreeing: a block is fenced afresh,
every other backtick is ours, and what goes between backticks would be harmless outside them too.
"""

import re

from opwright_gen.diagnostics import printable
from opwright_gen.mathematics import FORMULA

_BLOCK = re.compile(
    r"^(?P<indent>[ \t]*+)(?P<fence>`{3,}+|~{3,}+) *+(?P<language>[\w+-]*+)[^`\n]*+\n"
    r"(?P<text>.*?)(?:^[ \t]*+(?P=fence)[`~]*+[ \t]*+$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_SPAN_OR_ESCAPE = re.compile(
    r"\\[\\`<{]|(?<!`)(`{1,2})(?!`)((?:[^\n]|\n(?!\s*\n)){1,500}?)(?<!`)\1(?!`)|" + FORMULA.pattern
)
_HARMLESS_INDEX = re.compile(r"\{[A-Za-z]=[\w+-]*\}")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SAFE_ADDRESS = r"(?:(?:https?://|mailto:)[^\s<>()\\`]{1,2000}+|[\w./#?=%~-]{1,2000}+)"
_HAZARD = re.compile(
    rf"""
      <(?![ =])                                 # a tag, a comment or an automatic link
    | (?<=\])\((?!{_SAFE_ADDRESS}(?:\)|[ ]"))   # a link whose address could be script
    | (?<=\]):(?![ ]*{_SAFE_ADDRESS}(?:$|[ ]))  # the same, by reference
    | \{{(?![^=`}}\n]{{0,200}}\}})              # an attribute list, as in {{onclick=...}}
    | ` | (?<=~)~(?=~)                          # the start of code that is not ours
    """,
    re.VERBOSE | re.MULTILINE,
)


def prose(text: str) -> str:
    """Markdown as written, but with HTML, and links that are neither web, mail nor relative ones, shown as text."""
    parts, end = [], 0
    for fenced in _BLOCK.finditer(text):
        lines = [line.removeprefix(fenced["indent"]) for line in fenced["text"].removesuffix("\n").split("\n")]
        parts += [_paragraphs(text[end : fenced.start()]), block("\n".join(lines), fenced["language"])]
        end = fenced.end()
    return "\n\n".join(filter(None, [*parts, _paragraphs(text[end:])]))


def _paragraphs(text: str) -> str:
    text, parts, end = _visible(text.strip("\n")), [], 0
    for found in _SPAN_OR_ESCAPE.finditer(text):
        if found[0].startswith("$"):
            spelt = _defuse_formula(" ".join(found[0].split()))
        else:
            spelt = code(found[2]) if found[1] else found[0] if found[0] == "\\\\" else _entity(found[0][1])
        parts += [_defused(text[end : found.start()]), spelt]
        end = found.end()
    return "".join([*parts, _defused(text[end:])])


def _defused(text: str) -> str:
    return _HAZARD.sub(lambda hazard: _entity(hazard[0]), text)


def _defuse_formula(formula: str) -> str:
    """A typesetter would not decode entities, so each hazard is broken by a space, which means nothing in LaTeX."""

    def add_space(hazard: re.Match[str]) -> str:
        if _HARMLESS_INDEX.match(hazard.string, hazard.start()):
            return hazard[0]
        return "< " if hazard[0] == "<" else f" {hazard[0]}"

    return _HAZARD.sub(add_space, re.sub(r"(?<!\\)((?:\\\\)*+)\\\{", r"\1\\lbrace ", formula))


def _entity(character: str) -> str:
    return "&lt;" if character == "<" else f"&#{ord(character)};"


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda control: printable(control[0]), text)


def code(text: str) -> str:
    text = _visible(" ".join(text.split()))
    if not _HAZARD.search(text):
        return text and f"`{text}`"
    spelt = re.sub(r"[^\w ,.=+/-]|(?<![^\W_])_|_(?![^\W_])", lambda symbol: _entity(symbol[0]), text)
    return f"<code>{spelt}</code>"


def block(text: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{_visible(text)}\n{fence}"


def cell(markdown: str) -> str:
    return markdown.replace("|", "\\|")

"""Breaking long lines of generated Python where a careful author would: at brackets, commas and operators.

Each line of the input is a whole statement, or a whole item between brackets that earlier lines opened.
"""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

WIDEST_LINE = 120

_INDENT = "    "
_TOKEN = re.compile(r"""(?:b?"(?:[^"\\]|\\.)*"|b?'(?:[^'\\]|\\.)*'|[\w.]+|\*\*|//|<<|>>|->|[<>=!]=|\#.*|\S) *""")
_WORD_OF_STRING = re.compile(r"(?:\\x..|\\u.{4}|\\U.{8}|\\[^n]|[^ \\]){1,60}(?: +|\\n)?| +|\\n")
# A line is broken before each operator of the first group that it holds.
_OPERATORS_LOOSEST_FIRST = (
    {"if", "else"},
    {"or"},
    {"and"},
    {"==", "!=", "<", "<=", ">", ">="},
    {"|"},
    {"&"},
    {"+", "-"},
    {"*", "/", "//", "%", "@"},
)


class _Token(NamedTuple):
    """A word, a symbol, a string or a pair of brackets, with the spaces that follow it."""

    text: str
    inside: list[_Token] | None = None


def wrap_code(code: str) -> str:
    return "\n".join(line if len(line) <= WIDEST_LINE else _wrap_line(line) for line in code.split("\n"))


def _wrap_line(line: str) -> str:
    text = line.lstrip(" ")
    if text.startswith(("#", '"""')):
        return line
    return "\n".join(_lay_out(_parse(text), line[: -len(text)], is_enclosed=text.endswith(",")))


def _parse(text: str) -> list[_Token]:
    levels: list[list[_Token]] = [[]]
    for token in _TOKEN.findall(text):
        if token[0] in "([{":
            levels.append([_Token(token)])
        elif token[0] in ")]}" and len(levels) > 1:
            group = levels.pop()
            levels[-1].append(_Token(_join(group) + token, group[1:]))
        else:
            levels[-1].append(_Token(token))
    return list(itertools.chain.from_iterable(levels))


def _join(tokens: list[_Token]) -> str:
    return "".join([token.text for token in tokens])


def _lay_out(tokens: list[_Token], indent: str, is_enclosed: bool) -> list[str]:
    """The lines of a statement or, if `is_enclosed`, of one item between brackets."""
    line = indent + _join(tokens).rstrip()
    if len(line) <= WIDEST_LINE:
        return [line]
    words = [token.text.rstrip() for token in tokens]
    start, end = _find_value(words), len(words) - (words[-1] == ",")
    if is_enclosed and "for" in words[1:]:
        first = words.index("for")
        return _break_before(tokens, [at for at in range(first, end) if words[at] in ("for", "if")], indent)
    value = tokens[start:end]
    operators = _find_loosest_operators(value)
    is_string = len(value) == 1 and value[0].text.rstrip()[-1] in "\"'"
    if is_enclosed and not start and operators:
        return _break_before(tokens, operators, indent)
    if is_string and is_enclosed and len(tokens) == 1:
        return _break_string(words[0], indent)
    brackets = [at for at, token in enumerate(tokens) if token.inside]
    if is_string or (start and value and words[start] != "(" and (operators or not brackets)):
        return _break_brackets([*tokens[:start], _Token(f"({_join(value)})", value), *tokens[end:]], start, indent)
    if not brackets:
        return [line]
    return _break_brackets(tokens, max(brackets, key=lambda at: len(tokens[at].text)), indent)


def _find_value(words: list[str]) -> int:
    """Where the expression starts that follows `return`, `import`, `name =`, `key:` or a lambda's parameters."""
    if words[0] == "def":
        return 0
    return max((at + 1 for at, word in enumerate(words[:-1]) if word in ("return", "import", "=", ":")), default=0)


def _find_loosest_operators(tokens: list[_Token]) -> list[int]:
    """An operator has a space on each side, unlike a sign or the star of an unpacked argument."""
    spaced = [(at, token.text[:-1]) for at, token in enumerate(tokens) if at and token.text[-1] == " "]
    for operators in _OPERATORS_LOOSEST_FIRST:
        if places := [at for at, word in spaced if word in operators]:
            return places
    return []


def _break_before(tokens: list[_Token], places: list[int], indent: str) -> list[str]:
    parts = [tokens[start:end] for start, end in itertools.pairwise([0, *places, len(tokens)])]
    return [line for part in parts for line in _lay_out(part, indent, is_enclosed=True)]


def _break_brackets(tokens: list[_Token], at: int, indent: str) -> list[str]:
    text, inside = tokens[at]
    assert inside is not None
    closing = _Token(text[len(text.rstrip()) - 1 :])
    head = _lay_out([*tokens[:at], _Token(text[0])], indent, is_enclosed=False)
    tail = _lay_out([closing, *tokens[at + 1 :]], indent, is_enclosed=False)
    return [*head, *_lay_out_items(inside, indent + _INDENT), *tail]


def _lay_out_items(tokens: list[_Token], indent: str) -> list[str]:
    """All on one line if they fit, or else one to a line. Numbers and short strings fill their lines."""
    items = _split_at_commas(tokens)
    if len(items) == 1 or len(indent + _join(tokens)) <= WIDEST_LINE:
        return _lay_out(tokens, indent, is_enclosed=True)
    texts = [_join(item) for item in items]
    if all(len(text) < 24 and text[0] in "-0123456789\"'" and ":" not in text for text in texts):
        return [indent + line.rstrip() for line in _fill([f"{text}, " for text in texts], WIDEST_LINE - len(indent))]
    return [line for item in items for line in _lay_out([*item, _Token(",")], indent, is_enclosed=True)]


def _split_at_commas(tokens: list[_Token]) -> list[list[_Token]]:
    items: list[list[_Token]] = [[]]
    is_binding = False  # The commas between the names that `lambda` or `for` binds separate no items.
    for token in tokens:
        word = token.text.rstrip()
        is_binding = word in ("lambda", "for") or (is_binding and word not in (":", "in"))
        if word == "," and not is_binding:
            items.append([])
        else:
            items[-1].append(token)
    return items if items[-1] else items[:-1]


def _break_string(literal: str, indent: str) -> list[str]:
    """Adjacent literals, which Python joins again."""
    quote = literal[-1]
    opening = literal[: literal.index(quote) + 1]
    pieces = _fill(_WORD_OF_STRING.findall(literal[len(opening) : -1]), WIDEST_LINE - len(indent + opening + quote))
    return [f"{indent}{opening}{piece}{quote}" for piece in pieces or [""]]


def _fill(words: list[str], width: int) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and len(lines[-1] + word) <= width:
            lines[-1] += word
        else:
            lines.append(word)
    return lines

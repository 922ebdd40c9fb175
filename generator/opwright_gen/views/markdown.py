"""Text from definitions inside a Markdown page, where it must not become HTML."""

import re

_CODE = re.compile(r"^(`{3,})[\w+-]*\n.*?^\1$|(?<![`\\])(`+)[^`\n]+\2(?!`)", re.MULTILINE | re.DOTALL)


def prose(text: str) -> str:
    """Markdown as written, but with any HTML outside code shown as text."""
    parts, end = [], 0
    for code_span in _CODE.finditer(text):
        parts += [text[end : code_span.start()].replace("<", "&lt;"), code_span[0]]
        end = code_span.end()
    return "".join([*parts, text[end:].replace("<", "&lt;")])


def _fence(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))


def code(text: str) -> str:
    text = " ".join(text.split())
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return text and f"{fence}{padding}{text}{padding}{fence}"


def block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}python\n{text}\n{fence}"


def cell(markdown: str) -> str:
    return markdown.replace("|", "\\|")

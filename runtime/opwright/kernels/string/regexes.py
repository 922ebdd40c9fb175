"""Regular expressions. RE2 has TensorFlow's syntax, and no pattern in a model can make it take exponential time."""

from __future__ import annotations

import functools
import re
from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.string.text import as_bytes, map_elements
from opwright.system.optional_imports import import_optional


@functools.lru_cache(maxsize=64)
def _compile(pattern: str | bytes) -> Any:
    """Without the cache, a call on a few strings takes twice as long."""
    re2 = import_optional("re2", "google-re2")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(as_bytes(pattern), options)
    except re2.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error.args[0].decode(errors='replace')}") from None


def match_whole(texts: Array, pattern: str | bytes) -> Array:
    return map_elements(_compile(pattern).fullmatch, texts, bool)


def _parse_rewrite(rewrite: str | bytes, groups: int) -> list[bytes | int]:
    """Split a replacement into literal text and the numbers of the groups that it refers to."""
    parts: list[Any] = re.split(rb"\\(.?)", as_bytes(rewrite), flags=re.DOTALL)
    if not all(escape == b"\\" or (escape.isdigit() and int(escape) <= groups) for escape in parts[1::2]):
        raise ValueError(f"in {rewrite!r}, a backslash must come before another or before a group from 0 to {groups}")
    parts[1::2] = [escape if escape == b"\\" else int(escape) for escape in parts[1::2]]
    return parts


def replace(texts: Array, pattern: str | bytes, rewrite: str | bytes, everywhere: bool) -> Array:
    expression = _compile(pattern)
    template = _parse_rewrite(rewrite, expression.groups)

    def replace_in(text: bytes) -> bytes:
        pieces: list[bytes] = []
        done = 0
        for match in expression.finditer(text):
            start, end = match.span()
            # An empty match does not count straight after another match, or inside a character.
            if start == end and ((pieces and start == done) or b"\x80" <= text[start : start + 1] < b"\xc0"):
                continue
            pieces.append(text[done:start])
            for part in template:
                pieces.append(part if isinstance(part, bytes) else match[part] or b"")
            done = end
            if not everywhere:
                break
        return b"".join(pieces) + text[done:]

    return map_elements(replace_in, texts)

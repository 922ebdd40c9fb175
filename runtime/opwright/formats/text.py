"""Protobuf's text format."""

import re
from typing import Any

from google.protobuf import text_format

# The first three alternatives pass over strings and comments, in which brackets mean nothing.
_ANY_CONTENT = re.compile(
    r""" "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | \#.*
    | \[ \s* type\.googleapis\.com/[\w.]*\.(\w+) \s* \] """,
    re.VERBOSE,
)


def parse_text(text: str, message: Any) -> Any:
    """Fill in `message`, passing over the fields that our schema lacks. A fault is a `ValueError`."""
    if "type.googleapis.com/" in text:  # our schema has the content of an `Any` as a field, named after its type
        text = _ANY_CONTENT.sub(lambda found: f" {found[1]} " if found[1] else found[0], text)
    try:
        return text_format.Parse(text, message, allow_unknown_field=True, allow_unknown_extension=True)
    except text_format.ParseError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("its messages are nested too deeply") from None

"""Protobuf's text format."""

import re
from typing import Any

from google.protobuf import text_format


def parse_text(text: str, message: Any) -> Any:
    """Fill in `message`, passing over the fields that our schema lacks. A fault is a `ValueError`."""
    text = re.sub(r"(?m)^([ \t]*)\[type\.googleapis\.com/[\w.]*\.(\w+)\]", r"\1\2", text)  # the content of an `Any`
    try:
        return text_format.Parse(text, message, allow_unknown_field=True, allow_unknown_extension=True)
    except text_format.ParseError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("its messages are nested too deeply") from None

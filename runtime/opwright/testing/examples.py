"""Running the examples of a definition."""

from __future__ import annotations

import doctest
import importlib
import re
from typing import Any

import numpy as np

import opwright
from opwright.core.op import Example, Op
from opwright.testing.calls import Call
from opwright.testing.comparing import require_literal
from opwright.testing.reports import Mismatch


def check_results(call: Call, example: Example) -> None:
    op, returns = call.op, example.returns or {}
    results = op.split(op.function(**(example.arguments or {})))
    for output, found in zip(op.outputs, results, strict=True):
        if output.name not in returns:
            continue
        expected = returns[output.name]
        if not output.length:
            require_literal(found, expected, f"`{output.name}`")
        elif len(found) != len(expected):
            raise Mismatch(f"`{output.name}` has {len(found)} items, but the example has {len(expected)}")
        else:
            for index, pair in enumerate(zip(found, expected, strict=True)):
                require_literal(*pair, f"`{output.name}[{index}]`")


def check_doctest(op: Op, text: str) -> None:
    test = doctest.DocTestParser().get_doctest(text, _scope(op, text), op.name, op.location, 0)
    runner = doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    try:
        runner.run(test)
    except doctest.DocTestFailure as failure:
        line = failure.example
        raise Mismatch(f"`{line.source.strip()}` gives {failure.got.strip()!r}, not {line.want.strip()!r}") from None
    except doctest.UnexpectedException as failure:
        raise Mismatch(f"`{failure.example.source.strip()}` raises {failure.exc_info[1]!r}") from None


def _scope(op: Op, text: str) -> dict[str, Any]:
    """Only the functions that `text` mentions are looked up, since each look-up may import a category."""
    package = importlib.import_module(op.package)
    mentioned = set(re.findall(r"\w+", text)).intersection(package.__all__)
    functions = {name: getattr(package, name) for name in mentioned}
    return {**functions, op.public_function.__name__: op.public_function, "np": np, "ow": opwright}

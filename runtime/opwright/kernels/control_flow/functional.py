"""Control flow. These only call functions and test predicates, so they work on tracers too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import DType, name_of
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand, from_literal, is_literal


def results_of(function: Callable[..., Any], arguments: Sequence[Any], dtypes: Sequence[DType]) -> list[Any]:
    """What `function` returns, as a list in these dtypes."""
    result = function(*arguments)
    values = result if isinstance(result, (list, tuple)) else [] if result is None else [result]
    if len(values) != len(dtypes):
        raise ValueError(f"the function returned {len(values)} values, but must return {len(dtypes)}")
    return [
        v if getattr(v, "dtype", None) is dtype else _in_dtype(v, dtype)
        for v, dtype in zip(values, dtypes, strict=False)
    ]


def _in_dtype(value: Any, dtype: DType) -> Any:
    value = from_literal(value, dtype) if is_literal(value) else as_operand(value)
    if value.dtype != dtype:
        raise TypeError(f"the function returned {name_of(value.dtype)} where it must return {name_of(dtype)}")
    return value


def truth(value: Any) -> bool:
    """A scalar holds unless it is zero or empty text; anything else holds unless it has no elements."""
    return bool(value) if value.shape == () else 0 not in value.shape


def chosen_case(index: Any, branches: Sequence[Any]) -> Any:
    """An index out of range chooses the last branch."""
    return branches[int(index)] if 0 <= index < len(branches) else branches[-1]


def predicate(condition: Callable[..., Any], state: Sequence[Any]) -> Any:
    result = condition(*state)
    if isinstance(result, (list, tuple)):
        if len(result) != 1:
            raise ValueError(f"the loop's condition must return one value, got {len(result)}")
        result = result[0]
    return result if isinstance(result, (np.ndarray, Tracer)) else as_operand(result)


def next_state(body: Callable[..., Any], state: Sequence[Any]) -> list[Any]:
    return results_of(body, state, [value.dtype for value in state])


def loop(state: list[Any], condition: Callable[..., Any], body: Callable[..., Any]) -> list[Any]:
    while truth(predicate(condition, state)):
        state = next_state(body, state)
    return state


def summary(data: Sequence[Any], most: int) -> str:
    """The first elements of each array, in brackets."""
    shown = (np.ravel(item)[: most if most >= 0 else None].tolist() for item in data)
    texts = (" ".join(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in item) for item in shown)
    return " ".join(f"[{text}]" for text in texts)


def check(condition: Any, data: Sequence[Any], summarize: int) -> None:
    if not condition:
        raise ValueError(f"assertion failed: {summary(data, summarize)}")


def unfed() -> None:
    raise ValueError("a placeholder has no value of its own; make it with Scope.placeholder, and feed it")

"""Calls, branches and loops. These kernels only call functions and test predicates, so they accept tracers too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import DType, name_of
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand, from_literal, is_literal


def call_function(function: Callable[..., Any], arguments: Sequence[Any], dtypes: Sequence[DType]) -> list[Any]:
    """Call `function`, and return its results as a list, after checking their number and dtypes."""
    result = function(*arguments)
    values = result if isinstance(result, (list, tuple)) else [] if result is None else [result]
    if len(values) != len(dtypes):
        raise ValueError(f"the function returned {len(values)} values, but must return {len(dtypes)}")
    return [
        v if getattr(v, "dtype", None) is dtype else _convert_result(v, dtype)
        for v, dtype in zip(values, dtypes, strict=False)
    ]


def _convert_result(value: Any, dtype: DType) -> Any:
    value = from_literal(value, dtype) if is_literal(value) else as_operand(value)
    if value.dtype != dtype:
        raise TypeError(f"the function returned {name_of(value.dtype)} where it must return {name_of(dtype)}")
    return value


def is_true(value: Any) -> bool:
    """Tell whether a predicate holds: a scalar unless it is zero or empty text, any other array unless it is empty."""
    return bool(value) if value.shape == () else 0 not in value.shape


def choose_branch(index: Any, branches: Sequence[Any]) -> Any:
    """Return the branch at `index`, or the last one if that is out of range."""
    return branches[int(index)] if 0 <= index < len(branches) else branches[-1]


def evaluate_condition(condition: Callable[..., Any], state: Sequence[Any]) -> Any:
    result = condition(*state)
    if isinstance(result, (list, tuple)):
        if len(result) != 1:
            raise ValueError(f"the loop's condition must return one value, got {len(result)}")
        result = result[0]
    return result if isinstance(result, (np.ndarray, Tracer)) else as_operand(result)


def run_body(body: Callable[..., Any], state: Sequence[Any]) -> list[Any]:
    return call_function(body, state, [value.dtype for value in state])


def run_loop(state: list[Any], condition: Callable[..., Any], body: Callable[..., Any]) -> list[Any]:
    while is_true(evaluate_condition(condition, state)):
        state = run_body(body, state)
    return state

"""Patterns of primitives that XLA runs faster in another form."""

from __future__ import annotations

import numpy as np

from opwright.backends.primitives import Value


def _get_ufunc_operands(value: Value, function: np.ufunc) -> tuple[Value, ...]:
    return value.operands if value.primitive == "ufunc" and value.params["function"] is function else ()


def match_divisor_gradient(total: Value) -> tuple[Value, Value, Value] | None:
    """`grad`, `x / y` and `y`, if this is `sum(-(grad * (x / y / y)))` over axes along which `y` is broadcast."""
    if total.primitive != "reduce" or total.params["function"] is not np.add:
        return None
    match [factor for term in _get_ufunc_operands(total.operands[0], np.negative) for factor in _get_factors(term)]:
        case [grad, quotient, y] if y in _get_ufunc_operands(quotient, np.divide)[1:]:
            sizes = (1,) * (total.operands[0].ndim - y.ndim) + y.shape
            return (grad, quotient, y) if all(sizes[axis] == 1 for axis in total.params["axes"]) else None
    return None


def _get_factors(term: Value) -> tuple[Value, ...]:
    """`a`, `b` and `c`, for `a * (b / c)`."""
    factors = _get_ufunc_operands(term, np.multiply)
    return factors and (factors[0], *_get_ufunc_operands(factors[1], np.divide))

"""Sums of exponentials, computed without overflow."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_inexact, promote, strip_derivatives
from opwright.arrays.scipy.checks import is_known_true
from opwright.arrays.scipy.table import implements
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas


def _find_shift(x: Any, axis: Any) -> Any:
    """The largest element, or zero where that is not finite. It cancels out, so it needs no derivative."""
    largest = strip_derivatives(x).max(axis, keepdims=True)
    is_finite = np.isfinite(largest)
    return largest if is_known_true(is_finite) else np.where(is_finite, largest, 0)


@implements("special.softmax")
def softmax(x: Any, axis: Any = None) -> Any:
    x = as_operand(x)
    exponentials = np.exp(x - np.max(strip_derivatives(x), axis, keepdims=True))
    return exponentials / np.sum(exponentials, axis, keepdims=True)


@implements("special.log_softmax")
def log_softmax(x: Any, axis: Any = None) -> Any:
    x = as_operand(x)
    shifted = x - _find_shift(x, axis)
    with np.errstate(divide="ignore"):
        return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


@implements("special.logsumexp")
def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False) -> Any:
    a, b = (a, None) if b is None else np.broadcast_arrays(*map(as_inexact, promote(a, b)))
    a = as_inexact(a)
    a = a if a.shape != () else a[None]
    real, is_empty = formulas.real(a), a.size == 0
    shift = 0 if is_empty else _find_shift(real if b is None else np.where(b == 0, -np.inf, real), axis)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        terms = np.exp(a - shift) if b is None else _weigh_exponentials(a - shift, b)
        total = np.sum(terms, axis, keepdims=keepdims)
        shift = shift if keepdims or is_empty else np.squeeze(shift, axis)
        if not return_sign:
            return np.log(total) + shift
        # For a sum of no terms, SciPy gives the sign of its logarithm.
        return np.log(np.abs(total)) + shift, np.sign(total - 1 if is_empty else total)


def _weigh_exponentials(exponents: Any, weights: Any) -> Any:
    """A weight of zero hides its term, even one that is NaN or would overflow."""
    limit = math.floor(np.log(np.finfo(exponents.dtype).max))
    return weights * np.exp(np.where((weights == 0) & ~(exponents.real < limit), limit, exponents))


@implements("special.softplus")
def softplus(x: Any) -> Any:
    return np.logaddexp(0, x)

"""The derivative of `Exprel`, from which those of the Box-Cox transforms follow."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.kernels.math.polynomials import evaluate_polynomial
from opwright.rules.shared.approximation import evaluate_piecewise, in_float64

_TAYLOR = [(k + 1) / math.factorial(k + 2) for k in range(12)]


@in_float64
def exprel_derivative(x: Any) -> Any:
    """The closed form cancels near zero, where the Taylor series takes over."""

    def closed_form(x: Any) -> Any:
        return (np.exp(x) - np.expm1(x) / x) / x

    return evaluate_piecewise(x, np.abs(x) < 0.2, lambda x: evaluate_polynomial(_TAYLOR, x), closed_form, 0.2)

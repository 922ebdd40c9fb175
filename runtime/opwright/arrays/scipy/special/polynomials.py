"""Orthogonal polynomials of a given degree, each the single term of a series of `np.polynomial`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import polynomial

from opwright.arrays.numpy.protocols import array_function
from opwright.arrays.scipy.table import implements
from opwright.core.errors import TracerError
from opwright.core.tracers import Tracer


def _evaluate(series: Callable[..., Any], n: Any, x: Any) -> Any:
    if isinstance(n, Tracer) or np.any((n < 0) | (n % 1 != 0)):
        raise TracerError("the degree of a traced polynomial must be a plain whole number, and not negative")
    coefficients = np.equal.outer(np.arange(int(np.max(n, initial=0)) + 1), n).astype(x.dtype)
    return array_function(series, (x, coefficients), {"tensor": False})


for _name, _series in {
    "chebyt": polynomial.chebyshev.chebval,
    "hermite": polynomial.hermite.hermval,
    "hermitenorm": polynomial.hermite_e.hermeval,
    "laguerre": polynomial.laguerre.lagval,
    "legendre": polynomial.legendre.legval,
}.items():
    implements(f"special.eval_{_name}")(functools.partial(_evaluate, _series))

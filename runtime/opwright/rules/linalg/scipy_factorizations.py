"""Gradients of the factorizations that have SciPy's forms."""

from __future__ import annotations

from typing import Any

from opwright.rules.linalg import factorizations
from opwright_ops import raw


def lu_gradient(grad: Any, factors: Any, pivots: Any) -> Any:
    return factorizations.lu_gradient(grad, factors, raw.PivotsToRows(pivots))

"""Gradients of the factorizations that keep LAPACK's signs and phases."""

from __future__ import annotations

from typing import Any

from opwright.rules.formulas import Cotangents
from opwright.rules.linalg import factorizations


def eig_gradient(grad: Cotangents, matrix: Any, e: Any, v: Any) -> Any:
    return factorizations.eig_gradient(grad, matrix, e, v, compute_v=True)

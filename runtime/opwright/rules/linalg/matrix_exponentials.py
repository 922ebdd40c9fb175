"""Derivatives of the exponential and the logarithm of a matrix."""

from __future__ import annotations

from typing import Any

from opwright.rules.linalg.matrix_functions import differentiate_by_blocks
from opwright.rules.shared.matrices import adjoint
from opwright_ops import raw


def logarithm_gradient(grad: Any, matrix: Any) -> Any:
    return adjoint(differentiate_by_blocks(raw.Logm, matrix, adjoint(grad)))


def exponential_slope(matrix: Any, direction: Any) -> Any:
    return differentiate_by_blocks(raw.Expm, matrix, direction)

"""The decompositions of the Cholesky factorization of one triangle, and of its gradient."""

from __future__ import annotations

from typing import Any

from opwright.rules.shared import matrices
from opwright.rules.shared.matrices import adjoint, halve_diagonal, plus_adjoint, product
from opwright_ops import raw


def _add_rest(triangle: Any, source: Any, keep_rest: bool) -> Any:
    return raw.AddV2(triangle, raw.Sub(source, matrices.lower(source))) if keep_rest else triangle


def factorize(matrix: Any, lower: bool, keep_rest: bool) -> Any:
    if not lower:
        return adjoint(factorize(adjoint(matrix), True, keep_rest))
    return _add_rest(raw.Cholesky(plus_adjoint(halve_diagonal(matrices.lower(matrix)))), matrix, keep_rest)


def pull_back(factor: Any, cotangent: Any, lower: bool, keep_rest: bool) -> Any:
    if not lower:
        return adjoint(pull_back(adjoint(factor), adjoint(cotangent), True, keep_rest))
    factor = raw.MatrixSetDiag(matrices.lower(factor), matrices.real_part(raw.MatrixDiagPart(factor)))
    middle = plus_adjoint(halve_diagonal(matrices.lower(product(factor, cotangent, adj_x=True))))
    half = raw.MatrixTriangularSolve(factor, middle, adjoint=True)
    whole = raw.MatrixTriangularSolve(factor, adjoint(half), adjoint=True)
    return _add_rest(halve_diagonal(matrices.lower(whole)), cotangent, keep_rest)

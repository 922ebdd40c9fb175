"""Derivatives of functions of square matrices."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import limits
from opwright.core.errors import OpError
from opwright.core.tracers import Tracer
from opwright.rules.formulas import conj
from opwright.rules.math.reductions import product_of_others
from opwright.rules.shared.matrices import as_column, as_row, product, scale_matrices
from opwright_ops import raw


def _undo_rotations(middle: Any, u: Any, v: Any) -> Any:
    """Return the adjugate of `u @ s @ adjoint(v)`, or a derivative of it, given that of `s` as `middle`."""
    return scale_matrices(
        product(product(v, middle), u, adj_y=True), raw.MatrixDeterminant(u) * conj(raw.MatrixDeterminant(v))
    )


def adjugate(matrices: Any) -> Any:
    s, u, v = raw.Svd(matrices)
    return _undo_rotations(raw.MatrixDiag(product_of_others(s, -1)), u, v)


def _trace(x: Any) -> Any:
    return raw.Sum(raw.MatrixDiagPart(x), -1)


def _invert_if_accurate(matrices: Any) -> Any:
    """Invert the matrices, or return `None` if they are traced, or any is near singular or of extreme scale."""
    if isinstance(matrices, Tracer):
        return None
    try:
        inverse = raw.MatrixInverse(matrices)
    except OpError:
        return None
    condition = raw.EuclideanNorm(matrices, [-2, -1]) * raw.EuclideanNorm(inverse, [-2, -1])
    floats, size = limits(matrices.dtype), abs(raw.MatrixDeterminant(matrices))
    is_sound = abs(condition) <= matrices.shape[-1] * floats.eps**-0.25
    return inverse if (is_sound & (size >= floats.tiny) & (size <= floats.max)).all() else None


def adjugate_slope(matrices: Any, direction: Any) -> Any:
    """Return the derivative of the adjugate along `direction`. The inverse gives it 3 to 5 times as fast as an SVD."""
    if (inverse := _invert_if_accurate(matrices)) is None:
        return _slope_without_division(matrices, direction)
    relative, adjugates = product(inverse, direction), scale_matrices(inverse, raw.MatrixDeterminant(matrices))
    return scale_matrices(adjugates, _trace(relative)) - product(relative, adjugates)


def _slope_without_division(matrices: Any, direction: Any) -> Any:
    s, u, v = raw.Svd(matrices)
    ones = raw.OnesLike(s)
    # Element (i, j) is the product of all the singular values but those two.
    minors = product_of_others(raw.MatrixSetDiag(as_column(ones) * as_row(s), ones), -1)
    minors = raw.MatrixSetDiag(minors, raw.ZerosLike(s))
    turned = product(u, product(direction, v), adj_x=True)
    diagonal = raw.Sum(minors * as_row(raw.MatrixDiagPart(turned)), -1)
    return _undo_rotations(raw.MatrixDiag(diagonal) - minors * turned, u, v)


def adjugate_curvature(matrices: Any, first: Any, second: Any) -> Any:
    """Return the second derivative of the adjugate of invertible matrices, along two directions."""
    inverse, adjugates = raw.MatrixInverse(matrices), raw.MatrixAdjugate(matrices)
    a, b = product(inverse, first), product(inverse, second)
    both = product(a, b)
    mixed = both + product(b, a) - scale_matrices(a, _trace(b)) - scale_matrices(b, _trace(a))
    return product(mixed, adjugates) + scale_matrices(adjugates, _trace(a) * _trace(b) - _trace(both))

"""The Moore-Penrose inverse, and a gradient that does not differentiate the singular vectors."""

from __future__ import annotations

from typing import Any

from opwright.core.tracers import Tracer
from opwright.rules.formulas import real
from opwright.rules.shared.matrices import adjoint, as_column, as_row, plus_adjoint, product
from opwright_ops import raw


def _is_dropped(s: Any, rtol: Any) -> Any:
    return raw.LessEqual(real(s), as_column(real(rtol)) * raw.Max(real(s), -1, True))


def _invert_kept(s: Any, is_dropped: Any) -> Any:
    return raw.DivNoNan(1, raw.SelectV2(is_dropped, 0, s))


def invert(matrix: Any, rtol: Any) -> Any:
    s, u, v = raw.Svd(matrix)
    return product(v * as_row(_invert_kept(s, _is_dropped(s, rtol))), u, adj_y=True)


def gradient(grad: Any, matrix: Any, rtol: Any, inverse: Any) -> Any:
    sides: Any = (None, None) if matrix.shape is None else matrix.shape[-2:]
    if None not in sides and sides[0] < sides[1]:  # the products below are small only for a tall matrix
        return adjoint(gradient(adjoint(grad), adjoint(matrix), rtol, adjoint(inverse)))
    found = _gradient_at_constant_rank(grad, matrix, inverse)
    is_dropped = _is_dropped(raw.Svd(raw.StopGradient(matrix), False).s, raw.StopGradient(rtol))
    if not isinstance(is_dropped, Tracer) and not is_dropped.any():
        return found
    return found + _correct_for_dropped(grad, matrix, is_dropped)


def _gradient_at_constant_rank(grad: Any, matrix: Any, inverse: Any) -> Any:
    """Apply Golub and Pereyra's formula, which is exact if the dropped singular values are zero."""
    of_range = product(grad, product(inverse, inverse, adj_y=True), adj_x=True)
    of_range = of_range - product(matrix, product(inverse, of_range))
    mixed = product(inverse, grad, adj_y=True)
    of_rows = mixed - product(mixed, product(inverse, matrix)) - adjoint(mixed)
    return of_range + product(inverse, of_rows, adj_x=True)


def _correct_for_dropped(grad: Any, matrix: Any, is_dropped: Any) -> Any:
    """Return the terms that couple a kept singular value with a dropped one that is not zero."""
    # Where nothing is dropped, a second derivative has to see that the factors are unused.
    has_dropped = raw.Any(is_dropped, -1, True)
    s, u, v = raw.Svd(matrix)
    s, (u, v) = raw.SelectV2(has_dropped, s, 0), (raw.SelectV2(as_row(has_dropped), x, 0) for x in (u, v))
    inverses = as_column(_invert_kept(s, is_dropped))
    ratios = inverses * as_row(raw.SelectV2(is_dropped, s, 0))
    weights = ratios * inverses * inverses / (1 - ratios * ratios)
    turned = product(v, product(grad, u), adj_x=True)
    middle = plus_adjoint(weights) * turned + adjoint(plus_adjoint(ratios * weights) * turned)
    return product(product(u, middle), v, adj_y=True)

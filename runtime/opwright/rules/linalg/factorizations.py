"""Gradients of matrix factorizations."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import limits, widened
from opwright.core.errors import MissingGradientError, TracerError
from opwright.core.tracers import Tracer
from opwright.rules.formulas import Cotangents, absolute, conj, in_dtype, real, shape, used, used_elements
from opwright.rules.shared.matrices import (
    as_column,
    as_row,
    divide_by_adjoint,
    halve_diagonal,
    imaginary_part,
    lower,
    make_one_hot,
    minus_adjoint,
    plus_adjoint,
    product,
    real_part,
    split,
    upper,
)
from opwright_ops import raw


def cholesky_gradient(grad: Any, factor: Any) -> Any:
    """Return the gradient of a Hermitian input, which its two triangles share."""
    dtype = widened(factor.dtype)
    of_lower = raw.CholeskyFactorGrad(in_dtype(factor, dtype), in_dtype(grad, dtype))
    return in_dtype(raw.Mul(plus_adjoint(of_lower), 0.5), factor.dtype)


def lu_gradient(grad: Any, factors: Any, rows: Any) -> Any:
    unit_lower = raw.MatrixSetDiag(lower(factors), raw.OnesLike(raw.MatrixDiagPart(factors)))
    of_lower = product(unit_lower, grad - upper(grad), adj_x=True)
    middle = of_lower - upper(of_lower) + upper(product(upper(grad), upper(factors), adj_y=True))
    permuted = divide_by_adjoint(raw.MatrixTriangularSolve(unit_lower, middle, adjoint=True), factors, is_lower=False)
    return product(make_one_hot(rows, shape(rows)[-1], factors.dtype), permuted, adj_x=True)


def _check_unique(op: str, basis: Any, paired: Any, most_spare: int) -> None:
    """Refuse a full basis whose spare columns could be rotated among themselves."""
    if basis.shape is None or basis.shape[-1] is None or not isinstance(paired, int):
        raise TracerError(f"the gradient of {op} with full_matrices=True needs the matrix's size to be known")
    if basis.shape[-1] - paired > most_spare:
        raise MissingGradientError(
            f"the columns that full_matrices=True adds to {op} are not unique here, so they have no gradient; "
            "use full_matrices=False"
        )


def _drop_spare_columns(basis: Any, cotangent: Any, paired: Any) -> tuple[Any, Any]:
    """Return the leading columns and their cotangent. A spare column moves only to stay orthogonal to them."""
    (leading, spare), (of_leading, of_spare) = split(basis, paired, -1), split(cotangent, paired, -1)
    return leading, of_leading - product(spare, product(of_spare, leading, adj_x=True))


def qr_gradient(grad: Cotangents, matrix: Any, q: Any, r: Any, full_matrices: bool) -> Any:
    of_q, of_r = grad.q, grad.r
    rows, columns = shape(matrix)[-2], shape(matrix)[-1]
    is_known = isinstance(rows, int) and isinstance(columns, int)
    if full_matrices:
        paired = min(rows, columns) if is_known else raw.Minimum(rows, columns)
        if used(grad, "q"):
            _check_unique("Qr", q, paired, most_spare=int(q.dtype.kind != "c"))
        q, of_q = _drop_spare_columns(q, of_q, paired)
        r, of_r = split(r, paired, -2)[0], split(of_r, paired, -2)[0]
    if is_known and rows >= columns:
        return _tall_qr_gradient(q, r, of_q, of_r)
    # The leading square decides q, and the columns after it are only rotated.
    (square, _), (of_square, of_rest), (_, rest) = (split(x, shape(q)[-1], -1) for x in (r, of_r, matrix))
    leading = _tall_qr_gradient(q, square, of_q + product(rest, of_rest, adj_y=True), of_square)
    return raw.ConcatV2([leading, product(q, of_rest)], -1)


def _tall_qr_gradient(q: Any, r: Any, of_q: Any, of_r: Any) -> Any:
    middle = upper(product(of_r, r, adj_y=True) - product(q, of_q, adj_x=True))
    return divide_by_adjoint(of_q + product(q, halve_diagonal(plus_adjoint(middle))), r, is_lower=False)


def _dot_columns(vectors: Any, cotangent: Any) -> Any:
    return raw.Sum(conj(vectors) * cotangent, -2, True)


def _compute_phase_correction(vectors: Any, overlaps: Any) -> Any:
    """Return what to subtract from the cotangent of complex columns whose largest element is kept real."""
    if vectors.shape is not None and 0 in vectors.shape:
        return vectors
    anchors = make_one_hot(raw.ArgMax(absolute(real(vectors)), -2), shape(vectors)[-2], vectors.dtype, axis=-2)
    return anchors * (imaginary_part(overlaps) / raw.Sum(anchors * vectors, -2, True))


def _estimate_resolution(values: Any) -> Any:
    """Return the gap within which two computed values may be equal but for rounding."""
    return raw.Max(absolute(values), -1, True) * (8 * float(limits(widened(values.dtype)).eps))


def _are_equal(values: Any) -> Any:
    """For each pair of values, whether they are equal but for rounding."""
    values = raw.StopGradient(values)
    return absolute(as_row(values) - as_column(values)) <= as_column(_estimate_resolution(values))


def _is_repeated(values: Any) -> Any:
    return raw.Greater(raw.Sum(raw.Cast(_are_equal(values), np.int32), -1), 1)


def _divide_by_gaps(x: Any, values: Any) -> Any:
    """Divide element (i, j) by `values[j] - values[i]`. Where the two are equal, give zero, but keep a NaN."""
    are_equal = _are_equal(values)
    gaps = raw.SelectV2(are_equal, 1, as_row(values) - as_column(values))
    return raw.Div(x * raw.Cast(raw.LogicalNot(are_equal), x.dtype), gaps)


def _mark_undefined(grad: Cotangents, output: str, is_undefined: Any) -> Any:
    """Return an output's cotangent, with NaN for each element that has no derivative and may be used."""
    cotangent = getattr(grad, output)
    if not used(grad, output) or not (isinstance(is_undefined, Tracer) or is_undefined.any()):
        return cotangent
    is_lost = raw.LogicalAnd(is_undefined, used_elements(grad, output))
    # As a factor, it gives forward mode NaN in just these elements.
    return cotangent * raw.SelectV2(is_lost, np.array(np.nan, cotangent.dtype), 1)


def _zero_unused_vectors(vectors: Any, grad: Cotangents, output: str) -> Any:
    """Zero the vectors whose values are unused, so that a second derivative can tell that they are unused too."""
    if not isinstance(vectors, Tracer) or (is_used := used_elements(grad, output)).shape == ():
        return vectors
    return raw.SelectV2(as_row(is_used), vectors, 0)


def hermitian_eig_gradient(grad: Cotangents, matrix: Any, e: Any, v: Any, compute_v: bool) -> Any:
    if not compute_v:
        v = raw.SelfAdjointEigV2(matrix).v
    if compute_v and used(grad, "v"):
        of_v = _mark_undefined(grad, "v", as_row(_is_repeated(e)))
        of_v = of_v - _compute_phase_correction(v, _dot_columns(v, of_v)) if v.dtype.kind == "c" else of_v
        left = v * as_row(real_part(grad.e)) + product(v, _divide_by_gaps(product(v, of_v, adj_x=True), e))
    else:
        v = _zero_unused_vectors(v, grad, "e")
        left = v * as_row(real_part(grad.e))
    return halve_diagonal(lower(plus_adjoint(product(left, v, adj_y=True))))


def _is_defective(vectors: Any) -> Any:
    """For each eigenvector, whether it lies so near the span of the others that rounding would spoil a gradient."""
    conditions = real(raw.EuclideanNorm(raw.MatrixInverse(raw.StopGradient(vectors)), -1))
    return raw.Greater(conditions, float(limits(vectors.dtype).eps) ** (-2 / 3))


def eig_gradient(grad: Cotangents, matrix: Any, e: Any, v: Any, compute_v: bool) -> Any:
    if not compute_v:
        v = raw.Eig(matrix, e.dtype).v
    is_defective = _is_defective(v)
    middle = raw.MatrixDiag(_mark_undefined(grad, "e", is_defective))
    if compute_v and used(grad, "v"):
        of_v = _mark_undefined(grad, "v", as_row(_is_repeated(e) | is_defective))
        overlaps = _dot_columns(v, of_v)
        tangential = of_v - _compute_phase_correction(v, overlaps) - v * real_part(overlaps)  # the length is fixed too
        middle = middle + _divide_by_gaps(product(v, tangential, adj_x=True), conj(e))
    return raw.Cast(raw.MatrixSolve(v, product(middle, v, adj_y=True), adjoint=True), matrix.dtype)


def _cotangent_of_singular_vectors(grad: Cotangents, output: str, basis: Any, s: Any, is_full: bool) -> Any:
    if not used(grad, output):
        return getattr(grad, output)
    s, paired = raw.StopGradient(s), shape(s)[-1]
    is_zero = absolute(s) <= _estimate_resolution(s)
    # A value of zero is shared with the directions that a tall basis leaves out, and does not fix a complex phase.
    is_free = raw.LogicalOr(raw.Greater(shape(basis)[-2], paired), basis.dtype.kind == "c")
    is_undefined = _is_repeated(s) | (is_zero & is_free)
    if is_full:
        _check_unique("Svd", basis, paired, most_spare=1)
        if basis.shape[-1] > paired:
            is_undefined = raw.ConcatV2([is_undefined, raw.Any(is_zero, -1, True)], -1)
    return _mark_undefined(grad, output, as_row(is_undefined))


def svd_gradient(grad: Cotangents, matrix: Any, s: Any, u: Any, v: Any, compute_uv: bool, full_matrices: bool) -> Any:
    if not compute_uv or not (used(grad, "u") or used(grad, "v")):
        if not compute_uv or full_matrices:
            _, u, v = raw.Svd(matrix)
        u, v = _zero_unused_vectors(u, grad, "s"), _zero_unused_vectors(v, grad, "s")
        return product(u * as_row(real_part(grad.s)), v, adj_y=True)
    of_u = _cotangent_of_singular_vectors(grad, "u", u, s, full_matrices)
    of_v = _cotangent_of_singular_vectors(grad, "v", v, s, full_matrices)
    if full_matrices:
        u, of_u = _keep_paired_vectors(u, of_u, shape(s)[-1], used(grad, "u"))
        v, of_v = _keep_paired_vectors(v, of_v, shape(s)[-1], used(grad, "v"))
    if v.dtype.kind == "c":
        of_v = of_v - _compute_phase_correction(v, _dot_columns(u, of_u) + _dot_columns(v, of_v))
    within_u, within_v = product(u, of_u, adj_x=True), product(v, of_v, adj_x=True)
    # Turning u against v is kept apart from turning them together, as only the latter divides by the gaps.
    together = _divide_by_gaps(minus_adjoint(within_u + within_v), s)
    against = raw.DivNoNan(minus_adjoint(within_u - within_v), as_row(s) + as_column(s))
    left = product(u, raw.MatrixDiag(real_part(grad.s)) + raw.Mul(together + against, 0.5))
    if _may_be_tall(u):
        left = left + raw.DivNoNan(of_u - product(u, within_u), as_row(s))
    result = product(left, v, adj_y=True)
    if _may_be_tall(v):
        result = result + product(u, raw.DivNoNan(of_v - product(v, within_v), as_row(s)), adj_y=True)
    return result


def _may_be_tall(vectors: Any) -> bool:
    return vectors.shape is None or vectors.shape[-1] is None or vectors.shape[-2] != vectors.shape[-1]


def _keep_paired_vectors(basis: Any, cotangent: Any, paired: Any, is_used: bool) -> tuple[Any, Any]:
    """Drop the column of a full basis that has no singular value, and fold its cotangent into the others'."""
    if is_used and basis.dtype.kind == "c" and basis.shape[-1] > paired:
        (_, spare), (of_leading, of_spare) = split(basis, paired, -1), split(cotangent, paired, -1)
        cotangent = raw.ConcatV2(
            [of_leading, of_spare - _compute_phase_correction(spare, _dot_columns(spare, of_spare))], -1
        )
    return _drop_spare_columns(basis, cotangent, paired)

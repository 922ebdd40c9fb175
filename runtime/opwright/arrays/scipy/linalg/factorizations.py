"""Factorizations, with SciPy's pivots and signs."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, look_up_option, strip_derivatives
from opwright.arrays.scipy.checks import as_real
from opwright.arrays.scipy.linalg.operands import (
    as_lapack_operands,
    as_matrices,
    at_least_matrix,
    broadcast_batches,
    check_matrices,
    mirror_triangle,
)
from opwright.arrays.scipy.table import implements
from opwright.core.dtypes import complex_dtype
from opwright.core.errors import OpValueError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright.rules.formulas import conj
from opwright.rules.shared.matrices import adjoint
from opwright_ops import raw


@implements("linalg.cholesky")
def cholesky(a: Any, lower: bool = False, *, check_finite: bool = True) -> Any:
    return raw.CholeskyFactor(as_matrices(at_least_matrix(as_operand(a)), check_finite), bool(lower))


@implements("linalg.cho_factor")
def cho_factor(a: Any, lower: bool = False, *, check_finite: bool = True) -> Any:
    factor = raw.CholeskyFactor(as_matrices(at_least_matrix(as_operand(a)), check_finite), bool(lower), keep_rest=True)
    return factor, np.full(factor.shape[:-2], lower) if factor.ndim > 2 else lower


@implements("linalg.cholesky_banded")
def cholesky_banded(ab: Any, *, lower: bool = False, check_finite: bool = True) -> Any:
    ab = as_matrices(ab, check_finite, square=False)
    count, size = ab.shape[-2:]
    highest, columns = 0 if lower else count - 1, np.arange(size)
    rows = np.arange(count)[:, None] - highest + columns
    bands = columns[:, None] - columns + highest
    factor = raw.CholeskyFactor(
        np.where((bands >= 0) & (bands < count), ab[..., bands % count, columns], 0), bool(lower)
    )
    # LAPACK leaves alone the corner of `ab` that lies outside the matrix.
    return np.where((rows >= 0) & (rows < size), factor[..., rows % size, columns], ab)


@implements("linalg.lu_factor")
def lu_factor(a: Any, *, check_finite: bool = True) -> Any:
    a = as_matrices(a, check_finite, square=False)
    if a.shape[-1] != a.shape[-2]:
        raise TracerError(f"SciPy's LU factorization is traced only for square matrices, got shape {a.shape}")
    return tuple(raw.LuFactor(a))


@implements("linalg.lu")
def lu(a: Any, permute_l: bool = False, *, check_finite: bool = True, p_indices: bool = False) -> Any:
    factors, pivots = lu_factor(a, check_finite=check_finite)
    identity = np.eye(factors.shape[-1], dtype=factors.dtype)
    unit_lower, upper = np.tril(factors, -1) + identity, np.triu(factors)
    places = np.argsort(raw.PivotsToRows(pivots), -1).astype(np.int32)
    if permute_l:
        return np.take_along_axis(unit_lower, places[..., None], -2), upper
    return places if p_indices else raw.GatherV2(identity.real, places, 0), unit_lower, upper


@implements("linalg.qr")
def qr(a: Any, *, mode: str = "full", check_finite: bool = True) -> Any:
    if mode == "raw":
        raise TracerError("scipy.linalg.qr cannot be traced in mode 'raw'; use 'full', 'economic' or 'r'")
    is_full = look_up_option("mode", mode, {"full": True, "qr": True, "r": True, "economic": False})
    q, r = raw.Qr(as_matrices(a, check_finite, square=False), is_full)
    return (r,) if mode == "r" else (q, r)


def _is_double(a: Any) -> bool:
    """NumPy factorizes in double precision, and SciPy in the matrix's own. Rounding can change a vector's sign."""
    return bool(np.finfo(a.dtype).bits == 64)


def _compare_signs(ours: Any, theirs: Any) -> Any:
    """For each column, the sign that turns our vector into SciPy's."""
    overlaps = np.sum(conj(strip_derivatives(ours)) * theirs, -2, keepdims=True)
    return np.where(overlaps.real < 0, -1, 1).astype(ours.dtype)


@implements("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, *, check_finite: bool = True) -> Any:
    a = as_matrices(a, check_finite, square=False)
    if not compute_uv:
        return np.linalg.svdvals(a)
    u, s, vh = np.linalg.svd(a, full_matrices)
    if _is_double(a):
        return u, s, vh
    count = s.shape[-1]
    signs = _compare_signs(u[..., :count], raw.ScipySingularVectors(strip_derivatives(a)))
    u = np.concatenate([u[..., :count] * signs, u[..., count:]], -1)
    return u, s, np.concatenate([vh[..., :count, :] * signs.mT, vh[..., count:, :]], -2)


@implements("linalg.svdvals")
def svdvals(a: Any, *, check_finite: bool = True) -> Any:
    return svd(a, compute_uv=False, check_finite=check_finite)


@implements("linalg.eig")
def eig(a: Any, *, right: bool = True, check_finite: bool = True) -> Any:
    """Unlike NumPy's, the eigenvalues are complex even if their imaginary parts are all zero."""
    values, vectors = np.linalg.eig(as_matrices(a, check_finite))
    values = as_type(values, complex_dtype(values.dtype))
    return (values, vectors) if right else values


@implements("linalg.eigvals")
def eigvals(a: Any, *, check_finite: bool = True) -> Any:
    return eig(a, right=False, check_finite=check_finite)


def _reduce_to_standard(a: Any, factor: Any, kind: int) -> Any:
    """A matrix with the eigenvalues of a generalized problem, given the lower Cholesky factor of its `b`."""
    if kind == 1:
        return raw.MatrixTriangularSolve(factor, adjoint(raw.MatrixTriangularSolve(factor, a)))
    return adjoint(factor) @ a @ factor


def _find_eigenvectors(a: Any, lower: bool, wanted: slice, driver: Any) -> tuple[Any, Any]:
    """NumPy's routine has the derivatives. LAPACK's other routines may differ from it in the sign of a vector."""
    values, vectors = (each[..., wanted] for each in np.linalg.eigh(a, "L" if lower else "U"))
    if (driver == "evd" and _is_double(a)) or not a.size:
        return values, vectors
    theirs = raw.ScipyEigenvectors(strip_derivatives(a), wanted.start, wanted.stop - 1, bool(lower), driver)
    return values, vectors * _compare_signs(vectors, theirs)


@implements("linalg.eigh")
def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    driver: str | None = None,
) -> Any:
    a, *metric = map(check_matrices, as_lapack_operands(*([a] if b is None else [a, b]), check_finite=check_finite))
    standard = {None: "evr"} | {name: name for name in ("ev", "evd", "evr", "evx")}
    generalized = {None: "evd" if subset_by_index is None else "evx", "gv": "ev", "gvd": "evd", "gvx": "evx"}
    driver, size = look_up_option("driver", driver, generalized if metric else standard), a.shape[-1]
    first, last = (0, size - 1) if subset_by_index is None else map(operator.index, subset_by_index)
    if subset_by_index is not None and (driver in ("ev", "evd") or not 0 <= first <= last < size):
        raise OpValueError(f"the driver cannot find eigenvalues {first} to {last} of {size}")
    if metric:
        if metric[0].shape[-1] != size:
            raise OpValueError(f"`b` of shape {metric[0].shape} does not fit `a` of shape {a.shape}")
        a, b = broadcast_batches(mirror_triangle(a, lower), metric[0])
        factor = raw.CholeskyFactor(b if lower else adjoint(b))
        a = _reduce_to_standard(a, factor, look_up_option("type", type, {1: 1, 2: 2, 3: 3}))
    if eigvals_only:
        return np.linalg.eigvalsh(a, "L" if lower else "U")[..., first : last + 1]
    values, vectors = _find_eigenvectors(a, lower, slice(first, last + 1), driver)
    if metric:
        vectors = factor @ vectors if type == 3 else raw.MatrixTriangularSolve(factor, vectors, adjoint=True)
    return values, vectors


implements("linalg.eigvalsh")(functools.partial(eigh, eigvals_only=True))


@implements("linalg.eigh_tridiagonal")
def eigh_tridiagonal(
    d: Any, e: Any, eigvals_only: bool = False, select: Any = "a", select_range: Any = None, check_finite: bool = True
) -> Any:
    d, e = as_lapack_operands(as_real(d), as_real(e), check_finite=check_finite)
    if select not in ("a", "all", "i", "index") or d.ndim != 1:
        raise TracerError("eigh_tridiagonal is traced for one matrix, and for all eigenvalues or a range of indices")
    if e.shape != (d.size - 1,):
        raise OpValueError(f"`d` must have one more element than `e`, got shapes {d.shape} and {e.shape}")
    subset = select_range if select.startswith("i") else None
    matrix = np.diag(d) + np.diag(e, -1)
    result = eigh(matrix, eigvals_only=eigvals_only, subset_by_index=subset, driver="evd" if subset is None else "evx")
    if eigvals_only or subset is None or len(result[0]) < d.size:
        return result
    # For the whole range, only the tridiagonal routine still makes the largest element of each vector positive.
    values, vectors = result
    plain = strip_derivatives(vectors)
    return values, np.where(np.max(plain, 0) < -np.min(plain, 0), -vectors, vectors)


@implements("linalg.eigvalsh_tridiagonal")
def eigvalsh_tridiagonal(d: Any, e: Any, select: Any = "a", select_range: Any = None, check_finite: bool = True) -> Any:
    return eigh_tridiagonal(d, e, True, select, select_range, check_finite)

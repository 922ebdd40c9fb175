"""Linear systems, inverses, least squares and matrix equations."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, look_up_option, strip_derivatives
from opwright.arrays.scipy.checks import as_double, require, require_finite
from opwright.arrays.scipy.linalg.builders import toeplitz
from opwright.arrays.scipy.linalg.operands import (
    as_columns,
    as_lapack_operands,
    as_matrices,
    at_least_matrix,
    broadcast_batches,
    check_matrices,
    mirror_triangle,
    shape_like_rhs,
)
from opwright.arrays.scipy.table import implement_all, implements
from opwright.core.errors import OpValueError, TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules.formulas import conj
from opwright.rules.linalg.matrix_equations import shift_bands, solve_stein
from opwright.rules.shared.matrices import adjoint
from opwright_ops import raw

_TRANSPOSITIONS: dict[int | str, str] = {0: "N", "N": "N", 1: "T", "T": "T", 2: "C", "C": "C"}
_BAND_WIDTHS = {"diagonal": (0, 0), "tridiagonal": (1, 1), "upper triangular": (0, -1), "lower triangular": (-1, 0)}
_STRUCTURES: dict[Any, str] = {
    **{name: name for name in _BAND_WIDTHS},
    **dict.fromkeys([None, "gen", "general", "banded"], "general"),
    **dict.fromkeys(["sym", "symmetric"], "symmetric"),
    **dict.fromkeys(["her", "hermitian"], "hermitian"),
    **dict.fromkeys(["pos", "positive definite"], "definite"),
}


def _substitute(triangle: Any, columns: Any, lower: bool, trans: str = "N") -> Any:
    return raw.MatrixTriangularSolve(conj(triangle) if trans == "T" else triangle, columns, bool(lower), trans != "N")


def _with_unit_diagonal(a: Any) -> Any:
    return raw.MatrixSetDiag(a, np.ones(a.shape[:-1], a.dtype))


def _solve_with_cholesky(factor: Any, columns: Any, lower: bool) -> Any:
    first, second = "NC" if lower else "CN"
    return _substitute(factor, _substitute(factor, columns, lower, first), lower, second)


def _solve_structured(a: Any, columns: Any, structure: str, lower: bool) -> Any:
    """Solve with only that part of `a` that SciPy reads."""
    if structure == "definite":
        return _solve_with_cholesky(raw.CholeskyFactor(a, bool(lower)), columns, lower)
    if structure in _BAND_WIDTHS:
        a = raw.MatrixBandPart(a, *(min(width, a.shape[-1]) for width in _BAND_WIDTHS[structure]))
    elif structure != "general":
        a = mirror_triangle(a, lower, structure == "hermitian")
    return raw.MatrixSolve(*broadcast_batches(a, columns))


@implements("linalg.solve")
def solve(
    a: Any, b: Any, lower: bool = False, *, check_finite: bool = True, assume_a: Any = None, transposed: bool = False
) -> Any:
    a, b = as_lapack_operands(a, b, check_finite=check_finite)
    a, b = check_matrices(at_least_matrix(a)), b if b.ndim else b[None]
    structure = look_up_option("assume_a", assume_a, _STRUCTURES)
    if transposed:
        if a.dtype.kind == "c":
            raise NotImplementedError("scipy.linalg.solve cannot solve the transposed system of a complex matrix")
        flipped = {"upper triangular": "lower triangular", "lower triangular": "upper triangular"}
        a, lower, structure = a.mT, not lower, flipped.get(structure, structure)
    if a.size == 1:
        divisor = require(a, a != 0, "the matrix is singular", "LinAlgError")
        return shape_like_rhs((b[:, None] if b.ndim == 1 else b) / divisor, b)
    return shape_like_rhs(_solve_structured(a, as_columns(b, a.shape[-1]), structure, lower), b)


@implements("linalg.inv")
def inv(a: Any, *, check_finite: bool = True, assume_a: Any = None, lower: bool = False) -> Any:
    a = as_matrices(a, check_finite)
    structure = look_up_option("assume_a", assume_a, _STRUCTURES)
    if structure == "general":
        return raw.MatrixInverse(a)
    return _solve_structured(a, np.eye(a.shape[-1], dtype=a.dtype), structure, lower)


@implements("linalg.solve_triangular")
def solve_triangular(
    a: Any, b: Any, trans: Any = 0, lower: bool = False, unit_diagonal: bool = False, *, check_finite: bool = True
) -> Any:
    a, b = as_lapack_operands(a, b, check_finite=check_finite)
    columns = as_columns(b, check_matrices(a).shape[-1])
    if unit_diagonal:
        a = _with_unit_diagonal(a)
    elif b.size:
        a = require(a, np.diagonal(strip_derivatives(a), 0, -2, -1) != 0, "the matrix is singular", "LinAlgError")
    return shape_like_rhs(_substitute(a, columns, lower, look_up_option("trans", trans, _TRANSPOSITIONS)), b)


@implements("linalg.cho_solve")
def cho_solve(c_and_lower: Any, b: Any, *, check_finite: bool = True) -> Any:
    factor, lower = c_and_lower
    factor, b = as_lapack_operands(factor, b, check_finite=check_finite)
    return shape_like_rhs(
        _solve_with_cholesky(factor, as_columns(b, check_matrices(factor).shape[-1]), bool(np.all(lower))), b
    )


@implements("linalg.lu_solve")
def lu_solve(lu_and_piv: Any, b: Any, trans: int = 0, *, check_finite: bool = True) -> Any:
    factors, b = as_lapack_operands(lu_and_piv[0], require_finite(as_operand(b), check_finite))
    rows = raw.PivotsToRows(raw.Cast(lu_and_piv[1], np.int32))[..., None]
    factors, columns, rows = broadcast_batches(factors, as_columns(b, check_matrices(factors).shape[-1]), rows)
    unit, how = _with_unit_diagonal(factors), look_up_option("trans", trans, _TRANSPOSITIONS)
    if how == "N":
        solution = _substitute(factors, _substitute(unit, np.take_along_axis(columns, rows, -2), True), False)
    else:
        permuted = _substitute(unit, _substitute(factors, columns, False, how), True, how)
        solution = np.take_along_axis(permuted, np.argsort(rows, -2), -2)
    return shape_like_rhs(solution, b)


def _read_banded_system(ab: Any, b: Any, check_finite: bool) -> tuple[Any, Any, Any]:
    ab, b = as_lapack_operands(ab, b, check_finite=check_finite)
    bands, columns = broadcast_batches(ab, as_columns(b, check_matrices(ab, square=False).shape[-1]))
    return bands, columns, b


@implements("linalg.solve_banded")
def solve_banded(l_and_u: tuple[int, int], ab: Any, b: Any, *, check_finite: bool = True) -> Any:
    bands, columns, b = _read_banded_system(ab, b, check_finite)
    return shape_like_rhs(raw.BandedSolve(bands, columns, *l_and_u), b)


@implements("linalg.solveh_banded")
def solveh_banded(ab: Any, b: Any, *, lower: bool = False, check_finite: bool = True) -> Any:
    bands, columns, b = _read_banded_system(ab, b, check_finite)
    if not lower:
        bands = np.stack(shift_bands(bands, range(1 - bands.shape[-2], 1))[::-1], -2)
    return shape_like_rhs(raw.DefiniteBandedSolve(bands, columns), b)


@implements("linalg.cho_solve_banded")
def cho_solve_banded(cb_and_lower: Any, b: Any, *, check_finite: bool = True) -> Any:
    bands, columns, b = _read_banded_system(cb_and_lower[0], b, check_finite)
    width, is_lower = bands.shape[-2] - 1, cb_and_lower[1]
    mirrored = np.stack(shift_bands(bands, range(width + 1) if is_lower else range(-width, 1))[::-1], -2)
    lower, upper = (bands, mirrored) if is_lower else (mirrored, bands)
    return shape_like_rhs(raw.BandedSolve(upper, raw.BandedSolve(lower, columns, width, 0), 0, width), b)


@implements("linalg.solve_toeplitz")
def solve_toeplitz(c_or_cr: Any, b: Any, check_finite: bool = True) -> Any:
    matrix = toeplitz(*c_or_cr) if isinstance(c_or_cr, tuple) else toeplitz(c_or_cr)
    return solve(as_type(matrix, np.result_type(matrix.dtype, np.float64)), b, check_finite=check_finite)


def _invert_above(a: Any, atol: float | None, rtol: float | None, return_rank: bool) -> Any:
    """The pseudoinverse without the singular values that are at most `atol + rtol * largest`."""
    rtol = max(a.shape[-2:]) * np.finfo(a.dtype).eps if rtol is None else rtol
    if (atol or 0) < 0 or rtol < 0:
        raise OpValueError("atol and rtol values must be positive.")
    if not atol and not return_rank:
        return np.linalg.pinv(a, rtol)
    values = np.linalg.svdvals(strip_derivatives(a))
    largest = np.max(values, -1, initial=0)
    share = rtol + (atol or 0) / np.where(largest == 0, 1, largest)
    inverse = np.linalg.pinv(a, share)
    return (inverse, np.sum(values > (share * largest)[..., None], -1)) if return_rank else inverse


@implements("linalg.pinv")
def pinv(a: Any, *, atol: Any = None, rtol: Any = None, return_rank: bool = False, check_finite: bool = True) -> Any:
    return _invert_above(as_matrices(a, check_finite, square=False), atol, rtol, return_rank)


@implements("linalg.pinvh")
def pinvh(
    a: Any, atol: Any = None, rtol: Any = None, lower: bool = True, return_rank: bool = False, check_finite: bool = True
) -> Any:
    return _invert_above(mirror_triangle(as_matrices(a, check_finite), lower), atol, rtol, return_rank)


@implements("linalg.lstsq")
def lstsq(a: Any, b: Any, cond: Any = None, *, check_finite: bool = True, lapack_driver: Any = None) -> Any:
    """A shape cannot depend on a traced rank, so compiled code gives a tall matrix residues whatever its rank is."""
    has_values = look_up_option(
        "lapack_driver", lapack_driver, {None: True, "gelsd": True, "gelss": True, "gelsy": False}
    )
    a, b = as_lapack_operands(a, b, check_finite=check_finite)
    if check_matrices(a, square=False).ndim > 2 or b.ndim > 2 or not a.size:
        raise TracerError("scipy.linalg.lstsq is traced only for one matrix that is not empty; use opwright.vmap")
    cond = np.finfo(a.dtype).eps if cond is None or cond < 0 else cond
    x = shape_like_rhs(np.linalg.pinv(a, cond) @ as_columns(b, a.shape[0]), b)
    values = np.linalg.svdvals(a)
    rank = np.sum(values > cond * values[0])
    residues = np.zeros(0, a.dtype)
    if has_values and a.shape[0] > a.shape[1] and (isinstance(rank, Tracer) or rank == a.shape[1]):
        misfit = b - a @ x
        residues = np.sum((misfit * conj(misfit)).real, 0)
    return x, residues, rank, values if has_values else None


def _read_equation(*values: Any) -> list[Any]:
    return broadcast_batches(*map(at_least_matrix, as_lapack_operands(*values, check_finite=True)))


@implements("linalg.solve_sylvester")
def solve_sylvester(a: Any, b: Any, q: Any) -> Any:
    return raw.SylvesterSolve(*_read_equation(a, b, q))


@implements("linalg.solve_continuous_lyapunov", "linalg.solve_lyapunov")
def solve_continuous_lyapunov(a: Any, q: Any) -> Any:
    a, q = _read_equation(a, q)
    return raw.SylvesterSolve(a, adjoint(a), q)


@implements("linalg.solve_discrete_lyapunov")
def solve_discrete_lyapunov(a: Any, q: Any, method: str | None = None) -> Any:
    a, q = map(check_matrices, _read_equation(a, q, np.float64(0))[:2])
    size = a.shape[-1]
    if not look_up_option("method", method and method.lower(), {None: size < 10, "direct": True, "bilinear": False}):
        return solve_stein(a, q)
    products = np.einsum("...ik,...jl->...ijkl", a, conj(a)).reshape(*a.shape[:-2], size**2, size**2)
    return raw.MatrixSolve(np.eye(size**2) - products, q.reshape(*a.shape[:-2], size**2, 1)).reshape(q.shape)


def _require_symmetric(name: str, matrix: Any) -> Any:
    plain = strip_derivatives(check_matrices(matrix))
    sizes = [np.linalg.matrix_norm(each, ord=1) for each in (plain - plain.mT, plain)]
    return require(matrix, sizes[0] <= 100 * np.finfo(np.float64).eps * sizes[1], f"`{name}` must be symmetric")


def _solve_riccati(is_discrete: bool, a: Any, b: Any, q: Any, r: Any) -> Any:
    a, b, q, r = _read_equation(*map(as_double, (a, b, q, r)))
    return raw.RiccatiSolve(a, b, _require_symmetric("q", q), _require_symmetric("r", r), is_discrete)


implement_all(
    "linalg",
    {
        "solve_continuous_are": functools.partial(_solve_riccati, False),
        "solve_discrete_are": functools.partial(_solve_riccati, True),
    },
)

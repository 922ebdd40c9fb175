"""Least squares, general eigenproblems, ranks and tensor equations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import moveaxis, reshape
from opwright.arrays.numpy.functions.linear_algebra import as_matrices, in_lapack_dtype, norm, pinv, solve, svdvals
from opwright.arrays.numpy.promotion import as_type, known_size, promote, rank_of, strip_derivatives
from opwright.arrays.numpy.table import implements
from opwright.core.dtypes import complex_dtype
from opwright.core.errors import OpValueError
from opwright.core.linalg_errors import OpLinAlgError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

EigResult: Any = type(np.linalg.eig(np.eye(1)))  # NumPy has no public name for this class.


@implements("linalg.eig")
def eig(a: Any) -> Any:
    """NumPy's results are real if all the eigenvalues are. Where the values are not known, they stay complex."""
    a = as_matrices(a)
    values, vectors = raw.LapackEig(a, complex_dtype(a.dtype))
    known = strip_derivatives(values)
    if a.dtype.kind == "c" or isinstance(known, Tracer) or known.imag.any():
        return EigResult(values, vectors)
    return EigResult(raw.Real(values), raw.Real(vectors))


@implements("linalg.eigvals")
def eigvals(a: Any) -> Any:
    return eig(a).eigenvalues


@implements("linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Any, Any, Any, Any]:
    a, b = promote(as_matrices(a, square=False), in_lapack_dtype(b))
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise OpLinAlgError(f"np.linalg.lstsq takes a matrix, and as many rows of `b`; got {a.shape} and {b.shape}")
    rows, columns = (known_size(a, axis, "lstsq") for axis in (0, 1))
    epsilon = np.finfo(float).eps  # NumPy solves in double precision, whatever the dtype.
    cutoff = epsilon * max(rows, columns) if rcond is None else epsilon if rcond < 0 else rcond
    solution, values = pinv(a, cutoff) @ b, svdvals(a)
    rank = as_type(np.count_nonzero(strip_derivatives(values) > cutoff * strip_derivatives(values[:1])), np.int32)
    errors = b - a @ solution
    residuals = reshape(np.sum(formulas.real(formulas.conj(errors) * errors), 0), -1)
    is_deficient = rows <= columns or (not isinstance(rank, Tracer) and rank < columns)
    return solution, residuals[:0] if is_deficient else residuals, rank, values


@implements("linalg.matrix_rank")
def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    if tol is not None and rtol is not None:
        raise OpValueError("np.linalg.matrix_rank takes `tol` or `rtol`, but not both")
    A = strip_derivatives(as_operand(A))
    if rank_of(A) < 2:
        return as_type(np.any(A), np.intp)
    values = np.abs(np.linalg.eigvalsh(A)) if hermitian else svdvals(A)
    if tol is None:
        tol = np.max(values, -1, initial=0) * (max(A.shape[-2:]) * np.finfo(values.dtype).eps if rtol is None else rtol)
    return np.count_nonzero(values > np.expand_dims(tol, -1), -1)


@implements("linalg.cond")
def cond(x: Any, p: Any = None) -> Any:
    if 0 in x.shape[-2:]:
        raise OpLinAlgError("an empty matrix has no condition number")
    if p is None or p in (2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
        return np.where(np.isnan(ratio), np.inf, ratio)
    x = as_matrices(x)
    is_singular = np.linalg.slogdet(strip_derivatives(x)).sign == 0
    inverse = np.linalg.inv(np.where(is_singular[..., None, None], np.eye(x.shape[-1], dtype=x.dtype), x))
    return np.where(is_singular, np.inf, norm(x, p, (-2, -1)) * norm(inverse, p, (-2, -1)))


@implements("linalg.tensorsolve")
def tensorsolve(a: Any, b: Any, axes: Any = None) -> Any:
    a, b = as_operand(a), as_operand(b)
    if axes is not None:
        a = moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim - a.ndim :]
    if a.size != math.prod(shape) ** 2:
        raise OpLinAlgError(f"an array of shape {a.shape} is not a square system for one of shape {b.shape}")
    return reshape(solve(reshape(a, (math.prod(shape),) * 2), reshape(b, -1)), shape)


@implements("linalg.tensorinv")
def tensorinv(a: Any, ind: int = 2) -> Any:
    if ind < 1:
        raise OpValueError(f"`ind` must be positive, got {ind}")
    return reshape(np.linalg.inv(reshape(a, (math.prod(a.shape[ind:]), -1))), a.shape[ind:] + a.shape[:ind])

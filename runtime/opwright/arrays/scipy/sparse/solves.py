"""`scipy.sparse.linalg`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from scipy import sparse

from opwright.arrays.adapters import make_fillable
from opwright.arrays.new_arrays import is_any_traced
from opwright.arrays.numpy.promotion import promote_arrays
from opwright.arrays.scipy.checks import as_single_or_wider
from opwright.arrays.scipy.sparse.construction import holds_traced, implements_sparse
from opwright.arrays.scipy.sparse.matrix import TracedSparse, as_dense, as_traced_sparse, is_matrix
from opwright.arrays.scipy.table import replaces
from opwright.arrays.state import read, wrap
from opwright.core.errors import OpValueError, TracerError
from opwright_ops import raw


def _solve(matrix: TracedSparse, b: Any) -> Any:
    b = as_dense(b)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise OpValueError(f"the matrix must be square, got shape {matrix.shape}")
    if b.ndim not in (1, 2) or len(b) != matrix.shape[0]:
        raise OpValueError(f"dimension mismatch between the matrix, {matrix.shape}, and the right-hand side, {b.shape}")
    values, rhs = map(as_single_or_wider, promote_arrays(read(matrix.data), read(b)))
    rows, columns = matrix.coords
    solution = raw.SparseSolve(values, rows, columns, rhs.reshape(len(b), -1))
    return wrap(solution.reshape(b.shape))


@implements_sparse("linalg.spsolve")
def spsolve(original: Any, A: Any, b: Any, permc_spec: Any = None, use_umfpack: bool = True) -> Any:
    solution = _solve(as_traced_sparse(A), b.toarray() if is_matrix(b) else b)
    if solution.shape[1:] == (1,):
        return solution[:, 0]
    return as_traced_sparse(solution).tocsc() if is_matrix(b) and solution.ndim == 2 else solution


@implements_sparse("linalg.spsolve_triangular")
def spsolve_triangular(
    original: Any,
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    offset = int(unit_diagonal)
    triangle = as_traced_sparse(A).rearrange(lambda m: sparse.tril(m, -offset) if lower else sparse.triu(m, offset))
    return _solve(triangle + sparse.eye_array(*triangle.shape, dtype=triangle.dtype) if unit_diagonal else triangle, b)


class _Factorization:
    """Stands for a `SuperLU`, outside transforms too: a matrix is often factorized once, and then used inside one."""

    def __init__(self, A: Any, *args: Any, **kwargs: Any) -> None:
        self._plain = None if holds_traced(A) else sparse.linalg.splu(read(A), *args, **kwargs)
        self._matrix = A.copy() if is_matrix(A) else as_traced_sparse(A)
        self.shape = self._matrix.shape

    def solve(self, rhs: Any, trans: Any = "N") -> Any:
        if self._plain is not None and not is_any_traced([read(rhs)]):
            return make_fillable(self._plain.solve(read(rhs), trans))
        if trans not in ("N", "T", "H"):
            raise OpValueError(f"trans must be N, T or H, got {trans!r}")
        matrix = as_traced_sparse(self._matrix)
        return _solve(matrix if trans == "N" else matrix.T if trans == "T" else matrix.T.conj(), rhs)

    def __getattr__(self, name: str) -> Any:
        if self._plain is None:
            raise AttributeError(f"the factorization of a traced matrix has `solve` and `shape`, but no `{name}`")
        return getattr(self._plain, name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return sparse.linalg.SuperLU


@replaces("sparse.linalg.splu")
@functools.wraps(sparse.linalg.splu)
def splu(A: Any, *args: Any, **kwargs: Any) -> Any:
    return _Factorization(A, *args, **kwargs)


@replaces("sparse.linalg.factorized")
@functools.wraps(sparse.linalg.factorized)
def factorized(A: Any) -> Any:
    return _Factorization(A).solve


@implements_sparse("linalg.inv")
def inv(original: Any, A: Any) -> Any:
    inverse = _solve(A, np.eye(A.shape[0], dtype=A.dtype))
    return TracedSparse(inverse.ravel(), np.arange(inverse.size), A.shape, A.format, A.is_spmatrix)


@implements_sparse("linalg.norm")
def norm(original: Any, x: Any, ord: Any = None, axis: Any = None) -> Any:
    if ord not in (None, "fro", "f") or axis is not None:
        raise TracerError("of a sparse matrix's norms only the Frobenius norm is traced; use abs(x).sum(axis)")
    return np.linalg.norm(abs(as_traced_sparse(x)).data)

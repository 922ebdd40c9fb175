"""The Cholesky factorization and its gradient.

LAPACK and BLAS take column-major matrices, so they are given transposes, which costs no copy. The lower triangle of a
matrix is the upper one of its transpose.
"""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.kernels.shared.matrices import adjoint, limit_blas_threads, map_matrices
from opwright.system.lazy_imports import LazyModule

_blas = LazyModule("scipy.linalg.blas")
_lapack = LazyModule("scipy.linalg.lapack")


def factorize(matrices: Array, lower: bool, keep_rest: bool) -> Array:
    potrf = _lapack.get_lapack_funcs("potrf", dtype=matrices.dtype)

    def factorize_one(matrix: Array) -> Array:
        transposed, failure = potrf(matrix.T, lower=not lower, clean=not keep_rest)
        if failure:
            raise OpLinAlgError(f"the matrix is not positive definite: its leading minor of order {failure} is not")
        factor: Array = transposed.T
        return factor

    with limit_blas_threads(matrices.shape[-1] ** 3 // 6):
        return map_matrices(factorize_one, matrices)


def pull_back(factors: Array, cotangents: Array, lower: bool, keep_rest: bool) -> Array:
    if not lower:
        return adjoint(pull_back(adjoint(factors), adjoint(cotangents), True, keep_rest))
    size = factors.shape[-1]
    trmm = _blas.get_blas_funcs("trmm", dtype=factors.dtype)
    transform = _lapack.get_lapack_funcs("hegst" if factors.dtype.kind == "c" else "sygst", dtype=factors.dtype)
    diagonal = (..., np.arange(size), np.arange(size))
    if factors.dtype.kind == "c":  # LAPACK takes the diagonal to be real, and BLAS has to agree with it.
        factors = factors.copy()
        factors[diagonal] = factors[diagonal].real
    # With L for the factor, the result is inv(L') S inv(L), where S is Hermitian with the lower triangle of L' G.
    # LAPACK puts the two inverses in the other order. Reversing all rows and columns swaps them.
    with limit_blas_threads(size**3):
        middle = map_matrices(lambda factor, g: trmm(1, factor.T, g.T, side=1, trans_a=2).T, factors, cotangents)
        middle[diagonal] = middle[diagonal].real
        flipped = map_matrices(lambda s, factor: transform(s.T, factor.T, lower=1)[0].T, _flip(middle), _flip(factors))
    result = np.where(np.tri(size, dtype=bool), _flip(flipped), cotangents if keep_rest else 0)
    result[diagonal] /= 2
    return result


def _flip(matrices: Array) -> Array:
    return matrices[..., ::-1, ::-1]

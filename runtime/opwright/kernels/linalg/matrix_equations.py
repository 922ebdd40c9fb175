"""SciPy's solvers, for stacks of matrices that may be empty."""

from __future__ import annotations

from opwright.core.dtypes import Array
from opwright.kernels.shared.matrices import map_matrices
from opwright.system.lazy_imports import LazyModule

_scipy = LazyModule("scipy.linalg")


def solve_sylvester(a: Array, b: Array, q: Array) -> Array:
    return map_matrices(lambda q, a, b: _scipy.solve_sylvester(a, b, q), q, a, b)


def solve_riccati(a: Array, b: Array, q: Array, r: Array, is_discrete: bool) -> Array:
    solve = _scipy.solve_discrete_are if is_discrete else _scipy.solve_continuous_are
    return map_matrices(solve, a, b, (q + q.mT) / 2, (r + r.mT) / 2)


def solve_banded(bands: Array, rhs: Array, below: int, above: int) -> Array:
    return map_matrices(lambda b, ab: _scipy.solve_banded((below, above), ab, b, check_finite=False), rhs, bands)


def solve_definite_banded(bands: Array, rhs: Array) -> Array:
    needed = bands[..., : bands.shape[-1], :]  # SciPy trips over a diagonal that lies outside the matrix.
    return map_matrices(lambda b, ab: _scipy.solveh_banded(ab, b, lower=True, check_finite=False), rhs, needed)

"""Gradients of the solvers of matrix equations and banded systems."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from opwright.rules.formulas import conj, shape
from opwright.rules.shared.matrices import adjoint, as_row, plus_adjoint, real_part
from opwright_ops import raw


def solve_stein(a: Any, q: Any) -> Any:
    """Solve `x = a @ x @ adjoint(a) + q`, by a bilinear transform that makes it a Sylvester equation."""
    identity = raw.MatrixDiag(raw.OnesLike(raw.MatrixDiagPart(a)))
    inverse = raw.MatrixInverse(a + identity)
    transformed = identity - 2 * inverse
    return raw.SylvesterSolve(transformed, adjoint(transformed), -2 * inverse @ q @ adjoint(inverse))


def riccati_gradient(grad: Any, a: Any, b: Any, r: Any, x: Any, is_discrete: bool) -> tuple[Any, Any, Any, Any]:
    r, grad, weighted = plus_adjoint(r) / 2, plus_adjoint(grad) / 2, adjoint(b) @ x
    gain = raw.MatrixSolve(r + weighted @ b, weighted @ a) if is_discrete else raw.MatrixSolve(r, weighted)
    closed_loop = a - b @ gain
    of_q = (
        solve_stein(closed_loop, grad) if is_discrete else raw.SylvesterSolve(closed_loop, adjoint(closed_loop), -grad)
    )
    of_a = 2 * x @ (closed_loop @ of_q if is_discrete else of_q)
    return of_a, -of_a @ adjoint(gain), of_q, gain @ of_q @ adjoint(gain)


def shift_bands(bands: Any, offsets: Iterable[int]) -> list[Any]:
    """The diagonals of the adjoint matrix. `offsets` says how far below the main diagonal each of `bands` lies."""
    return [raw.Roll(conj(bands[..., row, :]), offset, -1) for row, offset in enumerate(offsets)]


def _multiply_on_bands(left: Any, right: Any, below: int, above: int) -> Any:
    """The bands of `left @ adjoint(right)`, without the rest of that matrix."""
    padded = np.pad(left, [(0, 0)] * (left.ndim - 2) + [(above, below), (0, 0)])
    size, right = shape(left)[-2], conj(right)
    return raw.Pack([raw.Sum(padded[..., row : row + size, :] * right, -1) for row in range(below + above + 1)], -2)


def banded_gradient(grad: Any, bands: Any, x: Any, below: int, above: int) -> tuple[Any, Any]:
    of_rhs = raw.BandedSolve(raw.Pack(shift_bands(bands, range(-above, below + 1))[::-1], -2), grad, above, below)
    return -_multiply_on_bands(of_rhs, x, below, above), of_rhs


def definite_banded_gradient(grad: Any, bands: Any, x: Any) -> tuple[Any, Any]:
    of_rhs, below = raw.DefiniteBandedSolve(bands, grad), bands.shape[-2] - 1
    both = -_multiply_on_bands(of_rhs, x, below, 0) - _multiply_on_bands(x, of_rhs, below, 0)
    return raw.ConcatV2([as_row(real_part(both[..., 0, :])) / 2, both[..., 1:, :]], -2), of_rhs

"""Matrix notation for rules, in ops that work whatever the leading axes are."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import conj
from opwright_ops import raw

product = raw.BatchMatMulV2


def adjoint(x: Any) -> Any:
    return conj(raw.Einsum([x], "...ij->...ji"))


def lower(x: Any) -> Any:
    return raw.MatrixBandPart(x, -1, 0)


def upper(x: Any) -> Any:
    return raw.MatrixBandPart(x, 0, -1)


def halve_diagonal(x: Any) -> Any:
    return raw.MatrixSetDiag(x, raw.Mul(raw.MatrixDiagPart(x), 0.5))


def plus_adjoint(x: Any) -> Any:
    return raw.AddV2(x, adjoint(x))


def minus_adjoint(x: Any) -> Any:
    return raw.Sub(x, adjoint(x))


def as_row(vectors: Any) -> Any:
    return raw.ExpandDims(vectors, -2)


def as_column(vectors: Any) -> Any:
    return raw.ExpandDims(vectors, -1)


def scale_matrices(matrices: Any, factors: Any) -> Any:
    """Multiply each matrix by its own factor."""
    return raw.Mul(matrices, as_column(as_column(factors)))


def real_part(x: Any) -> Any:
    """Return the real part, in the dtype of `x`."""
    return raw.Cast(raw.Real(x), x.dtype) if x.dtype.kind == "c" else x


def imaginary_part(x: Any) -> Any:
    """Return `x` without its real part, so still multiplied by `1j`."""
    return raw.Sub(x, real_part(x))


def split(x: Any, count: Any, axis: int) -> Any:
    """Split off the first `count` rows or columns, and return them and the rest."""
    return raw.SplitV(x, [count, -1], axis, 2)


def make_one_hot(indices: Any, size: Any, dtype: Any, axis: int = -1) -> Any:
    """Make one-hot vectors of this size along the last axis, or with `axis=-2` as the columns of matrices."""
    rows = raw.OneHot(indices, raw.Cast(size, np.int32), np.ones((), dtype), np.zeros((), dtype))
    return rows if axis == -1 else adjoint(rows)


def divide_by_adjoint(x: Any, triangle: Any, is_lower: bool) -> Any:
    """Multiply `x` by the inverse of the adjoint of a triangular matrix."""
    return adjoint(raw.MatrixTriangularSolve(triangle, adjoint(x), is_lower))


def join_blocks(matrix: Any, direction: Any) -> Any:
    """Make `[[A, E], [0, A]]`. A matrix function of it holds, in the corner, its derivative at `A` along `E`."""
    top, bottom = raw.ConcatV2([matrix, direction], -1), raw.ConcatV2([raw.ZerosLike(matrix), matrix], -1)
    return raw.ConcatV2([top, bottom], -2)


def take_corner(blocks: Any) -> Any:
    """Return the upper right quarter of each matrix."""
    return raw.Split(-1, raw.Split(-2, blocks, 2)[0], 2)[1]

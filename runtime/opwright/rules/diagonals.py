"""Rules of the ops on bands of diagonals."""

from __future__ import annotations

from typing import Any

from opwright.core import shapes
from opwright.core.values import Tracer
from opwright.rules import index_arrays
from opwright.rules.shaping import batched_with_filler
from opwright_ops import raw


def matrix_diag_gradient(grad: Any, diagonal: Any, k: Any, align: Any) -> Any:
    band = index_arrays.of(k)
    if isinstance(band, Tracer) or not shapes.is_known(grad.shape):
        return raw.MatrixDiagPartV3(grad, k, 0, align)
    if diagonal.shape is not None and 0 in diagonal.shape:
        return raw.ZerosLike(diagonal)
    # A band may be written that reaches past the corners of the matrix, but it may not be read.
    (*batch, rows, columns), low, high = grad.shape, band.item(0), band.item(-1)
    above, below = max(high + 1 - columns, 0), max(1 - rows - low, 0)
    inside = raw.MatrixDiagPartV3(grad, [low + below, high - above], 0, align)
    if not (above or below):
        return inside
    inside = raw.Reshape(inside, [*batch, -1, inside.shape[-1]])
    return raw.Pad(inside, [*[(0, 0)] * len(batch), (above, below), (0, 0)])


def batched_matrix_diag(diagonal: Any, k: Any, num_rows: Any, num_cols: Any, padding_value: Any, align: Any) -> Any:
    return batched_with_filler(
        lambda x, filler: raw.MatrixDiagV3(x, k, num_rows, num_cols, filler, align), diagonal, padding_value
    )


def batched_matrix_diag_part(input: Any, k: Any, padding_value: Any, align: Any) -> Any:
    return batched_with_filler(lambda x, filler: raw.MatrixDiagPartV3(x, k, filler, align), input, padding_value)

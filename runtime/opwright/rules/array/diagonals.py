"""Rules of the ops on bands of diagonals."""

from __future__ import annotations

from typing import Any

from opwright.core import shapes
from opwright.core.tracers import Tracer
from opwright.rules.shared import batching, index_arrays
from opwright_ops import raw


def matrix_diag_gradient(grad: Any, diagonal: Any, k: Any, num_rows: Any, num_cols: Any, align: Any) -> Any:
    band = index_arrays.as_int64(k)
    if not isinstance(band, Tracer) and grad.shape is not None and shapes.is_known(grad.shape[-2:]):
        rows, columns = grad.shape[-2:]
        # A band may be written that reaches past the corners of the matrix, but it may not be read.
        if rows and columns and -rows < band.item(0) and band.item(-1) < columns:
            return raw.MatrixDiagPartV3(grad, k, 0, align)
    return index_arrays.transpose_move(
        grad, diagonal, lambda numbers: raw.MatrixDiagV3(numbers, k, num_rows, num_cols, -1, align)
    )


def batched_matrix_diag(diagonal: Any, k: Any, num_rows: Any, num_cols: Any, padding_value: Any, align: Any) -> Any:
    return batching.place_with_fillers(
        lambda x, filler: raw.MatrixDiagV3(x, k, num_rows, num_cols, filler, align), diagonal, padding_value
    )


def batched_matrix_diag_part(input: Any, k: Any, padding_value: Any, align: Any) -> Any:
    return batching.place_with_fillers(
        lambda x, filler: raw.MatrixDiagPartV3(x, k, filler, align), input, padding_value
    )

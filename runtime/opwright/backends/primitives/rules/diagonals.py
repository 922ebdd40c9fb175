"""The ops that read and write the diagonals of matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import get_integers, move_axis
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.core.dtypes import Array
from opwright.kernels.array.diagonals import locate_band
from opwright_ops import raw


def _locate(matrices: Value, k: Value, align: str) -> tuple[Array, Array]:
    """For each element of the packed band, its position in a flattened matrix, and whether it is padding."""
    if not matrices.size:
        raise IrreducibleError("the arrays are empty")
    positions, is_padding = locate_band(matrices.shape, tuple(get_integers(k)), align)
    return positions.ravel(), is_padding.ravel()


def _to_columns(x: Value, length: int) -> Value:
    """A matrix whose columns are the runs of `length` elements in `x`."""
    return move_axis(build.reshape(x, (x.size // length, length)), 0, 1)


def _from_columns(columns: Value, shape: Any) -> Value:
    return build.reshape(move_axis(columns, 0, 1), shape)


@reduces(raw.MatrixDiagPartV3)
def _extract(result: Any, input: Value, k: Value, padding_value: Value, align: str) -> Value:
    positions, is_padding = _locate(input, k, align)
    columns = _to_columns(input, input.shape[-2] * input.shape[-1])
    taken = build.gather(columns, [build.constant(np.where(is_padding, 0, positions), build.INDEX)])
    if is_padding.any():
        taken = build.select(build.constant(is_padding[:, None]), padding_value, taken)
    return _from_columns(taken, result.shape)


@reduces(raw.MatrixSetDiagV3)
def _replace(result: Any, input: Value, diagonal: Value, k: Value, align: str) -> Value:
    positions, is_padding = _locate(input, k, align)
    updates = _to_columns(diagonal, positions.size)
    if is_padding.any():
        updates = build.gather(updates, [build.constant(np.flatnonzero(~is_padding), build.INDEX)])
    columns = _to_columns(input, input.shape[-2] * input.shape[-1])
    places = build.constant(positions[~is_padding], build.INDEX)
    return _from_columns(build.scatter(None, columns, updates, [places]), input.shape)


@reduces(raw.MatrixDiagV3)
def _place(result: Any, diagonal: Value, k: Value, rows: Value, columns: Value, padding: Value, align: str) -> Value:
    for size in (k, rows, columns):
        get_integers(size)
    return _replace(result, build.broadcast(padding, result.shape), diagonal, k, align)


@reduces(raw.MatrixBandPart)
def _keep_band(result: Any, input: Value, num_lower: Value, num_upper: Value) -> Value:
    (rows, columns), [below], [above] = input.shape[-2:], get_integers(num_lower), get_integers(num_upper)
    diagonals = build.ufunc(np.subtract, build.iota(columns), build.reshape(build.iota(rows), (rows, 1)))
    is_high_enough = build.ufunc(np.greater_equal, diagonals, -(rows if below < 0 else below))
    is_low_enough = build.ufunc(np.less_equal, diagonals, columns if above < 0 else above)
    return build.select(build.ufunc(np.logical_and, is_high_enough, is_low_enough), input, 0)

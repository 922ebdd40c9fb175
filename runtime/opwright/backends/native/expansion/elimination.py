"""Gaussian elimination and Cholesky's method for small matrices, written out step by step.

The matrices of a stack lie along the last axis here, so that one vector instruction works on several of them.
A pivot that may be zero but for rounding fails a guard, which leaves it to LAPACK to say if the matrix is singular.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from opwright.backends.primitives import IrreducibleError, Value, build
from opwright.backends.primitives.compositions import append_axes, fill, move_axis, pad, slice_axis

_MOST_ROWS = 12
"""The code for a larger matrix takes longer to compile than thousands of calls of LAPACK."""
_ROUNDING_ERRORS = 64


def check_matrix(matrix: Value) -> None:
    if matrix.shape[-1] > _MOST_ROWS or matrix.dtype.kind == "c":
        raise IrreducibleError(f"LAPACK is used for complex matrices, and for those of more than {_MOST_ROWS} rows")


def _stack_last(x: Value) -> Value:
    return move_axis(build.reshape(x, (x.size // (x.shape[-2] * x.shape[-1]), *x.shape[-2:])), 0, 2)


def _stack_first(x: Value, shape: Sequence[int]) -> Value:
    return build.reshape(move_axis(x, 2, 0), shape)


def _split(x: Value, axis: int, size: int = 1) -> tuple[Value, Value]:
    return slice_axis(x, axis, 0, size), slice_axis(x, axis, size, x.shape[axis] - size)


def _subtract_outer(x: Value, column: Value, row: Value) -> Value:
    return build.ufunc(np.subtract, x, build.ufunc(np.multiply, column, row))


def _reduce_rows(function: np.ufunc, x: Value) -> Value:
    return build.reshape(build.reduce(function, x, [0]), (1, *x.shape[1:]))


def _guard_pivots(x: Value, pivots: Value, scales: Value) -> Value:
    least = build.ufunc(np.multiply, scales, _ROUNDING_ERRORS * float(np.finfo(x.dtype).eps))
    is_large = build.ufunc(np.greater, pivots, least)
    return build.guard(x, build.reduce(np.logical_and, is_large, [0, 1]))


def _eliminate(system: Value) -> tuple[list[Value], Value]:
    """The rows of the upper triangle, each from its diagonal on, and the pivots, negated where rows were exchanged."""
    size, rows, pivots = system.shape[0], [], []
    scales = _reduce_rows(np.maximum, build.ufunc(np.absolute, slice_axis(system, 1, 0, size)))
    for remaining in range(size, 1, -1):
        sizes, places = build.ufunc(np.absolute, _split(system, 1)[0]), append_axes(build.iota(remaining), 3)
        is_largest = build.ufunc(np.equal, sizes, _reduce_rows(np.maximum, sizes))
        is_pivot = build.ufunc(np.equal, places, _reduce_rows(np.minimum, build.select(is_largest, places, size)))
        rows.append(_reduce_rows(np.add, build.select(is_pivot, system, 0)))
        (pivot, beside), (top, others), (stays, moves) = _split(rows[-1], 1), _split(system, 0), _split(is_pivot, 0)
        pivots.append(build.select(stays, pivot, build.ufunc(np.negative, pivot)))
        column, rest = _split(build.select(moves, top, others), 1)
        system = _subtract_outer(rest, build.ufunc(np.divide, column, pivot), beside)
    signed = build.concatenate([*pivots, _split(system, 1)[0]], 1)
    return [*rows, system], _guard_pivots(signed, build.ufunc(np.absolute, signed), scales)


def find_pivots(matrix: Value) -> Value:
    return _stack_first(_eliminate(_stack_last(matrix))[1], matrix.shape[:-1])


def solve(matrix: Value, rhs: Value) -> Value:
    *rows, last = _eliminate(build.concatenate([_stack_last(matrix), _stack_last(rhs)], 1))[0]
    solution = build.ufunc(np.divide, *reversed(_split(last, 1)))
    for row in reversed(rows):
        pivot, beside = _split(row, 1)
        coefficients, sides = _split(beside, 1, solution.shape[0])
        known = _reduce_rows(np.add, build.ufunc(np.multiply, move_axis(coefficients, 1, 0), solution))
        unknown = build.ufunc(np.divide, build.ufunc(np.subtract, sides, known), pivot)
        solution = build.concatenate([unknown, solution], 0)
    return _stack_first(solution, rhs.shape)


def substitute(lower: Value, rhs: Value) -> Value:
    matrix, sides, rows = _stack_last(lower), _stack_last(rhs), []
    while sides.size:
        (column, matrix), (side, sides) = _split(matrix, 1), _split(sides, 0)
        (pivot, column), matrix = _split(column, 0), _split(matrix, 0)[1]
        rows.append(build.ufunc(np.divide, side, pivot))
        sides = _subtract_outer(sides, column, rows[-1])
    solution = build.concatenate(rows, 0)
    return _stack_first(build.guard(solution, build.ufunc(np.isfinite, solution)), rhs.shape)


def factorize(matrix: Value) -> Value:
    rest = given = _stack_last(matrix)
    columns, pivots, scales = [], [], []
    for step in range(matrix.shape[-1]):
        column, rest = _split(rest, 1)
        pivots.append(_split(column, 0)[0])
        scales.append(slice_axis(slice_axis(given, 0, step, 1), 1, step, 1))
        column = build.ufunc(np.divide, column, build.ufunc(np.sqrt, pivots[-1]))
        columns.append(pad(column, [(step, 0), (0, 0), (0, 0)], fill((), 0, matrix.dtype)))
        below = _split(column, 0)[1]
        rest = _subtract_outer(_split(rest, 0)[1], below, move_axis(below, 0, 1))
    sizes = build.ufunc(np.absolute, build.concatenate(scales, 0))
    return _stack_first(_guard_pivots(build.concatenate(columns, 1), build.concatenate(pivots, 0), sizes), matrix.shape)

"""The primitives that stand for whole algorithms: linear systems, Fourier transforms and binary search.

Matrices lie in the last two axes. Each is an error for a matrix that is singular, or for a value that is not finite.
"""

from __future__ import annotations

from opwright.backends.primitives.build import INDEX
from opwright.backends.primitives.program import IrreducibleError, Value, add


def _add(primitive: str, operands: list[Value], shape: tuple[int, ...]) -> Value:
    if not all(operand.size for operand in operands):
        raise IrreducibleError("the arrays are empty")
    return add(Value(primitive, operands, operands[0].dtype, shape))


def solve(matrix: Value, rhs: Value) -> Value:
    """`np.linalg.solve`, for operands with the same leading axes."""
    return _add("solve", [matrix, rhs], rhs.shape)


def substitute(lower: Value, rhs: Value) -> Value:
    """`solve`, which reads only the lower triangle."""
    return _add("substitute", [lower, rhs], rhs.shape)


def pivots(matrix: Value) -> Value:
    """A factor for each row, whose product is the determinant."""
    return _add("pivots", [matrix], matrix.shape[:-1])


def cholesky(matrix: Value) -> Value:
    """`np.linalg.cholesky`."""
    return _add("cholesky", [matrix], matrix.shape)


def fourier(z: Value) -> Value:
    """`np.fft.fft` of a complex array."""
    return _add("fourier", [z], z.shape)


def search(rows: Value, values: Value, counts_equal: bool) -> Value:
    """For each element of a row of `values`, how many in that row of the sorted `rows` are less, or not greater."""
    if not rows.size:
        raise IrreducibleError("the arrays are empty")
    return add(Value("search", [rows, values], INDEX, values.shape, counts_equal=counts_equal))

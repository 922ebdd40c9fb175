"""Reading the arguments of `scipy.linalg`: their dtypes, their batch axes, and the triangles that count."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import cast
from opwright.arrays.scipy.checks import require_finite
from opwright.core.errors import OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.rules.shared.matrices import adjoint, halve_diagonal, lower, upper
from opwright_ops import raw


def as_lapack_operands(*values: Any, check_finite: bool = False) -> list[Any]:
    """The values in the narrowest dtype of LAPACK's that holds them all."""
    operands = list(map(as_operand, values))
    dtype = np.result_type(np.float32, *(operand.dtype for operand in operands))
    return [require_finite(cast(operand, dtype), check_finite) for operand in operands]


def check_matrices(a: Any, square: bool = True) -> Any:
    if a.ndim < 2 or (square and a.shape[-1] != a.shape[-2]):
        raise OpValueError(f"expected a {'square ' * square}matrix or a stack of them, got shape {a.shape}")
    return a


def as_matrices(a: Any, check_finite: bool, square: bool = True) -> Any:
    return check_matrices(as_lapack_operands(a, check_finite=check_finite)[0], square)


def at_least_matrix(a: Any) -> Any:
    return a if a.ndim >= 2 else np.atleast_2d(a)


def broadcast_batches(*stacks: Any) -> list[Any]:
    """Give stacks of matrices the same leading axes."""
    batch = np.broadcast_shapes(*(stack.shape[:-2] for stack in stacks))
    return [x if x.shape[:-2] == batch else np.broadcast_to(x, batch + x.shape[-2:]) for x in stacks]


def as_columns(b: Any, rows: int) -> Any:
    """The right-hand sides of a system as columns. Only a `b` with one axis is a vector."""
    columns = raw.ExpandDims(b, -1) if b.ndim == 1 else b
    if columns.ndim < 2 or columns.shape[-2] != rows:
        raise OpValueError(f"a matrix of {rows} rows does not fit a right-hand side of shape {b.shape}")
    return columns


def shape_like_rhs(solution: Any, b: Any) -> Any:
    return raw.Squeeze(solution, (-1,)) if b.ndim == 1 else solution


def mirror_triangle(a: Any, is_lower: bool, is_hermitian: bool = True) -> Any:
    """The Hermitian or symmetric matrix that one triangle of `a` stands for."""
    half = halve_diagonal(lower(a) if is_lower else upper(a))
    return half + (adjoint(half) if is_hermitian else half.mT)

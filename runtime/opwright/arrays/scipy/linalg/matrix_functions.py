"""Functions of a matrix as a whole: its determinant, norms, exponential, logarithm and square root."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.linear_algebra import check_matrices
from opwright.arrays.numpy.promotion import as_inexact, as_type, strip_derivatives
from opwright.arrays.scipy.checks import require, require_finite
from opwright.arrays.scipy.linalg.operands import as_lapack_operands, as_matrices, at_least_matrix
from opwright.arrays.scipy.table import implement_all, implements
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


def _widen_to_double(a: Any) -> Any:
    return as_type(a, np.result_type(a.dtype, np.float64))


@implements("linalg.det")
def det(a: Any, *, check_finite: bool = True) -> Any:
    return raw.MatrixDeterminant(_widen_to_double(as_matrices(a, check_finite)))


@implements("linalg.norm")
def norm(a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True) -> Any:
    return np.linalg.norm(require_finite(as_operand(a), check_finite), ord, axis, keepdims)


def _as_square(a: Any) -> Any:
    a = as_lapack_operands(as_inexact(a))[0]
    a = at_least_matrix(a) if a.size == 1 else a
    check_matrices(a, square=True)
    return a


def _take_principal_value(name: str, op: Callable[[Any], Any], a: Any) -> Any:
    """Where the op gives NaN, SciPy's result turns complex. That is on a branch cut, which has no derivative."""
    result = op(a)
    if a.dtype.kind == "c":
        return result
    plain, found = strip_derivatives(a), strip_derivatives(result)
    is_real = ~np.all(np.isnan(found), (-2, -1)) | ~np.all(np.isfinite(plain), (-2, -1)) | (a.size == 0)
    return require(result, is_real, f"scipy.linalg.{name} is not traced for a real matrix with a negative eigenvalue")


def _exponentiate_both_ways(a: Any, unit: complex) -> tuple[Any, Any]:
    a = _as_square(a)
    return raw.Expm(unit * a), raw.Expm(-unit * a)


def _keep_real(result: Any, a: Any) -> Any:
    return result if np.iscomplexobj(a) else result.real


implement_all(
    "linalg",
    {
        "expm": lambda A: raw.Expm(_as_square(A)),
        "sqrtm": lambda A: _take_principal_value("sqrtm", raw.MatrixSquareRoot, _as_square(A)),
        "logm": lambda A: _take_principal_value("logm", raw.Logm, _widen_to_double(_as_square(A))),
        "cosm": lambda A: _keep_real(np.add(*_exponentiate_both_ways(A, 1j)) / 2, A),
        "sinm": lambda A: _keep_real(np.subtract(*_exponentiate_both_ways(A, 1j)) / 2j, A),
        "coshm": lambda A: np.add(*_exponentiate_both_ways(A, 1)) / 2,
        "sinhm": lambda A: np.subtract(*_exponentiate_both_ways(A, 1)) / 2,
    },
)

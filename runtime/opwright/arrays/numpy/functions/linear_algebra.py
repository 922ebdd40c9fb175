"""Norms, factorizations and solvers, and the covariances that are made of matrices."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import expand_dims, merge_axes_in_front, swapaxes
from opwright.arrays.numpy.functions.reductions import total
from opwright.arrays.numpy.promotion import (
    as_inexact,
    as_type,
    axes_of,
    known_size,
    look_up_option,
    promote,
    promote_arrays,
    rank_of,
    strip_derivatives,
)
from opwright.arrays.numpy.table import implements
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.linalg_errors import OpLinAlgError
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

_NOT_GIVEN: Any = object()

# NumPy has no public names for the classes of its results.
EighResult: Any = type(np.linalg.eigh(np.eye(1)))
QRResult: Any = type(np.linalg.qr(np.eye(1)))
SlogdetResult: Any = type(np.linalg.slogdet(np.eye(1)))
SVDResult: Any = type(np.linalg.svd(np.eye(1)))


def check_matrices(a: Any, square: bool) -> None:
    if a.shape is None:
        return
    if a.ndim < 2:
        raise OpLinAlgError(f"a matrix needs at least two axes, got shape {a.shape}")
    if square and len(set(a.shape[-2:]) - {None}) > 1:
        raise OpLinAlgError(f"the last two axes must form square matrices, got shape {a.shape}")


def in_lapack_dtype(a: Any) -> Any:
    a = as_inexact(a)
    if a.dtype.itemsize < 4:
        raise OpTypeError(f"np.linalg does not take {a.dtype}; convert it with `astype(np.float32)`")
    return a


def as_matrices(a: Any, square: bool = True) -> Any:
    a = as_operand(a)
    check_matrices(a, square)
    return in_lapack_dtype(a)


def _adjoint(matrix: Any) -> Any:
    return formulas.conj(swapaxes(matrix, -1, -2))


def _find_extreme(sizes: Any, axes: Any, order: float, keepdims: bool) -> Any:
    if order < 0:
        return np.min(sizes, axes, keepdims=keepdims)
    initial: Any = 0 if sizes.size == 0 else None
    return np.max(sizes, axes, keepdims=keepdims, initial=initial)


@implements("linalg.norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_inexact(x)
    axes = axes_of(x, axis)
    if axis is not None and len(axes) not in (1, 2):
        raise OpValueError(f"a norm is taken over one axis or two, got {axis}")
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return formulas.real(raw.EuclideanNorm(x, axes, bool(keepdims)))
    sizes = np.abs(x)
    if len(axes) == 1 and not isinstance(ord, str):
        if ord in (np.inf, -np.inf):
            return _find_extreme(sizes, axes, ord, keepdims)
        if ord > 2 and x.dtype.kind == "c":  # a zero beside other elements has no curvature, which `abs` could not tell
            sizes = np.abs(np.where((x == 0) & np.any(x != 0, axes, keepdims=True), 0, x))
        power = total((sizes != 0).astype(sizes.dtype) if ord == 0 else sizes**ord, axes, keepdims=keepdims)
        if ord <= 1:
            return power ** (1 / (ord or 1))
        return np.where(power == 0, 0, np.where(power == 0, 1, power) ** (1 / ord))  # no slope at zero, as for order 2
    if len(axes) != 2 or ord not in (1, -1, 2, -2, np.inf, -np.inf, "nuc"):
        raise OpValueError(f"there is no norm of order {ord!r} over {len(axes)} axes")
    matrices = np.moveaxis(x, axes, (-2, -1))
    if ord in (2, -2, "nuc"):
        values = svd(matrices, compute_uv=False)
    else:
        values = np.sum(np.abs(matrices), -2 if ord in (1, -1) else -1)
    result = np.sum(values, -1) if ord == "nuc" else _find_extreme(values, -1, ord, False)
    return expand_dims(result, axes) if keepdims else result


@implements("linalg.matrix_norm")
def matrix_norm(x: Any, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return norm(x, ord, (-2, -1), keepdims)


@implements("linalg.vector_norm")
def vector_norm(x: Any, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    axes = axes_of(x, axis)
    lengths = norm(merge_axes_in_front(x, axes), ord, 0)
    return expand_dims(lengths, axes) if keepdims else lengths


@implements("linalg.solve")
def solve(a: Any, b: Any) -> Any:
    a, b = promote(as_matrices(a), in_lapack_dtype(b))
    columns = b[:, None] if b.ndim == 1 else b
    if a.shape[:-2] != columns.shape[:-2]:
        batch = formulas.broadcast(formulas.shape(a)[:-2], formulas.shape(columns)[:-2])
        a, columns = (raw.BroadcastTo(x, [*batch, *formulas.shape(x)[-2:]]) for x in (a, columns))
    solution = raw.MatrixSolve(a, columns)
    return raw.Squeeze(solution, (-1,)) if b.ndim == 1 else solution


def _hermitian(a: Any) -> Any:
    """The matrix that the lower triangle stands for. `Cholesky` would share its gradient with the other triangle."""
    below = np.tril(a, -1)
    return below + _adjoint(below) + raw.MatrixBandPart(formulas.real(a), 0, 0)


@implements("linalg.cholesky")
def cholesky(a: Any, *, upper: bool = False) -> Any:
    a = as_matrices(a)
    factor = raw.StrictCholesky(_hermitian(_adjoint(a) if upper else a))
    return _adjoint(factor) if upper else factor


def _find_phases(vectors: Any, wanted: Any, real_row: Any) -> Any:
    """The unit factor by which each of the columns `vectors` differs from that of `wanted`, which is a constant.

    LAPACK leaves one row of complex vectors real. The factors keep `real_row` so as the matrix changes.
    """

    def unit(z: Any) -> Any:
        return np.sign(np.where(z == 0, 1, z))

    turns = np.conj(unit(real_row)) if vectors.dtype.kind == "c" else 1
    return turns * unit(np.sum(np.conj(strip_derivatives(vectors * turns)) * wanted, -2, keepdims=True))


def _with_value(differentiable: Any, value: Any) -> Any:
    """`value`, with the derivatives of an array that differs from it by rounding or by an arbitrary choice."""
    return value + (differentiable - strip_derivatives(differentiable))


def _is_upper(triangle: str) -> bool:
    return look_up_option("UPLO", triangle.upper(), {"L": False, "U": True})


@implements("linalg.eigh")
def eigh(a: Any, UPLO: str = "L") -> Any:
    is_upper, a = _is_upper(UPLO), as_matrices(a)
    values, vectors = raw.SelfAdjointEigV2(_adjoint(a) if is_upper else a)
    if is_upper or a.dtype.kind == "c":  # Otherwise the op's signs are NumPy's.
        wanted = raw.LapackEigenvectors(strip_derivatives(a), is_upper)
        real_row = vectors[..., -1:, :] if is_upper else vectors[..., :1, :]
        vectors = _with_value(vectors * _find_phases(vectors, wanted, real_row), wanted)
    return EighResult(formulas.real(values), vectors)


@implements("linalg.eigvalsh")
def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    is_upper, a = _is_upper(UPLO), as_matrices(a)
    return formulas.real(raw.SelfAdjointEigV2(_adjoint(a) if is_upper else a, False).e)


def _as_svd_input(a: Any) -> Any:
    a = as_matrices(a, square=False)
    return raw.RaiseIf(a, raw.NotEqual(a, a), "LinAlgError", "the SVD of a matrix that holds NaN does not converge")


def _take_lapack_phases(a: Any, left: Any, right: Any, full_matrices: bool) -> tuple[Any, Any]:
    """Complex singular vectors with NumPy's phases, where `Svd` gives TensorFlow's."""
    wanted_left, wanted_right = raw.LapackSingularVectors(strip_derivatives(a), full_matrices)
    rows, columns = (known_size(a, axis, "svd") for axis in (-2, -1))
    fewer, wanted = (right, wanted_right) if rows >= columns else (left, wanted_left)
    paired = _find_phases(fewer, wanted, fewer[..., :1, :])

    def turn(vectors: Any, wanted: Any) -> Any:
        spare, wanted_spare = vectors[..., fewer.shape[-1] :], wanted[..., fewer.shape[-1] :]
        phases = np.concatenate([paired, _find_phases(spare, wanted_spare, spare[..., -1:, :])], -1)
        return _with_value(vectors * phases, wanted)

    return turn(left, wanted_left), turn(right, wanted_right)


@implements("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    a = _as_svd_input(a)
    values, left, right = raw.Svd(a, compute_uv, full_matrices and compute_uv)
    if not compute_uv:
        return formulas.real(values)
    if a.dtype.kind == "c" and a.size != 0:
        left, right = _take_lapack_phases(a, left, right, full_matrices)
    return SVDResult(left, formulas.real(values), _adjoint(right))


@implements("linalg.svdvals")
def svdvals(x: Any) -> Any:
    return svd(x, compute_uv=False)


@implements("linalg.inv")
def inv(a: Any) -> Any:
    return raw.MatrixInverse(as_matrices(a))


@implements("linalg.det")
def det(a: Any) -> Any:
    return raw.MatrixDeterminant(as_matrices(a))


@implements("linalg.slogdet")
def slogdet(a: Any) -> Any:
    sign, logarithm = raw.LogMatrixDeterminant(as_matrices(a))
    return SlogdetResult(sign, formulas.real(logarithm))


@implements("linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode == "raw":
        raise TracerError("np.linalg.qr cannot be traced in mode 'raw'; use 'reduced', 'complete' or 'r'")
    is_full = look_up_option("mode", mode, {"reduced": False, "r": False, "complete": True})
    result = QRResult(*raw.Qr(as_matrices(a, square=False), is_full))
    return result.R if mode == "r" else result


@implements("linalg.pinv")
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _NOT_GIVEN) -> Any:
    a = _hermitian(as_matrices(a)) if hermitian else a
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise OpValueError("np.linalg.pinv takes `rtol` or `rcond`, but not both")
    if rcond is None and rtol is None:
        rtol = np.maximum(*formulas.shape(a)[-2:]) * np.finfo(a.dtype).eps if a.ndim > 1 else np.finfo(a.dtype).eps
    if rcond is None:
        rcond = 1e-15 if rtol is _NOT_GIVEN else rtol
    if rank_of(a) > 1 and 0 in a.shape[-2:]:
        return swapaxes(a, -1, -2)
    a = _as_svd_input(a)
    return raw.MatrixPseudoInverse(a, raw.BroadcastTo(raw.Cast(as_operand(rcond), a.dtype), formulas.shape(a)[:-2]))


@implements("linalg.matrix_power")
def matrix_power(a: Any, n: int) -> Any:
    check_matrices(a, square=True)
    n = operator.index(n)
    if n <= 0:
        return matrix_power(np.linalg.inv(a), -n) if n else np.zeros_like(a) + np.eye(a.shape[-1], dtype=a.dtype)
    half = matrix_power(a @ a, n // 2) if n > 1 else None
    return a if half is None else a @ half if n % 2 else half


@implements("cov")
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
) -> Any:
    parts = [promote_arrays(part, np.float64(0))[0] for part in (m, y) if part is not None]
    if any(part.ndim > 2 for part in parts):
        raise OpValueError("np.cov takes vectors and matrices, but nothing with more axes")
    # With variables in columns, NumPy still takes a `y` of one row for one variable.
    first, *others = (np.atleast_2d(part) for part in parts)
    first = first if rowvar or parts[0].ndim == 1 else first.T
    if first.shape[0] == 0:
        return np.zeros_like(first, np.float64, shape=(0, 0))
    rows = np.concatenate([first, *(other if rowvar or other.shape[0] == 1 else other.T for other in others)])
    ddof = int(not bias) if ddof is None else ddof
    if fweights is None and aweights is None:
        centred = rows - np.mean(rows, 1, keepdims=True)
        return np.squeeze(centred @ _adjoint(centred) / np.maximum(formulas.shape(rows)[1] - ddof, 0))
    counts, reliabilities = (_as_weights(each, rows) for each in (fweights, aweights))
    counts = raw.RaiseIf(counts, counts != np.rint(counts), "ValueError", "the `fweights` of np.cov must be whole")
    weights = counts * reliabilities
    centred = rows - np.average(rows, 1, weights, keepdims=True)
    freedom = np.sum(weights) - ddof * np.sum(weights * reliabilities) / np.sum(weights)
    return np.squeeze(centred * weights @ _adjoint(centred) / np.maximum(freedom, 0))


def _as_weights(weights: Any, rows: Any) -> Any:
    weights = np.ones(known_size(rows, 1, "cov")) if weights is None else as_type(weights, float)
    if weights.shape != rows.shape[1:]:
        raise OpValueError(f"np.cov needs a weight for each of {rows.shape[1]} observations, got {weights.shape}")
    return raw.RaiseIf(weights, weights < 0, "ValueError", "the weights of np.cov must not be negative")


@implements("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariances = cov(x, y, rowvar)
    if not rank_of(covariances):
        return covariances / covariances
    deviations = np.sqrt(np.diagonal(covariances).real)
    correlations = covariances / deviations[:, None] / deviations
    if correlations.dtype.kind == "c":
        return correlations
    return _with_value(correlations, np.clip(strip_derivatives(correlations), -1, 1))  # Rounding may have passed 1.

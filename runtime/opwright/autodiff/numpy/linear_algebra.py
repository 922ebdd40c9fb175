"""Products of arrays, and `np.linalg`."""

from __future__ import annotations

import functools
import math
import string
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.autodiff.numpy.arrangement import diagonal, expand_dims, swapaxes
from opwright.autodiff.numpy.promotion import inexact, promoted, rank_of
from opwright.autodiff.numpy.reductions import axes_of, total
from opwright.autodiff.numpy.table import implement_all, implements
from opwright.core.conversion import as_operand
from opwright.core.errors import OpValueError, TracerError
from opwright.core.fast_paths import are_all
from opwright.rules import formulas
from opwright_ops import raw

_SHORT_VECTOR = 4096


def _arrays(*values: Any) -> list[Any]:
    return promoted(*map(as_operand, values))


def _adjoint(matrix: Any) -> Any:
    return formulas.conj(swapaxes(matrix, -1, -2))


@implements("matmul")
def matmul(a: Any, b: Any) -> Any:
    ranks = rank_of(a), rank_of(b)
    if ranks == (2, 2):
        return raw.MatMul(a, b)
    if ranks == (1, 1) and a.shape == b.shape and (a.size or _SHORT_VECTOR) < _SHORT_VECTOR:
        return raw.Sum(raw.Mul(a, b), 0)  # two ops in place of four
    if 0 in ranks:
        raise OpValueError("matmul cannot take a scalar; use `*`")
    left, right = raw.ExpandDims(a, 0) if ranks[0] == 1 else a, raw.ExpandDims(b, 1) if ranks[1] == 1 else b
    product = (raw.MatMul if max(ranks) <= 2 else raw.BatchMatMulV2)(left, right)
    added = ((-2,) if ranks[0] == 1 else ()) + ((-1,) if ranks[1] == 1 else ())
    return raw.Squeeze(product, added) if added else product


def _with_shape(x: Any, sizes: list[Any]) -> Any:
    """For values within a composition only: a tape could not tell a result from the argument that it is."""
    return x if are_all(sizes, int) and tuple(sizes) == x.shape else raw.Reshape(x, sizes)


def _as_vector(x: Any) -> Any:
    x = as_operand(x)
    return x if x.ndim == 1 else raw.Reshape(x, (-1,))


@implements("tensordot")
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = _arrays(a, b)
    first, second = (range(-axes, 0), range(axes)) if isinstance(axes, (int, np.integer)) else axes
    first, second = normalize_axis_tuple(first, a.ndim), normalize_axis_tuple(second, b.ndim)
    if [a.shape[axis] for axis in first] != [b.shape[axis] for axis in second]:
        raise OpValueError(f"the summed axes of shapes {a.shape} and {b.shape} differ in size")
    rows, columns = ([axis for axis in range(x.ndim) if axis not in summed] for x, summed in ((a, first), (b, second)))

    def matrix(x: Any, *groups: Any) -> Any:
        sizes = [math.prod(formulas.shape(x)[axis] for axis in group) for group in groups]
        order = [axis for group in groups for axis in group]
        return _with_shape(x if order == sorted(order) else raw.Transpose(x, order), sizes)

    shape = [*(formulas.shape(a)[axis] for axis in rows), *(formulas.shape(b)[axis] for axis in columns)]
    return _with_shape(raw.MatMul(matrix(a, rows, first), matrix(b, second, columns)), shape)


@implements("dot")
def dot(a: Any, b: Any) -> Any:
    a, b = _arrays(a, b)
    if 0 in (a.ndim, b.ndim):
        return raw.Mul(a, b)
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


@implements("inner")
def inner(a: Any, b: Any) -> Any:
    a, b = _arrays(a, b)
    return raw.Mul(a, b) if 0 in (a.ndim, b.ndim) else tensordot(a, b, (-1, -1))


@implements("kron")
def kron(a: Any, b: Any) -> Any:
    a, b = (expand_dims(x, tuple(range(max(np.ndim(a), np.ndim(b)) - x.ndim))) for x in _arrays(a, b))
    blocks = expand_dims(a, tuple(range(1, 2 * a.ndim, 2))) * expand_dims(b, tuple(range(0, 2 * b.ndim, 2)))
    return raw.Reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


@implements("einsum")
def einsum(subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str):
        raise TracerError("np.einsum can be traced only with its subscripts as a string")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "..." * ("..." in inputs) + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    terms, arrays = inputs.split(","), _arrays(*operands)
    while len(terms) > 2:  # the op takes two operands at most
        pair, later = terms[0] + terms[1], "".join(terms[2:]) + output
        kept = "..." * ("..." in pair) + "".join(c for c in string.ascii_letters if c in pair and c in later)
        arrays[:2], terms[:2] = [raw.Einsum(arrays[:2], f"{terms[0]},{terms[1]}->{kept}")], [kept]
    return raw.Einsum(arrays, f"{','.join(terms)}->{output}")


@implements("linalg.norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = inexact(x)
    axes = axes_of(x, axis)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return formulas.real(raw.EuclideanNorm(x, axes, bool(keepdims)))
    sizes = np.abs(x)
    if len(axes) == 1 and not isinstance(ord, str):
        if ord in (np.inf, -np.inf):
            return (np.max if ord > 0 else np.min)(sizes, axes, keepdims=keepdims)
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
    result = (np.sum if ord == "nuc" else np.max if ord > 0 else np.min)(values, -1)
    return expand_dims(result, axes) if keepdims else result


@implements("linalg.solve")
def solve(a: Any, b: Any) -> Any:
    a, b = map(inexact, _arrays(a, b))
    columns = b[:, None] if b.ndim == 1 else b
    if a.shape[:-2] != columns.shape[:-2]:
        batch = formulas.broadcast(formulas.shape(a)[:-2], formulas.shape(columns)[:-2])
        a, columns = (raw.BroadcastTo(x, [*batch, *formulas.shape(x)[-2:]]) for x in (a, columns))
    solution = raw.MatrixSolve(a, columns)
    return raw.Squeeze(solution, (-1,)) if b.ndim == 1 else solution


def _with_triangle_below(a: Any, is_upper: bool) -> Any:
    return _adjoint(inexact(a)) if is_upper else inexact(a)


def _hermitian(a: Any) -> Any:
    """The matrix that the lower triangle stands for. `Cholesky` would share its gradient with the other triangle."""
    below = np.tril(a, -1)
    return below + _adjoint(below) + raw.MatrixBandPart(formulas.real(a), 0, 0)


@implements("linalg.cholesky")
def cholesky(a: Any, *, upper: bool = False) -> Any:
    factor = raw.Cholesky(_hermitian(_with_triangle_below(a, upper)))
    return _adjoint(factor) if upper else factor


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


@implements("linalg.eigh")
def eigh(a: Any, UPLO: str = "L") -> EighResult:
    values, vectors = raw.SelfAdjointEigV2(_with_triangle_below(a, UPLO.upper() == "U"))
    return EighResult(formulas.real(values), vectors)


@implements("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    values, left, right = raw.Svd(inexact(a), compute_uv, full_matrices and compute_uv)
    return SVDResult(left, formulas.real(values), _adjoint(right)) if compute_uv else formulas.real(values)


@implements("linalg.slogdet")
def slogdet(a: Any) -> SlogdetResult:
    sign, logarithm = raw.LogMatrixDeterminant(inexact(a))
    return SlogdetResult(sign, formulas.real(logarithm))


@implements("linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    result = QRResult(*raw.Qr(inexact(a), {"reduced": False, "r": False, "complete": True}[mode]))
    return result.R if mode == "r" else result


@implements("linalg.pinv")
def pinv(a: Any, rcond: float | None = None, *, rtol: float = 1e-15) -> Any:
    left, values, right = svd(a, full_matrices=False)
    counts = values > (rtol if rcond is None else rcond) * np.max(values, -1, keepdims=True)
    return _adjoint(right) @ (raw.DivNoNan(1, values * counts)[..., None] * _adjoint(left))


@implements("linalg.matrix_power")
def matrix_power(a: Any, n: int) -> Any:
    if n <= 0:
        return matrix_power(np.linalg.inv(a), -n) if n else np.zeros_like(a) + np.eye(a.shape[-1], dtype=a.dtype)
    half = matrix_power(a @ a, n // 2) if n > 1 else None
    return a if half is None else half @ a if n % 2 else half


@implements("cov")
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    parts = [promoted(part, np.float64(0))[0] for part in (m, y) if part is not None]
    rows = np.vstack([part if rowvar else part.T for part in parts])
    centred = rows - np.mean(rows, 1, keepdims=True)
    return np.squeeze(centred @ _adjoint(centred) / (rows.shape[1] - (int(not bias) if ddof is None else ddof)))


@implements("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariances = cov(x, y, rowvar)
    if not covariances.ndim:
        return covariances / covariances
    deviations = np.sqrt(np.diagonal(covariances).real)
    return covariances / deviations[:, None] / deviations


@implements("cross", "linalg.cross")
def cross(a: Any, b: Any, *, axis: int | None = None) -> Any:
    axis = -1 if axis is None else axis
    return np.moveaxis(raw.Cross(*np.broadcast_arrays(*(np.moveaxis(x, axis, -1) for x in _arrays(a, b)))), -1, axis)


@implements("vander")
def vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    powers = np.arange(len(x) if N is None else N)
    return x[:, None] ** (powers if increasing else powers[::-1])


implement_all(
    {
        "matvec": lambda a, b: matmul(a, b[..., None])[..., 0],
        "vecmat": lambda a, b: matmul(formulas.conj(a)[..., None, :], b)[..., 0, :],
        "linalg.matmul": lambda a, b: matmul(*_arrays(a, b)),
        "linalg.svdvals": lambda x: svd(x, compute_uv=False),
        "linalg.matrix_norm": lambda x, *, keepdims=False, ord="fro": norm(x, ord, (-2, -1), keepdims),
        "vdot": lambda a, b: dot(np.conj(np.ravel(a)), np.ravel(b)),
        "vecdot": lambda a, b: raw.Sum(raw.Mul(formulas.conj(a), b), -1),
        "outer": lambda a, b: raw.Reshape(a, (-1, 1)) * _as_vector(b),
        "trace": lambda a, offset=0, axis1=0, axis2=1: total(diagonal(a, offset, axis1, axis2), -1),
        "linalg.inv": lambda a: raw.MatrixInverse(inexact(a)),
        "linalg.det": lambda a: raw.MatrixDeterminant(inexact(a)),
        "linalg.eigvalsh": lambda a, UPLO="L": formulas.real(
            raw.SelfAdjointEigV2(_with_triangle_below(a, UPLO.upper() == "U"), False).e
        ),
        "linalg.multi_dot": lambda arrays: functools.reduce(dot, arrays),
    }
)

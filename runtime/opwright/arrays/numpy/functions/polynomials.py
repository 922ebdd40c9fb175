"""Polynomials: `np.polyval` and its kin, and the series of `np.polynomial`.

NumPy drops leading coefficients that are zero. A traced one stays, since its derivative need not be zero.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import atleast_1d, concatenate, moveaxis, stack
from opwright.arrays.numpy.functions.products import tensordot, vander
from opwright.arrays.numpy.functions.sequences import convolve
from opwright.arrays.numpy.functions.solvers import eigvals, lstsq
from opwright.arrays.numpy.promotion import as_inexact, as_type, promote_arrays, rank_of, strip_derivatives
from opwright.arrays.numpy.table import find_functions, implement_all, implements
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand


@implements("polyval")
def polyval(p: Any, x: Any) -> Any:
    x = as_operand(x)
    total = np.zeros_like(x)
    for coefficient in as_operand(p):
        total = total * x + coefficient
    return total


def _as_coefficients(p: Any) -> Any:
    if rank_of(p := atleast_1d(p)) != 1:
        raise OpValueError(f"the coefficients of a polynomial must be a vector, got shape {p.shape}")
    return p


def _combine(ufunc: np.ufunc, a1: Any, a2: Any) -> Any:
    a1, a2 = map(_as_coefficients, (a1, a2))
    return ufunc(*(np.pad(a, (max(len(a1), len(a2)) - len(a), 0)) for a in (a1, a2)))


def _trim_constant(p: Any) -> Any:
    return p if len(p) and isinstance(p, Tracer) else np.poly1d(strip_derivatives(p)).c


@implements("polymul")
def polymul(a1: Any, a2: Any) -> Any:
    return convolve(_trim_constant(_as_coefficients(a1)), _trim_constant(_as_coefficients(a2)))


@implements("polydiv")
def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    rest, v = promote_arrays(*(_as_coefficients(p) + 0.0 for p in (u, v)))
    quotient = []
    while len(rest) >= len(v):
        quotient.append(rest[0] / v[0])
        rest = rest[1:] - quotient[-1] * np.pad(v[1:], (0, len(rest) - len(v)))
    zero = np.zeros(1, v.dtype)
    return stack(quotient) if quotient else zero, rest if len(rest) else zero


def _check_order(m: int) -> int:
    if m < 0:
        raise OpValueError(f"the order of a derivative or an integral must not be negative, got {m}")
    return int(m)


@implements("polyder")
def polyder(p: Any, m: int = 1) -> Any:
    p = _as_coefficients(p)
    for _ in range(_check_order(m)):
        p = p[:-1] * np.arange(len(p) - 1, 0, -1)
    return p


@implements("polyint")
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    p, constants = _as_coefficients(p), atleast_1d(0.0 if k is None else k)
    if len(constants) not in (1, *range(_check_order(m), len(constants) + 1)):
        raise OpValueError(f"`k` must be a number or have {m} of them, got {len(constants)}")
    for step in range(int(m)):
        p = concatenate([p / np.arange(len(p), 0, -1), constants[step % len(constants), None]])
    return p


@implements("roots")
def roots(p: Any) -> Any:
    p = as_inexact(_as_coefficients(p))
    if not isinstance(known := strip_derivatives(p), Tracer):  # A leading zero puts a root at infinity.
        p = p[len(p) - len(np.trim_zeros(known, "f")) :]
    if len(p) < 2:
        return np.zeros(0)
    return eigvals(concatenate([-p[None, 1:] / p[0], np.eye(len(p) - 2, len(p) - 1, dtype=p.dtype)]))


@implements("poly")
def poly(seq_of_zeros: Any) -> Any:
    given = atleast_1d(seq_of_zeros)
    if given.ndim > 1 and not (given.ndim == 2 and given.shape[0] == given.shape[1] > 0):
        raise OpValueError(f"np.poly takes a vector of roots or a square matrix, got shape {given.shape}")
    zeros = eigvals(given) if given.ndim == 2 else as_inexact(given)
    if not len(zeros):
        return 1.0
    coefficients = functools.reduce(convolve, (stack([np.ones((), zeros.dtype), -zero]) for zero in zeros))
    known = strip_derivatives(zeros)
    are_paired = not isinstance(known, Tracer) and np.array_equal(np.sort(known), np.sort(known.conj()))
    return np.real(coefficients) if given.dtype.kind != "c" or are_paired else coefficients


def _fit(basis: Any, y: Any, rcond: Any, w: Any) -> tuple[Any, ...]:
    """The least-squares coefficients of the columns `basis`, NumPy's diagnostics, and the weighted columns."""
    y = as_operand(y) + 0.0
    if y.ndim not in (1, 2) or len(y) != len(basis) or (w is not None and np.shape(w) != y.shape[:1]):
        raise OpTypeError(f"a fit to {len(basis)} points needs as many values and weights, got shape {y.shape}")
    if w is not None:
        w = as_operand(w)
        basis, y = basis * w[:, None], (y.T * w).T
    lengths = np.linalg.norm(basis, axis=0)  # Columns of one length make the problem better conditioned.
    solution, *diagnostics = lstsq(basis / lengths, y, rcond)
    return (solution.T / lengths).T, (*diagnostics, rcond), basis / lengths, lengths


def _prepare_fit(x: Any, deg: int, rcond: Any) -> tuple[Any, Any]:
    x = as_operand(x) + 0.0
    if operator.index(deg) < 0:
        raise OpValueError(f"the degree must not be negative, got {deg}")
    if x.ndim != 1 or not x.size:
        raise OpTypeError(f"the points of a fit must be a vector that is not empty, got shape {x.shape}")
    return x, len(x) * np.finfo(x.dtype).eps if rcond is None else rcond


@implements("polyfit")
def polyfit(x: Any, y: Any, deg: int, rcond: Any = None, full: bool = False, w: Any = None, cov: Any = False) -> Any:
    x, rcond = _prepare_fit(x, deg, rcond)
    coefficients, diagnostics, basis, lengths = _fit(vander(x, deg + 1), y, rcond, w)
    if full or not cov:
        return (coefficients, *diagnostics) if full else coefficients
    if cov != "unscaled" and len(x) <= deg + 1:
        raise OpValueError(f"the covariance of a fit of degree {deg} needs more than {deg + 1} points")
    covariance = np.linalg.inv(basis.T @ basis) / np.outer(lengths, lengths)
    factor = 1 if cov == "unscaled" else diagnostics[0] / (len(x) - deg - 1)
    return coefficients, (covariance if coefficients.ndim == 1 else covariance[:, :, None]) * factor


def _implement_series(prefix: str) -> None:
    """Trace the functions of one basis. Each is linear in the coefficients, so NumPy's own gives its matrix."""
    evaluate, differentiate = find_functions(f"{prefix}val", f"{prefix}der")

    def tabulate(x: Any, deg: int) -> Any:
        x = atleast_1d(x) + 0.0
        return evaluate(x[..., None], np.eye(_check_order(deg) + 1, dtype=x.dtype), tensor=False)

    def evaluate_series(x: Any, c: Any, tensor: bool = True) -> Any:
        c, x = as_inexact(atleast_1d(c)), x if type(x) in (int, float, complex) else as_operand(x)
        x = as_type(x, np.result_type(x, c))
        basis = np.reshape(tabulate(x, len(c) - 1), (*x.shape, len(c)))
        return tensordot(c, basis, (0, -1)) if tensor else np.sum(moveaxis(c, 0, -1) * basis, -1)

    def differentiate_series(c: Any, m: int = 1, scl: Any = 1, axis: int = 0) -> Any:
        c = as_inexact(atleast_1d(c))
        matrix = differentiate(np.eye(c.shape[axis], dtype=c.dtype), m)
        return moveaxis(tensordot(matrix, c, (1, axis)), 0, axis) * scl**m

    def fit_series(x: Any, y: Any, deg: int, rcond: Any = None, full: bool = False, w: Any = None) -> Any:
        x, rcond = _prepare_fit(x, deg, rcond)
        coefficients, diagnostics, _, _ = _fit(tabulate(x, deg), y, rcond, w)
        return (coefficients, list(diagnostics)) if full else coefficients

    functions: dict[str, Callable[..., Any]] = {
        "val": evaluate_series,
        "vander": tabulate,
        "der": differentiate_series,
        "fit": fit_series,
    }
    implement_all({prefix + suffix: function for suffix, function in functions.items()})


implements("polyadd")(functools.partial(_combine, np.add))
implements("polysub")(functools.partial(_combine, np.subtract))
for _prefix in ("polynomial.poly", "chebyshev.cheb", "legendre.leg", "laguerre.lag", "hermite.herm", "hermite_e.herme"):
    _implement_series(f"polynomial.{_prefix}")

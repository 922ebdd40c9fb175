"""`scipy.spatial.distance`. A metric is a function of two arrays of points, with coordinates along the last axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import distance

from opwright.arrays.numpy.promotion import as_inexact, as_type, strip_derivatives
from opwright.arrays.scipy.checks import require
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


def _take_root(powers: Any, p: float = 2) -> Any:
    """The `p`-th root, with a slope of zero at zero, where a point meets itself."""
    is_zero = powers == 0
    positive = np.where(is_zero, 1, powers)
    return np.where(is_zero, 0, np.sqrt(positive) if p == 2 else positive ** (1 / p))


def _add_up(terms: Any, w: Any) -> Any:
    return np.sum(terms if w is None else terms * _as_weights(w, terms), axis=-1)


def _as_weights(w: Any, points: Any) -> Any:
    w = as_inexact(w)
    if w.shape != points.shape[-1:]:
        raise OpValueError(f"there must be a weight for each of the {points.shape[-1]} coordinates, got {w.shape}")
    return require(w, ~(w < 0), "weights must not be negative")


def sqeuclidean(u: Any, v: Any, w: Any = None) -> Any:
    return _add_up((u - v) ** 2, w)


def euclidean(u: Any, v: Any, w: Any = None) -> Any:
    return _take_root(sqeuclidean(u, v, w))


def seuclidean(u: Any, v: Any, V: Any) -> Any:
    if u.shape[-1] != np.size(V) or v.shape[-1] != np.size(V):
        raise OpTypeError(f"V must hold a variance for each coordinate, got {np.size(V)} for {u.shape} and {v.shape}")
    return euclidean(u, v, 1 / as_operand(V))


def mahalanobis(u: Any, v: Any, VI: Any) -> Any:
    return _take_root(np.sum((u - v) @ np.atleast_2d(as_operand(VI)) * (u - v), axis=-1))


def cityblock(u: Any, v: Any, w: Any = None) -> Any:
    return _add_up(abs(u - v), w)


def chebyshev(u: Any, v: Any, w: Any = None) -> Any:
    return np.max(abs(u - v) if w is None else np.where(_as_weights(w, u) > 0, abs(u - v), 0), axis=-1)


def minkowski(u: Any, v: Any, p: float = 2, w: Any = None) -> Any:
    if p <= 0:
        raise OpValueError(f"p must be greater than 0, got {p}")
    if p == math.inf:
        return chebyshev(u, v, w)
    return _take_root(_add_up(_take_root(abs(u - v), 1 / p) if p < 2 else abs(u - v) ** p, w), p)


def cosine(u: Any, v: Any, w: Any = None) -> Any:
    return 1 - _add_up(u * v, w) / np.sqrt(_add_up(u * u, w) * _add_up(v * v, w))


def correlation(u: Any, v: Any, w: Any = None, centered: bool = True) -> Any:
    if centered:
        u, v = (x - (_add_up(x, w) / (x.shape[-1] if w is None else np.sum(as_operand(w))))[..., None] for x in (u, v))
    return cosine(u, v, w)


def braycurtis(u: Any, v: Any, w: Any = None) -> Any:
    return cityblock(u, v, w) / cityblock(u, -v, w)


def canberra(u: Any, v: Any, w: Any = None) -> Any:
    sizes = abs(u) + abs(v)
    return _add_up(abs(u - v) / np.where(sizes == 0, 1, sizes), w)


_ALIASES: dict[Callable[..., Any], str] = {
    braycurtis: "",
    canberra: "",
    chebyshev: "chebychev cheby cheb ch",
    cityblock: "cblock cb c",
    correlation: "co",
    cosine: "cos",
    euclidean: "euclid eu e",
    mahalanobis: "mahal mah",
    minkowski: "mi m pnorm",
    seuclidean: "se s",
    sqeuclidean: "sqe sqeuclid",
}
_METRICS = {name: metric for metric, aliases in _ALIASES.items() for name in (metric.__name__, *aliases.split())}


def _register_for_vectors(metric: Callable[..., Any]) -> None:
    @implements(f"spatial.distance.{metric.__name__}")
    def of_vectors(u: Any, v: Any, *args: Any, **kwargs: Any) -> Any:
        u, v = as_inexact(u), as_inexact(v)
        if "c" in (u.dtype.kind, v.dtype.kind):
            raise TracerError("distances can be traced only for real points; use np.linalg.norm for complex ones")
        if u.ndim != 1 or v.ndim != 1:
            raise OpValueError(f"a distance is between vectors, got shapes {u.shape} and {v.shape}")
        return metric(u, v, *args, **kwargs)


for _metric in _ALIASES:
    _register_for_vectors(_metric)


def _as_points(points: Any) -> Any:
    points = as_operand(points)
    if points.ndim != 2:
        raise OpValueError(f"the points must form a 2-dimensional array, got shape {points.shape}")
    if points.dtype.kind == "c":
        raise OpValueError(f"the points must be real, got {points.dtype}")
    return as_type(points, np.float64)


def _measure_pairs(a: Any, b: Any, samples: list[Any], name: Any, options: dict[str, Any]) -> Any:
    """The matrix of distances. Two metrics take the spread of the coordinates from `samples`, unless it is given."""
    if not isinstance(name, str) or name.lower() not in _METRICS or options.pop("out", None) is not None:
        traced = ", ".join(metric.__name__ for metric in _ALIASES)
        raise TracerError(f"distances can be traced without `out`, and for these metrics by name: {traced}")
    metric = _METRICS[name.lower()]
    if metric in (euclidean, sqeuclidean) and not options:
        squares = raw.SquaredDistances(a, b)
        return squares if metric is sqeuclidean else _take_root(squares)
    if metric is seuclidean and options.get("V") is None:
        options["V"] = np.var(np.concatenate(samples), axis=0, ddof=1)
    if metric is mahalanobis and options.get("VI") is None:
        if sum(map(len, samples)) <= a.shape[1]:
            raise OpValueError("there are too few points to estimate their covariance; pass VI")
        options["VI"] = np.linalg.inv(np.atleast_2d(np.cov(np.concatenate(samples).T))).T
    return metric(a[:, None], b[None], **options)


@implements("spatial.distance.cdist")
def cdist(XA: Any, XB: Any, metric: Any = "euclidean", **kwargs: Any) -> Any:
    a, b = _as_points(XA), _as_points(XB)
    if a.shape[1] != b.shape[1]:
        raise OpValueError(f"XA and XB must have the same number of columns, got shapes {a.shape} and {b.shape}")
    return _measure_pairs(a, b, [a, b], metric, kwargs)


@implements("spatial.distance.pdist")
def pdist(X: Any, metric: Any = "euclidean", **kwargs: Any) -> Any:
    points = _as_points(X)
    return _measure_pairs(points, points, [points], metric, kwargs)[np.triu_indices(len(points), 1)]


@implements("spatial.distance_matrix")
def distance_matrix(x: Any, y: Any, p: float = 2, threshold: int = 1000000) -> Any:
    return cdist(x, y) if p == 2 else cdist(x, y, "minkowski", p=p)


@implements("spatial.distance.squareform")
def squareform(X: Any, force: str = "no", checks: bool = True) -> Any:
    x = as_operand(X)
    if x.ndim not in {"tomatrix": (1,), "tovector": (2,)}.get(force.lower(), (1, 2)):
        raise OpValueError(f"squareform with force={force!r} cannot take an array of shape {x.shape}")
    if x.ndim == 1:
        places = distance.squareform(np.arange(1, len(x) + 1))
        return np.concatenate([np.zeros(1, x.dtype), x])[places]
    if checks and isinstance(values := strip_derivatives(x), np.ndarray):
        distance.is_valid_dm(values, throw=True, name="X")
    return np.ravel(x)[distance.squareform(np.arange(x.size).reshape(x.shape), checks=False)]

"""What all univariate distributions share: location and scale, the support, and invalid parameters.

A formula is given only points at which it holds. The others are replaced before it runs, since an infinity in a branch
that is not taken would still make the derivative NaN.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.arrays.numpy.promotion import strip_derivatives
from opwright.arrays.scipy.checks import as_double, is_known_true
from opwright.arrays.scipy.stats.objects import offer_distribution
from opwright.arrays.scipy.table import find_original

Formula = Callable[..., Any]


def _are_positive(*shapes: Any) -> Any:
    return functools.reduce(np.logical_and, [shape > 0 for shape in shapes], np.True_)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Distribution:
    """A distribution of location 0 and scale 1. Formulas take a point, if they need one, and then the shapes.

    Attributes:
        support: Gives its least and greatest points.
        is_open: Whether the density is zero at those two points, whatever its formula gives.
        is_discrete: Whether only integers have a probability, which `log_density` gives.
        is_valid: Whether the shapes are allowed.
        log_cdf: Given only where the logarithm of `cdf` would underflow early. So is `log_sf`.
    """

    log_density: Formula
    support: Formula = lambda *_: (-np.inf, np.inf)
    is_open: bool = False
    is_discrete: bool = False
    is_valid: Formula = _are_positive
    cdf: Formula | None = None
    sf: Formula | None = None
    log_cdf: Formula | None = None
    log_sf: Formula | None = None
    ppf: Formula | None = None
    isf: Formula | None = None
    mean: Formula | None = None
    var: Formula | None = None
    entropy: Formula | None = None


class _Parameters(NamedTuple):
    shapes: list[Any]
    loc: Any
    scale: Any
    is_valid: Any
    least: Any
    greatest: Any


def _select(condition: Any, value: Any, otherwise: Any) -> Any:
    """`np.where`, for a `value` that is usually kept whole."""
    if is_known_true(condition) and condition.shape in ((), value.shape):
        return value
    return np.where(condition, value, otherwise)


def _read_parameters(d: Distribution, *shapes: Any, loc: Any = 0, scale: Any = 1) -> _Parameters:
    loc, scale, *doubles = map(as_double, (loc, scale, *shapes))
    plain = list(map(strip_derivatives, doubles))
    return _Parameters(doubles, loc, scale, d.is_valid(*plain) & (strip_derivatives(scale) > 0), *d.support(*plain))


def _mark_invalid(result: Any, is_valid: Any) -> Any:
    """As a factor, NaN reaches the derivative too."""
    if is_known_true(is_valid) and is_valid.shape in ((), result.shape):
        return result
    return result * np.where(is_valid, 1.0, np.nan)


def _locate(x: Any, p: _Parameters) -> Any:
    """The point on the standard scale, without derivatives."""
    return (strip_derivatives(x) - strip_derivatives(p.loc)) / strip_derivatives(p.scale)


def _standardize(d: Distribution, x: Any, p: _Parameters, position: Any, is_inside: Any) -> Any:
    """The point on the standard scale where it is inside the support, and a harmless one elsewhere."""
    if d.is_discrete:
        return _select(is_inside, np.floor(position), p.least)
    if is_known_true(is_inside):
        return (x - p.loc) / p.scale
    least = np.where(np.isinf(p.least), np.minimum(p.greatest, 1) - 1, p.least)
    harmless = least + np.minimum(p.greatest - least, 1) / 2
    return np.where(is_inside, np.where(is_inside, x - p.loc, 0) / p.scale, harmless)


def _compute_density(d: Distribution, is_log: bool, x: Any, p: _Parameters) -> Any:
    position = _locate(x, p)
    is_inside = (p.least <= position) & (position <= p.greatest) & np.isfinite(position)
    if d.is_open:
        is_inside &= (p.least != position) & (position != p.greatest)
    if d.is_discrete:
        is_inside &= np.floor(position) == position
    result = d.log_density(_standardize(d, x, p, position, is_inside), *p.shapes)
    result = result if d.is_discrete else result - np.log(p.scale)
    result = _select(is_inside, result, -np.inf) if is_log else _select(is_inside, np.exp(result), 0.0)
    return _mark_invalid(result, p.is_valid & ~np.isnan(position))


def _take_logarithm(tail: Formula, other_tail: Formula, *arguments: Any) -> Any:
    """A probability near one has lost the digits that its logarithm needs, and the other tail has them."""
    probability = tail(*arguments)
    is_small = strip_derivatives(probability) < 0.5
    return np.where(is_small, np.log(probability), np.log1p(-np.where(is_small, 0.0, other_tail(*arguments))))


def _compute_tail(d: Distribution, formula: Formula, below: float, above: float, x: Any, p: _Parameters) -> Any:
    position = _locate(x, p)
    is_past_least = position >= p.least if d.is_discrete else position > p.least
    is_inside = is_past_least & (position < p.greatest)
    result = formula(_standardize(d, x, p, position, is_inside), *p.shapes)
    result = _select(is_inside, result, np.where(position >= p.greatest, above, below))
    return _mark_invalid(result, p.is_valid & ~np.isnan(position))


def _compute_quantile(d: Distribution, formula: Formula, is_upper: bool, q: Any, p: _Parameters) -> Any:
    level = strip_derivatives(q)
    is_inside = (level > 0) & (level < 1)
    standard = formula(_select(is_inside, q, 0.5), *p.shapes)
    if is_known_true(is_inside):
        return _mark_invalid(standard * p.scale + p.loc, p.is_valid)
    end = np.where(level == float(is_upper), *d.support(*p.shapes))
    is_finite = is_inside | np.isfinite(end)
    result = np.where(is_inside, standard, np.where(is_finite, end, 0.0)) * p.scale + p.loc
    return _mark_invalid(np.where(is_finite, result, end), p.is_valid & (level >= 0) & (level <= 1))


def _compute_summary(combine: Formula, formula: Formula, p: _Parameters) -> Any:
    spread = np.broadcast_arrays(combine(formula(*p.shapes), p), p.loc, p.scale, *p.shapes)[0]
    return _mark_invalid(spread, p.is_valid)


def _list_functions(d: Distribution) -> dict[str, Formula]:
    """By method, a function of a point and the parameters."""
    density = "pmf" if d.is_discrete else "pdf"
    functions: dict[str, Formula] = {
        density: functools.partial(_compute_density, d, False),
        f"log{density}": functools.partial(_compute_density, d, True),
    }
    if d.cdf and d.sf:
        tails = {
            "cdf": (d.cdf, 0.0, 1.0),
            "sf": (d.sf, 1.0, 0.0),
            "logcdf": (d.log_cdf or functools.partial(_take_logarithm, d.cdf, d.sf), -np.inf, 0.0),
            "logsf": (d.log_sf or functools.partial(_take_logarithm, d.sf, d.cdf), 0.0, -np.inf),
        }
        functions |= {name: functools.partial(_compute_tail, d, *tail) for name, tail in tails.items()}
    for name, formula in {"ppf": d.ppf, "isf": d.isf}.items():
        if formula:
            functions[name] = functools.partial(_compute_quantile, d, formula, name == "isf")
    return functions


def _list_summaries(d: Distribution) -> dict[str, Formula]:
    """By method, a function of the parameters."""
    summaries: dict[str, tuple[Formula, Formula | None]] = {
        "mean": (lambda mean, p: mean * p.scale + p.loc, d.mean),
        "var": (lambda var, p: var * p.scale**2, d.var),
        "std": (lambda var, p: np.sqrt(var) * p.scale, d.var),
        "entropy": (lambda entropy, p: entropy + np.log(p.scale), d.entropy),
    }
    return {
        name: functools.partial(_compute_summary, combine, formula)
        for name, (combine, formula) in summaries.items()
        if formula
    }


def _make_method(d: Distribution, shape_names: list[str], point_name: str | None, compute: Formula) -> Formula:
    """Give `compute` the signature of SciPy's method."""
    either = inspect.Parameter.POSITIONAL_OR_KEYWORD
    required = [inspect.Parameter(name, either) for name in filter(None, [point_name, *shape_names])]
    optional = [inspect.Parameter(name, either, default=None) for name in ("loc", "scale")[: 2 - d.is_discrete]]
    signature = inspect.Signature([*required, *optional])

    def method(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        points = [as_double(given.pop(point_name))] if point_name else []
        shapes = [given.pop(name) for name in shape_names]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return compute(*points, _read_parameters(d, *shapes, **given))

    return method


def offer(name: str, d: Distribution) -> None:
    """Trace each method of `scipy.stats.<name>` that the distribution has a formula for."""
    shapes = (find_original(f"stats.{name}").shapes or "").replace(",", " ").split()
    methods = {method: _make_method(d, shapes, None, compute) for method, compute in _list_summaries(d).items()}
    for method, compute in _list_functions(d).items():
        point = "q" if method in ("ppf", "isf") else "k" if d.is_discrete else "x"
        methods[method] = _make_method(d, shapes, point, compute)
    offer_distribution(name, methods)

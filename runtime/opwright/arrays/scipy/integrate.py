"""The quadrature rules of `scipy.integrate`."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate

from opwright.arrays.numpy.functions.sequences import trapezoid
from opwright.arrays.numpy.promotion import as_inexact
from opwright.arrays.scipy.checks import require
from opwright.arrays.scipy.table import TRACED, find_original, implements
from opwright.core.errors import OpValueError

# These trace their callbacks into graphs, which lie above this layer, so `opwright.scipy._ode` implements them.
TRACED.update({name: find_original(name) for name in ("integrate.odeint", "integrate.solve_ivp")})


def _read_samples(y: Any, x: Any, dx: Any, axis: int) -> tuple[Any, Any]:
    """The samples along the last axis, and the widths of the intervals between them."""
    y = as_inexact(y)
    count = y.shape[axis]
    if not count:
        raise OpValueError("at least one point is required along `axis`")
    if x is None:
        return np.moveaxis(y, axis, -1), dx * np.ones(count - 1, np.finfo(y.dtype).dtype)
    x = as_inexact(x)
    if x.ndim not in (1, y.ndim) or x.shape[0 if x.ndim == 1 else axis] != count:
        raise OpValueError(f"x must be a vector or have the shape of y, {y.shape}, got {x.shape}")
    return np.moveaxis(y, axis, -1), np.diff(x if x.ndim == 1 else np.moveaxis(x, axis, -1))


def _accumulate(areas: Any, axis: int, initial: Any) -> Any:
    if initial is not None:
        areas = np.concatenate([np.zeros((*areas.shape[:-1], 1), areas.dtype), areas], axis=-1)
    sums = np.moveaxis(np.cumsum(areas, axis=-1), -1, axis)
    return sums if initial is None else sums + initial


def _integrate_lines(y: Any, widths: Any) -> Any:
    return widths * (y[..., 1:] + y[..., :-1]) / 2


def _integrate_first_intervals(y: Any, widths: Any) -> Any:
    """For each three points in a row, the area of their parabola over the first of their two intervals."""
    first, second = widths[..., :-1], widths[..., 1:]
    slopes = np.diff(y) / widths
    return _integrate_lines(y, widths)[..., :-1] - first**3 / 6 * np.diff(slopes) / (first + second)


def _integrate_parabolas(y: Any, widths: Any) -> Any:
    """The area over each interval. Pairs of intervals share a parabola, and an odd last one borrows a point."""
    count = y.shape[-1] - 1
    if count < 2:
        return _integrate_lines(y, widths)
    firsts = _integrate_first_intervals(y, widths)
    seconds = _integrate_first_intervals(y[..., ::-1], widths[..., ::-1])[..., ::-1]
    places = np.arange(count)
    is_first = (places % 2 == 0) & (places < count - 1)
    return np.concatenate([firsts, seconds], axis=-1)[..., np.where(is_first, places, count - 2 + places)]


implements("integrate.trapezoid")(trapezoid)


@implements("integrate.cumulative_trapezoid")
def cumulative_trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None) -> Any:
    if initial is not None and initial != 0:
        raise OpValueError("`initial` must be `None` or `0`")
    return _accumulate(_integrate_lines(*_read_samples(y, x, dx, axis)), axis, initial)


@implements("integrate.simpson")
def simpson(y: Any, x: Any = None, *, dx: Any = 1.0, axis: int = -1) -> Any:
    return np.sum(_integrate_parabolas(*_read_samples(y, x, dx, axis)), axis=-1)


@implements("integrate.cumulative_simpson")
def cumulative_simpson(y: Any, *, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None) -> Any:
    y, widths = _read_samples(y, x, np.moveaxis(dx, axis, -1) if np.ndim(dx) else dx, axis)
    if x is not None and y.shape[-1] > 2:
        widths = require(widths, ~(widths <= 0), "input x must be strictly increasing")
    return _accumulate(_integrate_parabolas(y, widths), axis, initial)


@implements("integrate.romb")
def romb(y: Any, dx: Any = 1.0, axis: int = -1) -> Any:
    y = np.moveaxis(as_inexact(y), axis, -1)
    # The rule is linear, and a sample's weight depends only on the power of two that divides its position.
    count = y.shape[-1]
    steps = np.gcd(np.arange(count), count - 1)
    _, examples, kinds = np.unique(steps, return_index=True, return_inverse=True)
    weights = np.asarray(integrate.romb(np.equal.outer(examples, np.arange(count)).astype(float)))[kinds]
    return dx * (y @ weights.astype(np.finfo(y.dtype).dtype))

"""Slow functions of many float32 numbers, from cubics that are fitted to them on first use.

The upper half of a number's bits picks its cubic, so there are 128 to an octave. The lower half is its place in that.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from opwright.core.dtypes import Array
from opwright.kernels.shared.piecewise import amended
from opwright.system.interrupts import in_own_context

_MANY = 2**13
_PIECES = 2**16
_FITTED = 2.0**-12, 2.0**12
"""The magnitudes that have cubics."""
_TOLERANCE = 2.0**-28
"""At most a sixteenth of the gap between neighbours in float32."""


def tabulated(function: Callable[[Any], Any], x: Any) -> Any:
    """`function(x)`. It must take float64 too, and is called where no cubic is close enough, as near a zero."""
    if x.size < _MANY or x.dtype != np.float32:
        return function(x)
    bits = x.view(np.uint32)
    pieces, places = (bits >> 16).astype(np.intp), bits.astype(np.uint16).astype(np.float64)
    highest, *others = _cubics(function)
    total = highest.take(pieces, mode="wrap")
    for coefficients in others:
        total *= places
        total += coefficients.take(pieces, mode="wrap")
    result = total.astype(np.float32)
    return amended(result, result == 0, function, x)


@functools.cache
@in_own_context
@np.errstate(all="ignore")
def _cubics(function: Callable[[Any], Any]) -> Array:
    """A row for each power, from the highest. A piece without a cubic has zeros."""
    pieces = np.arange(*np.array(_FITTED, np.float32).view(np.uint32) >> 16, dtype=np.uint32)
    pieces = np.concatenate([pieces, pieces + _PIECES // 2])
    starts, stops = ((ends << 16).view(np.float32).astype(np.float64) for ends in (pieces, pieces + 1))
    # A cubic through Chebyshev's four nodes errs most at the ends and between the nodes, so it is checked there.
    fractions = (1 - np.cos(np.linspace(0, np.pi, 9)))[:, None] / 2
    with special.errstate(all="ignore"):
        values = function(starts + (stops - starts) * fractions)
    powers = np.arange(3, -1, -1)
    cubics = np.linalg.inv(fractions[1::2] ** powers) @ values[1::2]
    errors = np.abs(fractions**powers @ cubics - values).max(0)
    nearest_zero = np.maximum(values.min(0), -values.max(0))
    fits = errors < _TOLERANCE * nearest_zero
    table = np.zeros((len(powers), _PIECES))
    table[:, pieces[fits]] = cubics[:, fits] * 2.0 ** (-16 * powers[:, None])
    return table

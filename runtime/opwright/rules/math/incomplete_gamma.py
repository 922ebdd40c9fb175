"""Derivatives of the incomplete gamma and beta functions."""

from __future__ import annotations

import sys
from typing import Any

from opwright.rules.shared.approximation import in_float64
from opwright_ops import raw


@in_float64
def igamma_by_shape(a: Any, x: Any) -> Any:
    return raw.IgammaGradA(a, x)


@in_float64
def igamma_by_shape_twice(a: Any, x: Any) -> Any:
    """Differentiate twice by central differences.

    They are taken at `a + 1`, away from the edge of the domain, and a recurrence leads back to `a`.
    """
    above, x = raw.AddV2(a, 1), raw.Minimum(x, sys.float_info.max)
    slope = raw.Sub(raw.Log(raw.Maximum(x, sys.float_info.min)), raw.Digamma(above))
    step = raw.StopGradient(raw.Div(0.04, raw.AddV2(raw.Abs(slope), raw.Rsqrt(above))))
    terms = [
        raw.Mul(raw.IgammaGradA(raw.AddV2(above, raw.Mul(step, side * k)), x), side * weight)
        for k, weight in enumerate([4 / 5, -1 / 5, 4 / 105, -1 / 280], 1)
        for side in (1, -1)
    ]
    # P(a, x) - P(a + 1, x) is the density for shape a + 1.
    gap = raw.Mul(gamma_density(above, x), raw.Sub(raw.Square(slope), raw.Zeta(2, above)))
    return raw.AddV2(raw.Div(raw.AddN(terms), step), gap)


@in_float64
def gamma_density(a: Any, x: Any) -> Any:
    return raw.Exp(raw.Sub(raw.Sub(raw.Xlogy(raw.Sub(a, 1), raw.Minimum(x, sys.float_info.max)), x), raw.Lgamma(a)))


@in_float64
def beta_density(a: Any, b: Any, x: Any) -> Any:
    log_beta = raw.Sub(raw.AddV2(raw.Lgamma(a), raw.Lgamma(b)), raw.Lgamma(raw.AddV2(a, b)))
    return raw.Exp(raw.Sub(raw.AddV2(raw.Xlogy(raw.Sub(a, 1), x), raw.Xlog1py(raw.Sub(b, 1), raw.Neg(x))), log_beta))

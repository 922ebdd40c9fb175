"""Derivatives of the incomplete gamma and beta functions."""

from __future__ import annotations

import sys
from typing import Any

from opwright.rules.shared.approximation import in_float64
from opwright.rules.shared.differences import differentiate
from opwright_ops import raw


@in_float64
def igamma_by_shape(a: Any, x: Any) -> Any:
    return raw.IgammaGradA(a, x)


@in_float64
def igamma_by_shape_twice(a: Any, x: Any) -> Any:
    """Differentiate twice by central differences.

    They are taken at `a + 1`, away from the edge of the domain, and a recurrence leads back to `a`.
    """
    above, x = a + 1, raw.Minimum(x, sys.float_info.max)
    slope = raw.Log(raw.Maximum(x, sys.float_info.min)) - raw.Digamma(above)
    step = 0.04 / (raw.Abs(slope) + raw.Rsqrt(above))
    # P(a, x) - P(a + 1, x) is the density for shape a + 1.
    gap = gamma_density(above, x) * (raw.Square(slope) - raw.Zeta(2, above))
    return differentiate(lambda moved: raw.IgammaGradA(moved, x), above, step) + gap


@in_float64
def gamma_density(a: Any, x: Any) -> Any:
    return raw.Exp(raw.Xlogy(a - 1, raw.Minimum(x, sys.float_info.max)) - x - raw.Lgamma(a))


@in_float64
def beta_density(a: Any, b: Any, x: Any) -> Any:
    log_beta = raw.Lgamma(a) + raw.Lgamma(b) - raw.Lgamma(a + b)
    return raw.Exp(raw.Xlogy(a - 1, x) + raw.Xlog1py(b - 1, -x) - log_beta)

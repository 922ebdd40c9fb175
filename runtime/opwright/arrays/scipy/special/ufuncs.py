"""The ufuncs of `scipy.special` that are not just one op."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from scipy import special

from opwright.arrays.numpy.promotion import strip_derivatives
from opwright.arrays.numpy.table import IMPLEMENTATIONS, LOOPS
from opwright.core.errors import TracerError
from opwright_ops import raw


def _scale_logarithm(op: Callable[..., Any], x: Any, y: Any) -> Any:
    """In SciPy a zero in `x` does not hide a NaN in `y`, as it does in the ops."""
    return raw.Mul(op(x, y), raw.SelectV2(np.isnan(y), np.array(np.nan, y.dtype), 1))


def _undefined_at_infinity(op: Callable[..., Any], x: Any) -> Any:
    """SciPy's Bessel functions are NaN at an infinity, where the ops give the limit."""
    return op(raw.SelectV2(raw.IsInf(x), np.nan, x))


def _refuse_complex(name: str, x: Any) -> NoReturn:
    raise TracerError(
        f"scipy.special.{name} can be traced only for real numbers; wrap it with opwright.custom_gradient"
    )


IMPLEMENTATIONS.update(
    {
        special.logit: lambda p: np.log(p / (1 - p)),
        special.log_expit: lambda x: -raw.Softplus(-x),
        special.ndtr: lambda x: raw.Erfc(-x * math.sqrt(0.5)) / 2,
        special.xlogy: functools.partial(_scale_logarithm, raw.Xlogy),
        special.xlog1py: functools.partial(_scale_logarithm, raw.Xlog1py),
        special.log1p: raw.Log1p,
        special.expm1: raw.Expm1,
    }
)
LOOPS.update(
    {
        (special.digamma, "f"): lambda x: raw.SelectV2(
            x == 0, np.copysign(np.inf, -strip_derivatives(x)), raw.Digamma(x)
        ),
        (special.gammaln, "f"): lambda x: raw.SelectV2(x == -np.inf, -np.inf, raw.Lgamma(x)),
        (special.i0, "f"): functools.partial(_undefined_at_infinity, raw.BesselI0),
        (special.i1, "f"): functools.partial(_undefined_at_infinity, raw.BesselI1),
        (special.j0, "f"): functools.partial(_undefined_at_infinity, raw.BesselJ0),
        (special.j1, "f"): functools.partial(_undefined_at_infinity, raw.BesselJ1),
    }
)
for _name in ("dawsn", "digamma", "erf", "erfc", "ndtr"):
    LOOPS[getattr(special, _name), "c"] = functools.partial(_refuse_complex, _name)

"""The ufuncs of `scipy.special` that are not just one op. Each gets its operands in the dtypes of SciPy's loop."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, strip_derivatives
from opwright.arrays.numpy.table import LOOPS
from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.checks import as_real, is_known_true
from opwright.arrays.scipy.table import implement_all, implements
from opwright_ops import raw


def _scale_logarithm(op: Callable[..., Any], x: Any, y: Any) -> Any:
    """In SciPy a zero in `x` does not hide a NaN in `y`, as it does in the ops."""
    is_nan = np.isnan(strip_derivatives(y))
    if is_known_true(~is_nan):
        return op(x, y)
    return raw.Mul(op(x, y), raw.SelectV2(is_nan, np.array(np.nan, y.dtype), 1))


def _undefined_at_infinity(op: Callable[..., Any], x: Any) -> Any:
    """SciPy's Bessel and Spence functions are NaN at an infinity, where the ops give the limit."""
    return op(raw.SelectV2(raw.IsInf(x), np.nan, x))


def _split_gamma(op: Callable[..., Any], limit: float, a: Any, x: Any) -> Any:
    """SciPy takes a shape of zero for the limit, where the ops give NaN."""
    is_limit = (a == 0) & (x > 0)
    return op(a, x) if is_known_true(~is_limit) else np.where(is_limit, limit, op(np.where(is_limit, 1, a), x))


def _of_whole_order(op: Callable[..., Any], n: Any, x: Any) -> Any:
    return op(np.trunc(strip_derivatives(as_type(n, x.dtype))), x)


def _hankel(kind: Any, v: Any, z: Any) -> Any:
    return as_type(raw.Hankel(as_type(v, np.float64), as_type(z, np.complex128), kind), z.dtype)


def _huber(delta: Any, r: Any) -> Any:
    size = np.abs(r)
    return np.where(delta < 0, np.inf, np.where(size <= delta, r * r / 2, delta * (size - delta / 2)))


def _pseudo_huber(delta: Any, r: Any) -> Any:
    ratio = r / np.where(delta == 0, 1, delta)
    return np.where(delta < 0, np.inf, delta * delta * np.expm1(np.log1p(ratio * ratio) / 2))


def _voigt_profile(x: Any, sigma: Any, gamma: Any) -> Any:
    is_cauchy = sigma == 0
    width = np.where(is_cauchy, 1, sigma) * math.sqrt(2)
    blurred = special.wofz((x + 1j * gamma) / width).real / (width * math.sqrt(math.pi))
    squares = np.where(is_cauchy, x * x + gamma * gamma, 1)
    return np.where(is_cauchy, np.where(squares == 0, np.inf, gamma / (math.pi * squares)), blurred)


def _call_on_reals(function: Callable[..., Any], *operands: Any) -> Any:
    return function(*map(as_real, operands))


def _implement_for_reals(functions: Mapping[str, Callable[..., Any]]) -> None:
    implement_all("special", {name: functools.partial(_call_on_reals, each) for name, each in functions.items()})


@implements("special.lambertw")
def lambertw(z: Any, k: int = 0, tol: float = 1e-8) -> Any:
    return raw.LambertW(as_type(z, np.complex128), k, tol)


implement_all(
    "special",
    {
        "logit": lambda p: np.log(p / (1 - p)),
        "log_expit": lambda x: -raw.Softplus(-x),
        "xlogy": functools.partial(_scale_logarithm, raw.Xlogy),
        "xlog1py": functools.partial(_scale_logarithm, raw.Xlog1py),
        "log1p": raw.Log1p,
        "expm1": raw.Expm1,
        "cbrt": np.cbrt,
        "exp2": np.exp2,
        "exp10": lambda x: 10**x,
        "cosm1": lambda x: -2 * np.sin(x / 2) ** 2,
        "huber": _huber,
        "pseudo_huber": _pseudo_huber,
        "voigt_profile": _voigt_profile,
        "gammainc": functools.partial(_split_gamma, raw.Igamma, 1.0),
        "gammaincc": functools.partial(_split_gamma, raw.Igammac, 0.0),
        "betaincc": lambda a, b, x: raw.IncompleteBeta(b, a, 1 - x),
        "hankel1": functools.partial(_hankel, 1),
        "hankel2": functools.partial(_hankel, 2),
        "k0": raw.BesselK0,
        "k1": raw.BesselK1,
        "k0e": raw.BesselK0e,
        "k1e": raw.BesselK1e,
        "y0": functools.partial(_undefined_at_infinity, raw.BesselY0),
        "y1": functools.partial(_undefined_at_infinity, raw.BesselY1),
        "yn": functools.partial(_of_whole_order, raw.BesselYv),
        "kn": functools.partial(_of_whole_order, raw.BesselKv),
    },
)
_implement_for_reals(
    {
        "ndtr": lambda x: raw.Erfc(-x * math.sqrt(0.5)) / 2,
        "loggamma": lambda x: special.gammaln(np.where(x < 0, np.nan, x)),
        "jv": raw.BesselJv,
        "jn": raw.BesselJv,
        "yv": raw.BesselYv,
        "iv": raw.BesselIv,
        "kv": raw.BesselKv,
        "ive": raw.BesselIve,
        "kve": raw.BesselKve,
        "jve": raw.BesselJv,
        "yve": raw.BesselYv,
        "hyp1f1": raw.Hyp1f1,
        "hyp2f1": raw.Hyp2f1,
        "expi": lambda x: np.where(x < 0, -raw.Exp1(np.where(x < 0, -x, 1)), raw.Expint(np.where(x < 0, 1, x))),
        "expn": lambda n, x: raw.Expn(as_type(strip_derivatives(n), np.int64), x),
        "fresnel": lambda x: (raw.FresnelSin(x), raw.FresnelCos(x)),
        "spence": functools.partial(_undefined_at_infinity, raw.Spence),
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
# Definitions claim these, with ops that are real. For a complex operand, `as_real` says what to do.
for _name in ("dawsn", "digamma", "erf", "erfc", "erfcx", "erfi", "gamma", "log_ndtr", "rgamma", "sici"):
    LOOPS[getattr(special, _name), "c"] = as_real

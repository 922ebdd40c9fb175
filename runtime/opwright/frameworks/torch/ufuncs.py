"""For each of NumPy's and SciPy's ufuncs, the PyTorch ops that have its meaning, and the dtypes on which they do."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from opwright.core.dtypes import DType, kind_of


def _sign(x: torch.Tensor) -> torch.Tensor:
    """PyTorch takes the sign of NaN to be zero."""
    return torch.where(x.isnan(), x, torch.sign(x)) if x.is_floating_point() else torch.sign(x)


def _conjugate(x: torch.Tensor) -> torch.Tensor:
    return torch.conj_physical(x) if x.is_complex() else x.clone()


def _avoid_minus_one(y: torch.Tensor) -> torch.Tensor:
    """Dividing the least integer by -1 traps in the processor, and would end the process."""
    return y if y.is_floating_point() or not y.is_signed() else torch.where(y == -1, 1, y)


def _floor_divide(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    quotient = torch.floor_divide(x, _avoid_minus_one(y))
    return torch.where(y == -1, -quotient, quotient) if y.is_signed() else quotient


def _remainder(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Inductor computes `torch.remainder` of floats from a rounded quotient, which loses digits."""
    if not x.is_floating_point():
        return torch.remainder(x, _avoid_minus_one(y))
    rest = torch.fmod(x, y)
    return torch.where(rest == 0, torch.copysign(rest, y), torch.where((rest < 0) != (y < 0), rest + y, rest))


def _shift(function: Callable[..., Any]) -> Callable[..., Any]:
    """A shift by the width or more leaves only the sign, and compiled code does not promise that."""

    def shift(x: torch.Tensor, count: torch.Tensor) -> torch.Tensor:
        last = 8 * x.element_size() - 1
        emptied = function(function(x, last), 1)
        return torch.where((count < 0) | (count > last), emptied, function(x, count.clamp(0, last)))

    return shift


def _by_name(kinds: str, names: str, module: Any = torch) -> dict[str, tuple[Callable[..., Any], str]]:
    return {name: (getattr(module, name), kinds) for name in names.split()}


# The kinds are b for bool, i for integers, f for floats and c for complex numbers.
_UFUNCS: dict[str, tuple[Callable[..., Any], str]] = {
    **_by_name("bifc", "add multiply not_equal logical_and logical_or logical_xor logical_not isnan isinf isfinite"),
    **_by_name("ifc", "subtract negative square"),
    **_by_name("bif", "greater greater_equal less less_equal maximum minimum fmax fmin"),
    **_by_name("bi", "bitwise_and bitwise_or bitwise_xor"),
    **_by_name("if", "floor ceil trunc"),
    **_by_name("fc", "divide reciprocal sqrt exp log sin cos tan sinh cosh tanh expm1 log1p log2 log10"),
    **_by_name("f", "arcsin arccos arctan arcsinh arccosh arctanh arctan2 exp2 hypot copysign nextafter signbit"),
    **_by_name("f", "logaddexp deg2rad rad2deg"),
    **_by_name("f", "erf erfc erfinv expit xlogy xlog1py", torch.special),
    "equal": (torch.eq, "bifc"),
    "absolute": (torch.abs, "ifc"),
    "fabs": (torch.abs, "f"),
    "positive": (torch.clone, "ifc"),
    "invert": (torch.bitwise_not, "bi"),
    "power": (torch.pow, "f"),
    "rint": (torch.round, "f"),
    "sign": (_sign, "if"),
    "conjugate": (_conjugate, "ifc"),
    "floor_divide": (_floor_divide, "i"),
    "fmod": (lambda x, y: torch.fmod(x, _avoid_minus_one(y)), "if"),
    "remainder": (_remainder, "if"),
    "left_shift": (_shift(torch.bitwise_left_shift), "i"),
    "right_shift": (_shift(torch.bitwise_right_shift), "i"),
    "gammaln": (lambda x: torch.where(x == -math.inf, x, torch.lgamma(x)), "f"),
    "ndtr": (lambda x: torch.erfc(x * -math.sqrt(0.5)) * 0.5, "f"),
}


def find_ufunc(ufunc: np.ufunc, dtype: DType) -> Callable[..., Any] | None:
    """What computes `ufunc` on tensors of `dtype`, if anything does."""
    function, kinds = _UFUNCS.get(ufunc.__name__, (None, ""))
    return function if kind_of(dtype)[0] in kinds else None

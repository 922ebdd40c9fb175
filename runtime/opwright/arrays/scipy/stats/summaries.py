"""The functions of `scipy.stats` that summarize data."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.checks import as_real
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError


@implements("stats.entropy")
def entropy(pk: Any, qk: Any = None, base: float | None = None, axis: Any = 0) -> Any:
    if base is not None and base <= 0:
        raise OpValueError("`base` must be a positive number or `None`.")
    weights = np.broadcast_arrays(*(as_real(each) for each in (pk, qk) if each is not None))
    shares = [each / np.sum(each, axis, keepdims=True) for each in weights]
    nats = np.sum(special.entr(*shares) if qk is None else special.rel_entr(*shares), axis)
    return nats if base is None else nats / math.log(base)


@implements("stats.zscore")
def zscore(a: Any, axis: Any = 0, ddof: int = 0) -> Any:
    a = as_real(a)
    return (a - np.mean(a, axis, keepdims=True)) / np.std(a, axis, ddof=ddof, keepdims=True)

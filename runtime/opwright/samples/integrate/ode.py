"""Sample calls of the ops in `opdefs/integrate/ode.yaml`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.shared.tabulation import Calls
from opwright_ops import raw


def _decay(time: Any, state: Any, rate: Any) -> list[Any]:
    return [raw.Sub(time, raw.Mul(rate, state))]


def _pull_back_decay(cotangent: Any, time: Any, state: Any, rate: Any) -> list[Any]:
    return [raw.Neg(raw.Mul(rate, cotangent)), raw.Neg(raw.Mul(state, cotangent))]


def solve(random: np.random.Generator, dtype: DType) -> Calls:
    problem = {"initial": random.random(2), "times": np.array([0.0, 0.1, 0.2]), "parameters": [random.random(2)]}
    # Finite differences would see the error of a method of lower order, unless it took very many steps.
    yield problem | {"rates": _decay, "method": "DOP853", "rtol": 1e-10, "atol": [1e-10]}


def solve_adjoint(random: np.random.Generator, dtype: DType) -> Calls:
    for call in solve(random, dtype):
        yield call | {"cotangents": random.random((3, 2)), "pullback": _pull_back_decay}

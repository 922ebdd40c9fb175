"""Sample calls of the ops in `opdefs/control_flow/functional.yaml`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import DType, kind_of
from opwright.samples.shared.tabulation import Calls
from opwright.testing.drawing import random_array
from opwright_ops import raw


def _mixed(x: Any, y: Any) -> list[Any]:
    if kind_of(x.dtype) in ("bool", "string"):
        return [y, x]
    return [raw.Mul(x, y), raw.Sub(raw.Mul(x, x), y)]


def _swapped(x: Any, y: Any) -> list[Any]:
    return [y, x]


def _first_twice(x: Any, _: Any) -> list[Any]:
    return [x, x]


def draw_pair(random: np.random.Generator, dtype: DType) -> list[Any]:
    return [random_array(random, (2,), dtype, 0, 1) for _ in range(2)]


def call(random: np.random.Generator, dtype: DType) -> Calls:
    for function in (_mixed, _first_twice):
        yield {"args": draw_pair(random, dtype), "Tout": [dtype] * 2, "f": function}


def if_(random: np.random.Generator, dtype: DType) -> Calls:
    branches = {"then_branch": _mixed, "else_branch": _first_twice}
    for cond in (True, False, random_array(random, (), dtype, 1, 2), random_array(random, (0,), dtype, 1, 2)):
        yield {"cond": cond, "input": draw_pair(random, dtype), "Tout": [dtype] * 2, **branches}


def case(random: np.random.Generator, dtype: DType) -> Calls:
    branches = [_mixed, _swapped, _first_twice]
    for index in (0, 1, -1):
        yield {"branch_index": index, "input": draw_pair(random, dtype), "Tout": [dtype] * 2, "branches": branches}


def while_(random: np.random.Generator, dtype: DType) -> Calls:
    for turns in (2, 0):
        yield {
            "input": [np.int32(turns), *draw_pair(random, dtype)],
            "cond": lambda left, *_: raw.Greater(left, 0),
            "body": lambda left, *pair: [raw.Sub(left, 1), *_mixed(*pair)],
        }

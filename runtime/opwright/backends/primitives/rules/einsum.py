"""Einstein summation, by the same plan as its kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import append_axes, fill
from opwright.backends.primitives.program import Value
from opwright.backends.primitives.reduction import reduces
from opwright.core.inference import Spec
from opwright.kernels.linalg.einsum import einsum
from opwright_ops import raw


def _index_diagonal(axes: Sequence[int], shape: Sequence[int]) -> list[Value]:
    """For each of `axes`, an array of `shape` that counts along that axis."""
    return [build.broadcast(append_axes(build.iota(shape[axis]), len(shape) - axis), shape) for axis in axes]


def _take_diagonal(x: Value, axes: Sequence[int]) -> Value:
    return build.gather(x, _index_diagonal(axes, [x.shape[axes.index(axis)] for axis in sorted(set(axes))]))


def _spread_on_diagonal(x: Value, axes: Sequence[int]) -> Value:
    return build.scatter(None, fill([x.shape[axis] for axis in axes], 0, x.dtype), x, _index_diagonal(axes, x.shape))


_IN_PRIMITIVES: dict[str, Callable[..., Any]] = {
    "reshape": build.reshape,
    "transpose": build.transpose,
    "sum": lambda x, axes: build.reduce(np.add, x, axes),
    "take_diagonal": _take_diagonal,
    "spread_on_diagonal": _spread_on_diagonal,
    "keep": lambda x: x,
    "multiply": lambda x, y: build.ufunc(np.multiply, x, y),
    "matmul": build.matmul,
    "swapped_matmul": lambda x, y: build.matmul(y, x),
}


@reduces(raw.Einsum)
def _einsum(result: Spec, inputs: list[Value], equation: str) -> Any:
    return einsum(inputs, equation, _IN_PRIMITIVES)

"""The ops whose decompositions multiply by zeros that their kernels skip, and so are right only for finite inputs."""

from __future__ import annotations

from typing import Any

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import defer_unless_finite
from opwright.backends.primitives.program import Value
from opwright.backends.primitives.reduction import decompose, reduces
from opwright.core.op import op_of
from opwright_ops import raw


@reduces(raw.Convolve)
def _convolve(result: Any, a: Value, v: Value, full: bool) -> Value:
    if full:  # Only then is `a` padded.
        defer_unless_finite(v)
    return decompose(op_of(raw.Convolve), (a, v), {"full": full})[0]


@reduces(raw.ScaleAndTranslate)
def _resample(result: Any, images: Value, *grid: Value, **attrs: Any) -> Value:
    defer_unless_finite(build.cast(images, result.dtype))
    return decompose(op_of(raw.ScaleAndTranslate), (images, *grid), attrs)[0]


@reduces(raw.SparseSolve)
def _solve_sparse(result: Any, values: Value, rows: Value, columns: Value, rhs: Value) -> Value:
    defer_unless_finite(rhs)
    return decompose(op_of(raw.SparseSolve), (values, rows, columns, rhs), {})[0]

"""Casts, products, and the elementwise ops whose kernels check values, which ufuncs alone cannot say."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import adjoin, guard_whole, move_axis
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.core.inference import Spec
from opwright_ops import raw


@reduces(raw.Cast)
def _cast(result: Spec, x: Value, DstT: Any, Truncate: bool) -> Value:
    if Truncate:
        raise IrreducibleError("the cast drops digits in its own way")
    return build.cast(build.real(x) if x.dtype.kind == "c" != result.dtype.kind else x, result.dtype)


@reduces(raw.Real)
def _real(result: Spec, input: Value, Tout: Any) -> Value:
    return build.real(input)


@reduces(raw.Imag)
def _imag(result: Spec, input: Value, Tout: Any) -> Value:
    return build.imag(input)


@reduces(raw.Complex)
def _complex(result: Any, real: Value, imag: Value, Tout: Any) -> Value:
    return build.make_complex(build.broadcast(real, result.shape), build.broadcast(imag, result.shape))


@reduces(raw.Sign)
def _sign(result: Spec, x: Value) -> Value:
    if x.dtype.kind != "c":
        return build.ufunc(np.sign, x)
    # A power of two keeps the magnitude from overflowing, and from losing its digits among the subnormal numbers.
    size, scale = build.ufunc(np.absolute, x), 2.0**64
    factor = build.select(build.ufunc(np.less, size, 1), build.constant(scale, size.dtype), 1 / scale)
    parts = (build.ufunc(np.multiply, part(x), factor) for part in (build.real, build.imag))
    return build.ufunc(np.sign, build.make_complex(*parts))


def _divide(function: np.ufunc, x: Value, y: Value) -> Value:
    """A ufunc that divides, where an integer division by zero is an error."""
    if x.dtype.kind not in "iu":
        return build.ufunc(function, x, y)
    is_valid = build.ufunc(np.not_equal, y, 0)
    return build.guard(build.ufunc(function, x, build.select(is_valid, y, 1)), is_valid) if x.size else x


@reduces(raw.Div, raw.RealDiv)
def _quotient(result: Spec, x: Value, y: Value) -> Value:
    if x.dtype.kind not in "iu":
        return build.ufunc(np.divide, x, y)
    return _divide(np.floor_divide, build.ufunc(np.subtract, x, _divide(np.fmod, x, y)), y)


@reduces(raw.TruncateDiv)
def _truncated_quotient(result: Spec, x: Value, y: Value) -> Value:
    return _quotient(result, x, y) if x.dtype.kind in "iu" else build.ufunc(np.trunc, _quotient(result, x, y))


@reduces(raw.FloorDiv)
def _floored_quotient(result: Spec, x: Value, y: Value) -> Value:
    return _divide(np.floor_divide, x, y) if x.dtype.kind in "iu" else build.ufunc(np.floor, _quotient(result, x, y))


@reduces(raw.FloorMod)
def _floored_remainder(result: Spec, x: Value, y: Value) -> Value:
    return _divide(np.remainder, x, y)


@reduces(raw.Mod, raw.TruncateMod)
def _truncated_remainder(result: Spec, x: Value, y: Value) -> Value:
    return _divide(np.fmod, x, y)


@reduces(raw.FitInteger)
def _fit_integer(result: Spec, x: Value, estimate: Value, dtype: Any) -> Value:
    fitted = build.cast(x, result.dtype)
    error = build.ufunc(np.absolute, build.ufunc(np.subtract, estimate, x))
    is_same = build.ufunc(np.equal, build.cast(fitted, x.dtype), x)
    if result.dtype.kind == "u":
        is_same = build.ufunc(np.logical_and, is_same, build.ufunc(np.greater_equal, x, 0))
    has_wrapped = build.ufunc(np.greater, error, 2.0**62)
    return build.guard(fitted, build.ufunc(np.logical_and, is_same, build.ufunc(np.logical_not, has_wrapped)))


@reduces(raw.AddInteger)
def _add_integer(result: Spec, x: Value, y: Value) -> Value:
    total = build.ufunc(np.add, x, y)
    return build.guard(total, build.ufunc(np.equal, build.ufunc(np.less, total, x), build.ufunc(np.less, y, 0)))


@reduces(raw.RaiseIf)
def _raise_if(result: Spec, input: Value, condition: Value, **_: Any) -> Value:
    return guard_whole(input, build.ufunc(np.logical_not, condition))


@reduces(raw.CheckAgreement, raw.CropAndResizeGradBoxes)
def _check_in_kernel(result: Spec, *inputs: Value, **_: Any) -> Value:
    raise IrreducibleError("its kernel makes a check that its decomposition does not")


@reduces(raw.MatMul)
def _matmul(result: Spec, a: Value, b: Value, transpose_a: bool, transpose_b: bool, **_: Any) -> Value:
    return build.matmul(move_axis(a, -1, -2) if transpose_a else a, move_axis(b, -1, -2) if transpose_b else b)


@reduces(raw.BatchMatMul, raw.BatchMatMulV2)
def _batch_matmul(result: Spec, x: Value, y: Value, adj_x: bool, adj_y: bool, **_: Any) -> Value:
    return build.matmul(adjoin(x) if adj_x else x, adjoin(y) if adj_y else y)

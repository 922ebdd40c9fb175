"""Running a block of primitives as JAX's own operations."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from opwright.backends.primitives import Block, IrreducibleError, Value
from opwright.backends.primitives.build import identity
from opwright.core.dtypes import is_inexact, name_of
from opwright.frameworks.jax.patterns import match_divisor_gradient
from opwright.frameworks.jax.precision import narrow
from opwright.frameworks.jax.ufuncs import find_ufunc

_DTYPES = {
    *("bool", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}

_REDUCTIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: jnp.sum,
    np.multiply: jnp.prod,
    np.maximum: jnp.max,
    np.minimum: jnp.min,
    np.logical_and: jnp.all,
    np.logical_or: jnp.any,
}

_SCATTERS: dict[np.ufunc, str] = {np.add: "add", np.multiply: "multiply", np.maximum: "max", np.minimum: "min"}


def check_primitive(value: Value) -> None:
    """Raise for a value that JAX cannot compute as NumPy would."""
    if value.primitive not in _PRIMITIVES and value.primitive != "parameter":
        raise IrreducibleError(f"JAX has no {value.primitive}")
    if not value.blocks and name_of(value.dtype) not in _DTYPES:
        raise IrreducibleError(f"JAX does not compute in {name_of(value.dtype)}")
    if value.primitive == "ufunc" and not find_ufunc(function := value.params["function"], value.operands[0].dtype):
        raise IrreducibleError(f"JAX has no {function.__name__} of {name_of(value.operands[0].dtype)}")
    if value.primitive == "convolve" and value.dtype.kind in "biu":
        raise IrreducibleError("JAX has no convolution of integers on a GPU")


def run_block(block: Block, arrays: Sequence[Any], outer: dict[Value, Any] | None = None) -> list[Any]:
    """Compute the results of `block`. `outer` holds the values of the blocks around it."""
    known = {**(outer or {}), **dict(zip(block.parameters, arrays, strict=True))}
    is_rounded = any(map(_rounds_to_integer, block.values))
    for value in block.values:
        operands = [known[operand] for operand in value.operands]
        if is_rounded and value.params.get("function") is np.divide:
            operands[1] = _hide_divisor(value, *operands)
        if value.blocks:
            known[value] = _PRIMITIVES[value.primitive](known, *operands, **value.params)
        elif parts := match_divisor_gradient(value):
            known[value] = _sum_then_divide(value, *(known[part] for part in parts))
        else:
            result = _PRIMITIVES[value.primitive](value, *operands, **value.params)
            known[value] = lax.convert_element_type(result, narrow(value.dtype))
    return [known[result] for result in block.results]


def _sum_then_divide(total: Value, *arrays: Any) -> Any:
    """Dividing each term makes XLA store two more full arrays, which nearly doubles the time of a normalisation."""
    grad, quotient, y = (_add_leading_axes(array, total.operands[0].ndim) for array in arrays)
    return jnp.reshape(-jnp.sum(grad * quotient, total.params["axes"], keepdims=True) / y, total.shape)


def _rounds_to_integer(value: Value) -> bool:
    is_truncated = value.primitive == "cast" and is_inexact(value.operands[0].dtype) and not is_inexact(value.dtype)
    return is_truncated or value.params.get("function") in (np.floor, np.ceil, np.trunc, np.rint)


def _hide_divisor(result: Value, x: Any, y: Any) -> Any:
    """Keep XLA from multiplying by the reciprocal of a broadcast divisor, which makes `floor(41 / 41)` zero."""
    return _select(result, jnp.isnan(x), x, y)


def _constant(result: Value, value: Any) -> Any:
    dtype = narrow(result.dtype)
    if dtype != result.dtype and dtype.kind in "iu":  # A bound such as the greatest int64 has to stay a bound.
        value = np.clip(value, np.iinfo(dtype).min, np.iinfo(dtype).max)
    with np.errstate(over="ignore"):
        return np.asarray(value, dtype)


def _ufunc(result: Value, *operands: Any, function: np.ufunc) -> Any:
    compute = find_ufunc(function, result.operands[0].dtype)
    assert compute
    return compute(*(_add_leading_axes(x, result.ndim) for x in operands))


def _add_leading_axes(x: Any, rank: int) -> Any:
    """Spell out what broadcasting implies, since `jax_numpy_rank_promotion` may forbid leaving that to JAX."""
    return lax.expand_dims(x, range(rank - x.ndim)) if 0 < x.ndim < rank else x


def _select(result: Value, *operands: Any) -> Any:
    return jnp.where(*(_add_leading_axes(x, result.ndim) for x in operands))


def _guard(result: Value, x: Any, is_valid: Any) -> Any:
    return _select(result, is_valid, x, np.array(np.nan, x.dtype)) if is_inexact(result.dtype) else x


def _reduce(result: Value, x: Any, function: np.ufunc, axes: tuple[int, ...]) -> Any:
    if not x.size:
        return jnp.full(result.shape, identity(function, x.dtype))
    total = _REDUCTIONS[function](x, axes)
    if function in (np.maximum, np.minimum) and is_inexact(x.dtype):  # XLA's CPU routine for long axes skips NaN.
        return jnp.where(jnp.isnan(x).any(axes), np.array(np.nan, x.dtype), total)
    return total


def _accumulate(result: Value, x: Any, function: np.ufunc, axis: int) -> Any:
    return (jnp.cumsum if function is np.add else jnp.cumprod)(x, axis)


def _slice(result: Value, x: Any, starts: Sequence[int], steps: Sequence[int]) -> Any:
    if not result.size:
        return jnp.zeros(result.shape, x.dtype)
    ends = [(start, start + step * (size - 1)) for start, step, size in zip(starts, steps, result.shape, strict=True)]
    taken = lax.slice(x, list(map(min, ends)), [max(pair) + 1 for pair in ends], list(map(abs, steps)))
    return jnp.flip(taken, [axis for axis, step in enumerate(steps) if step < 0])


def _windows(result: Value, x: Any, strides: Sequence[int]) -> Any:
    rank = len(strides)
    counts, taps = result.shape[1 : 1 + rank], result.shape[1 + rank : -1]
    for axis, stride, count, size in zip(range(1, 1 + rank), strides, counts, taps, strict=True):
        reach = (count - 1) * stride + 1
        x = jnp.stack([lax.slice_in_dim(x, tap, tap + reach, stride, axis) for tap in range(size)], -2)
    return x


def _embed(result: Value, base: Any, x: Any, starts: Sequence[int], steps: Sequence[int]) -> Any:
    if all(step == 1 for step in steps) and result.operands[0].primitive != "broadcast":
        return lax.dynamic_update_slice(base, x, starts)
    if not x.size:
        return base
    widths = [
        (start, whole - start - (size - 1) * step - 1, step - 1)
        for start, step, size, whole in zip(starts, steps, x.shape, base.shape, strict=True)
    ]
    source = result.operands[0]
    if source.primitive == "broadcast" and source.operands[0].size == 1:
        return lax.pad(x, base[(0,) * base.ndim], widths)
    is_inside = lax.pad(jnp.ones(x.shape, bool), False, widths)
    return lax.select(is_inside, lax.pad(x, np.zeros((), x.dtype), widths), base)


def _gather(result: Value, x: Any, *indices: Any) -> Any:
    return x.at[indices].get(mode="promise_in_bounds")


def _scatter(result: Value, base: Any, updates: Any, *indices: Any, function: np.ufunc | None) -> Any:
    if function:
        return getattr(base.at[indices], _SCATTERS[function])(updates, mode="promise_in_bounds")
    # XLA does not say which of several updates of one element stays, so all but the last are sent out of bounds.
    order = lax.iota(narrow(indices[0].dtype), math.prod(indices[0].shape)).reshape(indices[0].shape)
    last = jnp.zeros(base.shape[: len(indices)], order.dtype).at[indices].max(order)
    first_axis = jnp.where(last[indices] == order, indices[0], base.shape[0])
    return base.at[first_axis, *indices[1:]].set(updates, mode="drop")


def _matmul(result: Value, a: Any, b: Any) -> Any:
    return jnp.matmul(
        a if b.ndim == 2 else _add_leading_axes(a, b.ndim), b if b.ndim == 2 else _add_leading_axes(b, a.ndim)
    )


def _convolve(result: Value, x: Any, filters: Any, strides: Sequence[int], dilations: Sequence[int]) -> Any:
    space, last = range(1, x.ndim - 1), x.ndim - 1
    images = (0, last, *space)
    whole = lax.conv_general_dilated(
        x,
        filters,
        strides,
        "VALID",
        rhs_dilation=dilations,
        dimension_numbers=lax.ConvDimensionNumbers(images, (last, last - 1, *range(last - 1)), images),
        feature_group_count=x.shape[-1] // filters.shape[-2],
    )
    return lax.slice(whole, [0] * x.ndim, result.shape)


def _loop(known: dict[Value, Any], *state: Any, blocks: Sequence[Block]) -> Any:
    condition, body = blocks
    return lax.while_loop(
        lambda arrays: run_block(condition, arrays, known)[0],
        lambda arrays: run_block(body, arrays, known),
        list(state),
    )


def _branch(known: dict[Value, Any], index: Any, blocks: Sequence[Block]) -> Any:
    return lax.switch(index, [lambda block=block: run_block(block, (), known) for block in blocks])


_PRIMITIVES: dict[str, Callable[..., Any]] = {
    "constant": _constant,
    "iota": lambda result: lax.iota(narrow(result.dtype), result.size),
    "ufunc": _ufunc,
    "select": _select,
    "cast": lambda result, x: x,
    "real": lambda result, z: lax.real(z),
    "imag": lambda result, z: lax.imag(z),
    "complex": lambda result, real, imag: lax.complex(real, imag),
    "guard": _guard,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "reshape": lambda result, x: lax.reshape(x, result.shape),
    "transpose": lambda result, x, order: lax.transpose(x, order),
    "broadcast": lambda result, x: jnp.broadcast_to(x, result.shape),
    "slice": _slice,
    "windows": _windows,
    "concatenate": lambda result, *parts, axis: lax.concatenate(parts, axis),
    "embed": _embed,
    "gather": _gather,
    "scatter": _scatter,
    "matmul": _matmul,
    "convolve": _convolve,
    "loop": _loop,
    "branch": _branch,
    "result": lambda result, results, place: results[place],
}

"""Checking that a primitive stays within its operands.

Machine code tests no address. Its shapes come from shape rules and from what a model declares, and either may be wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opwright.backends.primitives import IrreducibleError, Value


def check_bounds(value: Value) -> None:
    """Raise unless the shapes and dtypes of a value's operands are those that its primitive assumes."""
    fits = _TESTS.get(value.primitive)
    if min(value.shape, default=0) < 0 or (fits and not fits(value, *value.operands)):
        operands = ", ".join(operand.describe_type() for operand in value.operands)
        raise IrreducibleError(f"{value.primitive}({operands}) cannot give {value.describe_type()}")


def _broadcasts(shape: Sequence[int], to: Sequence[int]) -> bool:
    return len(shape) <= len(to) and all(a in (1, b) for a, b in zip(shape[::-1], to[::-1], strict=False))


def _have_dtype(value: Value, *operands: Value) -> bool:
    return all(x.dtype == value.dtype and not x.items for x in operands)


def _is_slice(whole: Sequence[int], part: Sequence[int], value: Value) -> bool:
    starts, steps = value.params["starts"], value.params["steps"]
    if not len(whole) == len(part) == len(starts) == len(steps):
        return False
    axes = zip(whole, part, starts, steps, strict=True)
    return all(not n or (0 <= start < size and 0 <= start + step * (n - 1) < size) for size, n, start, step in axes)


def _has_windows(value: Value, x: Value, taps: Sequence[int], dilations: Sequence[int]) -> bool:
    strides = value.params["strides"]
    if not x.ndim - 2 == len(taps) == len(strides) == len(dilations) or min((*strides, *dilations), default=1) < 1:
        return False
    axes = zip(x.shape[1:], value.shape[1:], strides, taps, dilations, strict=False)
    return all((count - 1) * stride + (tap - 1) * dilation < size for size, count, stride, tap, dilation in axes)


def _are_indices(indices: Sequence[Value], whole: Value, part: Value) -> bool:
    """That they are in range is for the rule to see to, by `clamp_indices`."""
    if not 0 < len(indices) <= whole.ndim or (part.size and not whole.size):
        return False
    is_uniform = all(index.dtype == "int64" and index.shape == indices[0].shape for index in indices)
    return is_uniform and part.shape == (*indices[0].shape, *whole.shape[len(indices) :])


def _can_join(value: Value, *parts: Value) -> bool:
    axis, shape = value.params["axis"], value.shape
    others = {(part.ndim, part.shape[:axis], part.shape[axis + 1 :]) for part in parts}
    return _have_dtype(value, *parts) and others == {(value.ndim, shape[:axis], shape[axis + 1 :])}


_TESTS: dict[str, Callable[..., bool]] = {
    "select": lambda value, condition, *choices: condition.dtype == bool and _have_dtype(value, *choices),
    "guard": lambda value, x, is_valid: is_valid.dtype == bool,
    "reduce": lambda value, x: list(value.params["axes"]) == [a for a in range(x.ndim) if a in value.params["axes"]],
    "accumulate": lambda value, x: 0 <= value.params["axis"] < x.ndim,
    "reshape": lambda value, x: value.size == x.size,
    "transpose": lambda value, x: sorted(value.params["order"]) == list(range(x.ndim)),
    "broadcast": lambda value, x: _broadcasts(x.shape, value.shape),
    "slice": lambda value, x: _is_slice(x.shape, value.shape, value),
    "embed": lambda value, base, x: _have_dtype(value, base) and _is_slice(base.shape, x.shape, value),
    "windows": lambda value, x: _has_windows(value, x, value.shape[x.ndim - 1 : -1], [1] * (x.ndim - 2)),
    "concatenate": _can_join,
    "gather": lambda value, x, *indices: _are_indices(indices, x, value),
    "scatter": lambda value, base, x, *indices: _have_dtype(value, x) and _are_indices(indices, base, x),
    "matmul": lambda value, a, b: _have_dtype(value, b) and a.shape[-1] == b.shape[-2],
    "convolve": lambda value, x, filters: (
        _have_dtype(value, filters) and _has_windows(value, x, filters.shape[:-2], value.params["dilations"])
    ),
    "new_list": lambda value, length: length.size == 1,
    "get_item": lambda value, values, index: index.size == 1,
    "set_item": lambda value, values, index, item: index.size == 1,
}

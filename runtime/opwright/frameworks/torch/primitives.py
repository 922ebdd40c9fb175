"""The primitives as PyTorch's own ops. `backends/primitives/build.py` says what each one means."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from opwright.backends.primitives import Block, IrreducibleError, Value, build
from opwright.core.dtypes import kind_of, name_of
from opwright.core.symbolic_sizes import unwrap_size
from opwright.frameworks.torch.tensors import CPU, find_device, make_constant, to_torch_dtype
from opwright.frameworks.torch.ufuncs import find_ufunc

Program: TypeAlias = Callable[[Sequence[Tensor]], list[Tensor]]

# PyTorch can hold the other dtypes, but has few ops for them.
_DTYPES = {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"}
_DTYPES |= {"complex64", "complex128"}
_VIEWS = {"reshape", "transpose", "broadcast", "slice", "windows", "guard", "gather", "scatter", "real", "imag"}


def check_primitive(value: Value) -> None:
    """Raise unless PyTorch computes this primitive, with its meaning, on every device."""
    primitive, function = value.primitive, value.params.get("function")
    if value.items or primitive not in (*_SOURCES, *_PRIMITIVES, "parameter"):
        raise IrreducibleError(f"PyTorch has no {primitive}")
    if name_of(value.dtype) not in _DTYPES:
        raise IrreducibleError(f"PyTorch does not compute in {name_of(value.dtype)}")
    kind = kind_of(value.dtype)
    if primitive == "ufunc":
        is_supported = find_ufunc(value.params["function"], value.operands[0].dtype) is not None
    elif primitive == "convolve":
        is_supported = kind == "floating" and 3 <= value.ndim <= 5 and all(x.size for x in (value, *value.operands))
    elif primitive == "matmul":
        is_supported = kind != "bool"
    else:
        is_supported = kind != "complex" or function not in (np.maximum, np.minimum)
        if primitive == "scatter" and function is not None:
            is_supported &= kind != "bool" and (kind != "complex" or function is np.add)
    if not is_supported:
        raise IrreducibleError(f"PyTorch has no {function.__name__ if function else primitive} of this kind")


def compile_block(block: Block) -> Program:
    """A function from the block's parameters to new tensors. It lets go of each value after its last use."""
    needed, steps = set(block.results), []
    for value in reversed(block.values):
        if value in needed:
            steps.append((value, _prepare(value), set(value.operands) - needed))
            needed.update(value.operands)
    steps.reverse()
    # Autograd forbids writing to a view that a custom function returns, and callers may write to any result.
    is_copied = [
        result.primitive in _VIEWS or result in block.parameters or result in block.results[:place]
        for place, result in enumerate(block.results)
    ]
    needs_copies = any(is_copied)

    def run(tensors: Sequence[Tensor]) -> list[Tensor]:
        device = find_device(tensors)
        if device is not CPU:
            tensors = [tensor.to(device) if tensor.ndim == 0 else tensor for tensor in tensors]
        if torch._C._is_any_autocast_enabled() and _is_autocasting(device.type):
            with torch.autocast(device.type, enabled=False):  # The definition alone decides the dtypes.
                return run(tensors)
        values = dict(zip(block.parameters, tensors))  # noqa: B905 (the keyword is slow, and the plan fixed the count)
        get_value = values.__getitem__
        for value, function, expired in steps:
            operands = value.operands
            values[value] = function(*map(get_value, operands)) if operands else function(device)
            for operand in expired:
                del values[operand]
        if not needs_copies:
            return list(map(get_value, block.results))
        return [
            values[result].clone(memory_format=torch.contiguous_format) if copy else values[result]
            for result, copy in zip(block.results, is_copied, strict=True)
        ]

    return run


def _is_autocasting(device_type: str) -> bool:
    return bool(torch.amp.is_autocast_available(device_type) and torch.is_autocast_enabled(device_type))


def _prepare(value: Value) -> Callable[..., Any]:
    if value.primitive == "ufunc":
        function = find_ufunc(value.params["function"], value.operands[0].dtype)
        assert function
        return function
    return functools.partial(_SOURCES.get(value.primitive) or _PRIMITIVES[value.primitive], value)


def _get_sizes(sizes: Sequence[Any]) -> list[Any]:
    return list(map(unwrap_size, sizes))


def _make_sizes(value: Value, device: torch.device) -> Tensor:
    dtype, sizes = to_torch_dtype(value.dtype), _get_sizes(value.params["value"].flat)
    return torch.stack([torch.full((), size, dtype=dtype, device=device) for size in sizes]).reshape(value.shape)


def _guard(value: Value, x: Tensor, is_valid: Tensor) -> Tensor:
    if x.is_complex():
        return torch.where(is_valid, x, complex(math.nan, math.nan))
    return torch.where(is_valid, x, math.nan) if x.is_floating_point() else x


def _reduce(value: Value, x: Tensor) -> Tensor:
    function, axes = value.params["function"], value.params["axes"]
    if any(value.operands[0].shape[axis] == 0 for axis in axes):
        return x.new_full(_get_sizes(value.shape), build.identity(function, value.dtype).item())
    if function is np.add:
        return x.sum(axes, dtype=x.dtype)
    if function is np.multiply:
        wide = x.float() if x.is_floating_point() and x.element_size() < 4 else x
        return functools.reduce(lambda part, axis: part.prod(axis, dtype=part.dtype), axes[::-1], wide).to(x.dtype)
    if function in (np.logical_and, np.logical_or):
        return x.all(axes) if function is np.logical_and else x.any(axes)
    return x.amax(axes) if function is np.maximum else x.amin(axes)


def _accumulate(value: Value, x: Tensor) -> Tensor:
    function = torch.cumsum if value.params["function"] is np.add else torch.cumprod
    return function(x, value.params["axis"]).to(x.dtype)


def _make_slices(starts: Sequence[Any], steps: Sequence[Any], shape: Sequence[Any]) -> tuple[slice, ...]:
    """The slices that hold these elements, in ascending order whatever the sign of the step."""
    slices = []
    for start, step, size in zip(starts, steps, shape, strict=True):
        first = start if step > 0 else start + (size - 1) * step
        bounds = (first, first + (size - 1) * abs(step) + 1, abs(step)) if size else (0, 0, 1)
        slices.append(slice(*_get_sizes(bounds)))
    return tuple(slices)


def _slice(value: Value, x: Tensor) -> Tensor:
    steps = value.params["steps"]
    part = x[_make_slices(value.params["starts"], steps, value.shape)]
    flipped = [axis for axis, step in enumerate(steps) if step < 0]
    return part.flip(flipped) if flipped else part


def _embed(value: Value, base: Tensor, x: Tensor) -> Tensor:
    slices = _make_slices(value.params["starts"], value.params["steps"], value.operands[1].shape)
    partial = [axis for axis, size in enumerate(value.shape) if size != value.operands[1].shape[axis]]
    # Each axis takes one `slice_scatter`, from the innermost part of `base` outwards.
    layers = [base]
    for axis in partial[:-1]:
        layers.append(layers[-1][(slice(None),) * axis + (slices[axis],)])
    for axis, layer in reversed(list(zip(partial, layers, strict=False))):
        x = torch.slice_scatter(layer.contiguous(), x, axis, slices[axis].start, slices[axis].stop, slices[axis].step)
    return x if partial else x.clone()


def _take_windows(value: Value, x: Tensor) -> Tensor:
    strides = value.params["strides"]
    if not value.size:
        return x.new_empty(_get_sizes(value.shape))
    for axis, stride in enumerate(strides, start=1):
        count, taps = _get_sizes((value.shape[axis], value.shape[axis + len(strides)]))
        x = x.unfold(axis, taps, stride).narrow(axis, 0, count)
    return x.movedim(len(strides) + 1, -1)


def _scatter(value: Value, base: Tensor, updates: Tensor, *indices: Tensor) -> Tensor:
    function, depth = value.params["function"], len(indices)
    if not (base.numel() and indices[0].numel()):
        return base.clone(memory_format=torch.contiguous_format)
    rows = indices[0]
    for index, size in zip(indices[1:], base.shape[1:], strict=False):
        rows = rows * size + index
    flat = base.reshape(math.prod(base.shape[:depth]), -1)
    updates = updates.expand((*rows.shape, *base.shape[depth:])).reshape(rows.numel(), -1)
    rows = rows.reshape(-1)
    if function is None:
        # PyTorch leaves it open which of several updates stays, so each row looks for its last one.
        order = torch.arange(rows.shape[0], device=rows.device)
        last = rows.new_full(flat.shape[:1], -1).scatter_reduce(0, rows, order, "amax")
        result = torch.where((last >= 0)[:, None], updates[last.clamp(min=0)], flat)
    elif function is np.add:
        result = flat.index_add(0, rows, updates)
    else:
        how = {np.multiply: "prod", np.maximum: "amax", np.minimum: "amin"}[function]
        result = flat.scatter_reduce(0, rows[:, None].expand(updates.shape), updates, how)
    return result.reshape(base.shape)


def _multiply_matrices(value: Value, a: Tensor, b: Tensor) -> Tensor:
    if a.is_cpu or a.is_floating_point() or a.is_complex():
        return a @ b
    return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2, dtype=a.dtype)  # Only the CPU multiplies matrices of integers.


def _convolve(value: Value, x: Tensor, filters: Tensor) -> Tensor:
    rank = x.ndim - 2
    convolve = (torch.conv1d, torch.conv2d, torch.conv3d)[rank - 1]
    weights, groups = filters.permute(rank + 1, rank, *range(rank)), x.shape[-1] // filters.shape[-2]
    y = convolve(x.movedim(-1, 1), weights, None, value.params["strides"], 0, value.params["dilations"], int(groups))
    wanted = y.movedim(1, -1)[tuple(slice(size) for size in _get_sizes(value.shape))]
    return wanted.clone(memory_format=torch.contiguous_format)


_SOURCES: dict[str, Callable[[Value, torch.device], Tensor]] = {
    "constant": lambda value, device: make_constant(value.params["value"], device),
    "sizes": _make_sizes,
    "iota": lambda value, device: torch.arange(unwrap_size(value.shape[0]), device=device),
}
_PRIMITIVES: dict[str, Any] = {
    "ufunc": None,
    "select": lambda value, condition, chosen, other: torch.where(condition, chosen, other),
    "cast": lambda value, x: x.to(to_torch_dtype(value.dtype)),
    "real": lambda value, z: z.real,
    "imag": lambda value, z: z.imag,
    "complex": lambda value, real, imag: torch.complex(real, imag),
    "guard": _guard,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "reshape": lambda value, x: x.reshape(_get_sizes(value.shape)),
    "transpose": lambda value, x: x.permute(value.params["order"]),
    "broadcast": lambda value, x: x.expand(_get_sizes(value.shape)),
    "slice": _slice,
    "windows": _take_windows,
    "concatenate": lambda value, *parts: torch.cat(parts, value.params["axis"]),
    "embed": _embed,
    "gather": lambda value, x, *indices: x[tuple(index[None] for index in indices)][0],
    "scatter": _scatter,
    "matmul": _multiply_matrices,
    "convolve": _convolve,
}

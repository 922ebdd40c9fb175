"""Moving between tensors and NumPy arrays. On the CPU they share memory."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.fx.experimental import symbolic_shapes

from opwright.core.dtypes import Array, DType, as_dtype, name_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.symbolic_sizes import NeedsNumberError, SymbolicSize

CPU = torch.device("cpu")

_SHARED = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
_NUMPY_DTYPES: dict[Any, DType] = {getattr(torch, name): np.dtype(name) for name in _SHARED.split()}
_TORCH_DTYPES = {dtype: theirs for theirs, dtype in _NUMPY_DTYPES.items()}
# NumPy has these only through ml_dtypes, so they cross as integers of the same width.
_CARRIERS = {"bfloat16": torch.int16} | dict.fromkeys(
    ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"), torch.int8
)


def to_numpy_dtype(dtype: torch.dtype) -> DType:
    if dtype in _NUMPY_DTYPES:
        return _NUMPY_DTYPES[dtype]
    if (name := str(dtype).removeprefix("torch.")) not in _CARRIERS:
        raise OpTypeError(f"no op takes {dtype}")
    return as_dtype(name)


def to_torch_dtype(dtype: DType) -> torch.dtype:
    if dtype in _TORCH_DTYPES:
        return _TORCH_DTYPES[dtype]
    if (name := name_of(dtype)) not in _CARRIERS:
        raise OpTypeError(f"PyTorch has no dtype for {name}")
    return getattr(torch, name)


def get_spec(tensor: torch.Tensor) -> Spec:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise OpTypeError("ops take dense tensors, and this one is sparse or nested")
    return Spec(to_numpy_dtype(tensor.dtype), tuple(map(_read_size, tensor.shape)))


def _read_size(size: Any) -> Any:
    if type(size) is int:
        return size
    return int(size) if size.node.expr.is_number else SymbolicSize(size, _compare)


def _compare(comparison: Callable[[Any, Any], Any], first: Any, second: Any) -> bool:
    """Compare two sizes. Compiled code is guarded on the answer, unless that is that they differ.

    Most tests of equality look for a shortcut, and a guard against one would make `torch.export` refuse a range of
    sizes.
    """
    answer = comparison(first, second)
    if symbolic_shapes.statically_known_true(answer):
        return True
    if symbolic_shapes.statically_known_false(answer):
        return False
    has_example = symbolic_shapes.has_guarding_hint(answer)
    if comparison is operator.eq:
        return bool(has_example and answer.node.hint and answer)
    if not has_example:
        raise NeedsNumberError
    return bool(answer)


def find_device(tensors: Sequence[torch.Tensor]) -> torch.device:
    """Where a call runs. As in PyTorch's own ops, a scalar on the CPU may stand beside tensors that are elsewhere."""
    for tensor in tensors:
        if not tensor.is_cpu:
            return tensor.device
    return CPU


def view_as_array(tensor: torch.Tensor) -> Array:
    if tensor.dtype in _NUMPY_DTYPES:
        is_lazy = tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor()
        is_followed = tensor.requires_grad and torch.is_grad_enabled()
        array: Array = (_materialise(tensor) if is_lazy or is_followed else tensor).numpy()
        return array
    dtype = to_numpy_dtype(tensor.dtype)
    return view_as_array(_materialise(tensor).view(_CARRIERS[name_of(dtype)])).view(dtype)


def _materialise(tensor: torch.Tensor) -> torch.Tensor:
    """Autograd has tensors that only note a conjugation, a negation, or that they are all zeros."""
    return tensor.detach().clone() if tensor._is_zerotensor() else tensor.detach().resolve_conj().resolve_neg()


def view_as_tensor(array: Array) -> torch.Tensor:
    if array.dtype in _TORCH_DTYPES:
        return torch.from_numpy(array.view(array.dtype.str) if array.dtype.char in "qQ" else array)
    dtype = to_torch_dtype(array.dtype)
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype).detach()


def adopt_results(results: Sequence[Any], inputs: Sequence[Array]) -> list[torch.Tensor]:
    """A kernel's results as tensors that may be written to. One is copied only if it is not already a new array."""
    tensors, seen = [], list(inputs)
    for result in results:
        if type(result) is not np.ndarray or not _is_fresh(result, seen, len(inputs)):
            result = np.array(result, order="C")
        seen.append(result)
        tensors.append(view_as_tensor(result))
    return tensors


def _is_fresh(array: Array, others: list[Array], count: int) -> bool:
    """Whether `array` can be written to by itself. `others` are `count` inputs, and then the earlier results."""
    flags = array.flags
    if not (flags.carray or (flags.f_contiguous and flags.behaved)):
        return False
    if flags.owndata:  # Then it is none of the inputs, which are views of tensors.
        return len(others) == count or not any(other is array or other.base is array for other in others[count:])
    return min(array.strides, default=0) >= 0 and not any(np.may_share_memory(array, other) for other in others)


def make_constant(array: Array, device: torch.device) -> torch.Tensor:
    """A new tensor, made in a way that PyTorch's tracers can record."""
    dtype = to_torch_dtype(array.dtype)
    if array.dtype not in _TORCH_DTYPES:
        return make_constant(array.astype(np.float32), device).to(dtype)
    if array.dtype.char not in "LQ" and (array.size == 1 or (array.size and not any(array.strides))):
        return torch.full(array.shape, array.item(0), dtype=dtype, device=device)
    return torch.tensor(np.array(array, array.dtype.str, order="C"), dtype=dtype, device=device)

"""Refusing other libraries' arrays where `np.asarray` would strip them of a mask, labels, units or a derivative.

No such library is imported here. If one of its arrays exists, then it has been imported already.
"""

from __future__ import annotations

import sys
from collections import UserList, deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from opwright.core.errors import LazyArrayError, OpTypeError, OpValueError
from opwright.core.tracers import Handle, Readable, Tracer

_MAX_AXES = 64
"""NumPy's own limit."""

_SEQUENCES = (list, tuple, deque, UserList)
_COMMON_ITEMS = frozenset({bool, int, float, complex, str, bytes, np.ndarray, np.float32, np.float64, np.int64})


def check_convertible(value: Any, axes_left: int = _MAX_AXES) -> None:
    """Raise unless `value`, or each item if it is a nested list, means the same once it is a plain array."""
    if isinstance(value, _SEQUENCES):
        if not axes_left:
            raise OpValueError(f"a list holds itself, or is nested more deeply than an array's {_MAX_AXES} axes")
        if not _COMMON_ITEMS.issuperset(map(type, value)):
            for item in value:
                check_convertible(item, axes_left - 1)
    elif type(value) not in _COMMON_ITEMS and not isinstance(value, (Tracer, Readable, Handle, np.generic)):
        _check_array(value)


def _check_array(value: Any) -> None:
    kind = type(value)
    if isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ())):
        raise LazyArrayError(
            "only elementwise and batchwise ops take a Dask array, and this would gather all of it into memory; "
            "apply the function to each chunk with dask.array.map_blocks, or call .compute() first"
        )
    if isinstance(value, Mapping):  # NumPy would take some of these for a list of their keys.
        raise OpTypeError(f"expected an array, got a {kind.__name__}; where containers are allowed, pass a dict")
    is_subclass = isinstance(value, np.ndarray)
    if is_subclass and hasattr(value, "mask"):
        raise OpTypeError("a masked array would lose its mask; pass its .filled(...) value")
    has_own_ufuncs = getattr(kind, "__array_ufunc__", np.ndarray.__array_ufunc__) is not np.ndarray.__array_ufunc__
    if has_own_ufuncs or (is_subclass and (hasattr(value, "units") or hasattr(value, "unit"))):
        raise OpTypeError(
            f"a {kind.__name__} has arithmetic of its own, which goes by labels, units or the like that would be lost; "
            "align or convert it first, and pass the plain array (.to_numpy(), .m_as(unit) or np.asarray)"
        )
    if _is_traced_by_torch(value) or _is_traced_by_tensorflow(value):
        raise OpTypeError(_describe_lost_trace(value))
    if not is_subclass and hasattr(kind, "__array__") and hasattr(value, "aval"):
        try:  # JAX's tracers and its plain arrays have the same attributes, and differ in this.
            value.__array__()
        except TypeError:
            raise OpTypeError(_describe_lost_trace(value)) from None


def _describe_lost_trace(value: Any) -> str:
    return (
        f"another framework is following this {type(value).__name__}, and would miss this step and its derivative; "
        "pass a plain array, after that framework's detach or stop_gradient if it is meant as a constant"
    )


def _is_traced_by_torch(value: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return getattr(value, "requires_grad", False) is True  # Several smaller frameworks say it in the same way.
    return bool(
        (value.requires_grad and torch.is_grad_enabled())
        or torch.autograd.forward_ad.unpack_dual(value).tangent is not None
        or torch.func.debug_unwrap(value, recurse=False) is not value
        or torch.jit.is_tracing()
    )


def _is_traced_by_tensorflow(value: Any) -> bool:
    tf = sys.modules.get("tensorflow")
    if tf is None or not (isinstance(value, tf.Variable) or hasattr(type(value), "__tf_tensor__")):
        return False
    tensor = tf.convert_to_tensor(value)  # A tape starts to watch a variable only when that is read.
    # No public function says whether a tape or a forward accumulator is watching a tensor.
    is_watched = sys.modules["tensorflow.python.ops.gradients_util"].PossibleTapeGradientTypes
    return bool(tf.is_symbolic_tensor(tensor) or is_watched([tensor]))

"""The base class of the immutable values that traces record."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from opwright.arrays import array_api
from opwright.arrays.operators import ArrayOperators
from opwright.arrays.scipy.refusals import describe_calling_function
from opwright.arrays.traced_array import TracedArray
from opwright.core.dtypes import Array, DType
from opwright.core.errors import TracerError
from opwright.core.tracers import TracedNumber, Tracer
from opwright.dispatch.conversion import as_operand, from_literal
from opwright_ops import raw


class ArrayTracer(ArrayOperators, Tracer):
    """The base of every transform's tracer, and of a graph's tensors."""

    __slots__ = ()

    def for_user(self, is_ordered: bool = False) -> Any:
        return TracedArray(self, is_ordered) if self.owner.has_mutable_arrays else self

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if self.owner.active:
            raise TracerError(
                describe_calling_function()
                or "a traced value cannot become a plain array or number, as that would lose its trace. Use it as it "
                "is, and write np.exp for math.exp. To build arrays from lists or to fill new ones, import "
                "opwright.numpy in place of numpy, and opwright.scipy for scipy. For a constant, use "
                "opwright.stop_gradient"
            )
        return np.array(as_operand(self), dtype, copy=copy)  # A tape's values act as plain arrays once it has closed.

    def __array_namespace__(self, *, api_version: str | None = None) -> ModuleType:
        array_api.record_request(self.owner, api_version)
        return importlib.import_module("opwright.numpy")

    @staticmethod
    def stack(items: Sequence[Any], dtype: DType) -> Any:
        def converted(item: Any) -> Any:
            if isinstance(item, (list, tuple, int, float, complex)):
                return from_literal(item, dtype)
            item = item.as_dtype(dtype) if isinstance(item, TracedNumber) else as_operand(item)
            return item if item.dtype == dtype else raw.Cast(item, dtype)

        return raw.Pack(list(map(converted, items)))

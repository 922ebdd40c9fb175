"""What a traced array holds, apart from its operators: a value, and its place in a storage."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy import ndarray

from opwright.arrays import array_api
from opwright.arrays.storage import Storage
from opwright.arrays.views import View
from opwright.core import trees
from opwright.core.dtypes import DType
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.tracers import MutableTracer, Readable, Tracer, new_level, thread_state
from opwright.dispatch.conversion import PLAIN

_PLAIN_LEAVES = frozenset({int, float, np.float64, ndarray})


class ArrayState(MutableTracer):
    """The data of a traced array. Its value is a tracer, or a plain array that traced values may yet be written into.

    If it has no axes and no view, it stands for a NumPy scalar, which cannot be written to.
    """

    __slots__ = ("_level", "_value", "_view", "is_ordered")

    def __init__(self, value: Any, is_ordered: bool = False, view: View | None = None) -> None:
        self._value = value
        self._view = view
        """The view is made only when the array is first viewed or written to. Most arrays never are."""
        self._level = new_level()
        self.is_ordered = is_ordered or ((shape := value.shape) is not None and len(shape) <= 1)
        """Whether NumPy's strides are known to fall from the first axis to the last."""

    @classmethod
    def array_of(cls, value: Any, is_ordered: bool) -> Self:
        """An array, even if it has no axes, around a tracer or a plain array that nobody else holds."""
        if isinstance(value, (ndarray, np.generic)):
            value = np.asarray(value, order="C")
        array = cls(value, is_ordered)
        if value.shape == ():
            array.get_view()
        return array

    def read(self) -> Any:
        return self._value if self._view is None else self._view.read()

    @property
    def dtype(self) -> DType:
        dtype: DType = self._value.dtype
        return dtype

    @property
    def contents(self) -> Any:
        return self._value.contents

    @property
    def constant(self) -> Any:
        return value.constant if isinstance(value := self.read(), Tracer) else value

    @property
    def is_scalar(self) -> bool:
        return self._view is None and self._value.shape == ()

    @property
    def is_c_contiguous(self) -> bool:
        """Whether the array that NumPy would have here is known to be C-contiguous."""
        if self._view is None:
            return self.is_ordered
        layout = self._view.layout()
        return layout is not None and self._view.part is None and layout.flags.c_contiguous

    @property
    def has_changed(self) -> bool:
        """Whether its storage has been written to, or may have been."""
        return self._view is not None and self._view.storage.version > 0

    def get_view(self) -> View:
        if self._view is None:
            self._view = View(Storage(self._value, self._level, self.is_ordered), self._value)
        return self._view

    def get_writable_view(self) -> View:
        if self.is_scalar:
            raise OpTypeError("a traced scalar, like NumPy's, cannot be assigned into; bind the name to a new value")
        view = self.get_view()
        if not view.is_writable:
            raise OpValueError("assignment destination is read-only")
        if view.storage.refusal:
            raise TracerError(view.storage.refusal)
        if view.storage.level < thread_state.write_scope:
            raise TracerError(
                "an array from outside a cond, a loop's body, a checkpoint or an inner transform cannot be written to "
                "inside it; write to a .copy() and return that, or carry the array in the loop's state"
            )
        view.storage.release_from_tape()
        return view

    def with_view(self, view: View, is_ordered: bool) -> Self:
        return type(self)(view.spec, is_ordered, view)

    def adopt_plain(self, value: Any, is_ordered: bool) -> Any:
        """Wrap a plain result of this array under a transform, so that traced values can be written into it."""
        return self.array_of(value, is_ordered) if is_transforming() else value

    @classmethod
    def adopt_scalar(cls, value: Any) -> Any:
        """A scalar result stays NumPy's own, unless a library that follows the array API standard is at work."""
        return cls(value) if type(value) in PLAIN and array_api.is_in_use() else value


def is_transforming() -> bool:
    """Whether this thread is inside a transform or a tape."""
    return thread_state.write_scope >= 0 or bool(thread_state.traces)


def holds_tracers(values: Iterable[Any]) -> bool:
    """Whether there is a tracer, a traced array or a variable among these values, or in their lists at any depth."""
    for value in values:
        if isinstance(value, (Tracer, Readable)):
            return True
        if isinstance(value, (list, tuple)) and not _PLAIN_LEAVES.issuperset(map(type, value)) and holds_tracers(value):
            return True
    return False


def is_ordered(value: Any) -> bool:
    """`ArrayState.is_ordered`, for any argument of a NumPy function."""
    if isinstance(value, ndarray):
        return value.ndim <= 1 or value.flags.c_contiguous
    return value.is_ordered if isinstance(value, ArrayState) else getattr(value, "ndim", 0) in (0, 1)


def read(value: Any) -> Any:
    """The present value of a traced array. Any other value is returned as it is."""
    return value.read() if isinstance(value, ArrayState) else value


def read_all(tree: Any) -> Any:
    """`tree` with the present value of each traced array in its place."""
    return trees.map_leaves(read, tree) if isinstance(tree, (tuple, list, dict)) else read(tree)


def wrap(value: Any, is_ordered: bool = False) -> Any:
    """Wrap a bare tracer in the array that user code holds. Any other value is returned as it is."""
    return value.for_user(is_ordered) if isinstance(value, Tracer) else value

"""The array that user code holds under a transform."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.arrays import array_api, flat_calls, new_arrays, writing
from opwright.arrays.numpy import protocols
from opwright.arrays.numpy.indexing import read_key
from opwright.arrays.operators import ArrayOperators
from opwright.arrays.scipy import sparse_operands
from opwright.arrays.state import ArrayState, holds_tracers, is_ordered, read, read_all, wrap
from opwright.arrays.unknown_sizes import guard_shape
from opwright.arrays.view_functions import VIEW_FUNCTIONS
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import PLAIN


class UserOperators(ArrayOperators):
    """Operators whose traced results are `TracedArray`s, for the objects that user code computes with."""

    __slots__ = ()

    @staticmethod
    def _apply_ufunc(ufunc: np.ufunc, *inputs: Any) -> Any:
        values, are_ordered, is_traced, has_array = [], True, False, False
        for value in inputs:
            if type(value) is TracedArray:
                are_ordered, has_array = are_ordered and value.is_ordered, True
                value = value._value if value._view is None else value._view.read()
                is_traced = is_traced or type(value) not in PLAIN
            elif type(value) is not float and type(value) is not int:
                if type(value) not in PLAIN and sparse_operands.is_sparse(value):
                    return sparse_operands.apply_sparse_operator(ufunc, *inputs)
                are_ordered = are_ordered and is_ordered(value)
                is_traced = is_traced or (type(value) not in PLAIN and holds_tracers((value,)))
            values.append(value)
        result = protocols.apply_ufunc(ufunc, *values) if is_traced else ufunc(*values)
        if has_array and isinstance(result, Tracer):
            return TracedArray(result, are_ordered)
        return new_arrays.wrap_results(result, inputs, are_ordered)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "__call__" and not kwargs:
            return self._apply_ufunc(ufunc, *inputs)
        if method == "at":
            return writing.write_into(inputs[0], writing.apply_at, ufunc, *inputs[1:])
        outs, where = kwargs.pop("out", None), True
        if outs is None or method != "__call__":
            return _store(outs and outs[0], new_arrays.call(ufunc, inputs, kwargs, method))
        writing.check_casting(ufunc, read_all(inputs), outs, kwargs)
        if "where" in kwargs and (where := kwargs.pop("where")) is not True:
            inputs = tuple(writing.mask_inputs(read_all(inputs), read_all(where)))
        kwargs = {name: value for name, value in kwargs.items() if name not in ("casting", "order", "subok")}
        results = new_arrays.call(ufunc, inputs, kwargs, method) if kwargs else self._apply_ufunc(ufunc, *inputs)
        if ufunc.nout == 1:
            return _store(outs[0], results, where, broadcasts=ufunc.signature is None)
        return tuple(
            _store(out, wrap(result), where, broadcasts=True) for out, result in zip(outs, results, strict=True)
        )

    @staticmethod
    def _apply_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (result := flat_calls.call(function, args, kwargs)) is not NotImplemented:
            return result
        if not args and (names := writing.parameter_names(function)) and names[0] in kwargs:
            kwargs = dict(kwargs)
            args = (kwargs.pop(names[0]),)
        if function in _SHAPE_FUNCTIONS and type(args[0]) is TracedArray:  # These need not apply deferred writes.
            return _SHAPE_FUNCTIONS[function](*args, **kwargs)
        if function in writing.IN_PLACE:
            return writing.write_into(args[0], writing.IN_PLACE[function], *args[1:], **kwargs)
        if function is np.nan_to_num and not kwargs.get("copy", (*args, True)[1]) and not np.isscalar(args[0]):
            result = new_arrays.call(
                function, (args[0], True, *args[2:]), {k: kwargs[k] for k in kwargs.keys() - {"copy"}}
            )
            return _store(None if getattr(args[0], "is_scalar", True) else args[0], result)
        out, args, kwargs = writing.take_out(function, args, kwargs)
        if out is None and function in VIEW_FUNCTIONS:
            views = VIEW_FUNCTIONS[function](function, *args, **kwargs)
            if views is not NotImplemented:
                return views
        return _store(out, new_arrays.call(function, args, kwargs))

    def __getitem__(self, key: Any) -> Any:
        return wrap(super().__getitem__(key))

    def __iter__(self) -> Iterator[Any]:
        return map(wrap, super().__iter__())


def _count(a: TracedArray, axis: Any = None) -> int:
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)
    return int(math.prod([a.shape[each] for each in axes]))


_SHAPE_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: _count,
}


def _store(out: Any, result: Any, where: Any = True, broadcasts: bool = False) -> Any:
    """What a function returns, once its result is in `out` if that was given."""
    if out is None:
        return result
    writing.write_into(out, writing.store_result, result, where, broadcasts)
    return out


def _in_place(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    """An operator such as `+=`. For a scalar, Python goes on to `+` and binds the name anew."""

    def operate(self: Any, other: Any) -> Any:
        if self.is_scalar:
            return NotImplemented
        # Floats of one dtype need no cast. NumPy's checks of `out=` take longer than a small update does.
        is_alike = type(other) is float or (type(other) is TracedArray and other.dtype is self.dtype)
        if is_alike and self.dtype.kind == "f" and ufunc.signature is None:
            writing.store_result(self.get_writable_view(), read(self._apply_ufunc(ufunc, self, other)), True, True)
            return self
        return ufunc(self, other, out=self)

    return operate


class TracedArray(UserOperators, ArrayState):
    """An array that is written to and viewed as NumPy's is, around the immutable values that traces record."""

    __slots__ = ()

    @property
    def shape(self) -> Any:
        return guard_shape(self._value.shape)

    @shape.setter
    def shape(self, shape: Any) -> None:
        reshaped = self.reshape(shape)
        if self.is_scalar or reshaped.get_view().storage is not self.get_view().storage:
            raise AttributeError("this array cannot take that shape without a copy; write `a = a.reshape(shape)`")
        self._become(reshaped)

    def resize(self, *shape: Any, refcheck: bool = True) -> None:
        zeros = np.zeros(shape[0] if len(shape) == 1 else shape, self.dtype)
        if not self.is_c_contiguous or self.get_writable_view().parent is not None:
            raise OpValueError("only an array that owns its memory, in C order, can be resized; use np.resize")
        if zeros.size == self.size:
            return self._become(self.reshape(zeros.shape))
        kept = self.ravel()[: zeros.size]
        self._become(np.concatenate([kept, zeros.ravel()[kept.size :]]).reshape(zeros.shape).copy())

    def _become(self, other: Any) -> None:
        self._value, self._view, self.is_ordered = other._value, other.get_view(), other.is_ordered

    def _find_layout(self, attribute: str) -> Any:
        """A plain array of bytes that is laid out as NumPy's array would be."""
        layout = self.get_view().layout() if self.ndim else np.empty((), bool)
        if layout is None:
            raise TracerError(f"this array's order in memory is not known, so it has no `{attribute}`; use a .copy()")
        return layout

    @property
    def strides(self) -> tuple[int, ...]:
        width = self.itemsize * (2 if self._view is not None and self._view.part else 1)
        return tuple([step * width for step in self._find_layout("strides").strides])

    @property
    def flags(self) -> _Flags:
        return _Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        if write is None or self.is_scalar:
            return
        view = self.get_view()
        if write and view.parent is not None and not view.is_writable:
            raise OpValueError("a view that is read-only cannot be made writable; use a .copy()")
        view.is_writable = bool(write)

    @property
    def base(self) -> TracedArray | None:
        view = self._view
        if view is None or view.parent is None:
            return None
        while view.parent is not None:
            view = view.parent
        return self.with_view(view, view.storage.is_c_ordered)

    @property
    def size(self) -> int:
        return int(math.prod(self.shape))

    def __getitem__(self, key: Any) -> Any:
        key = read_key(key)
        if key.gives_view(self._value.shape) and not self.is_scalar:
            view = self.get_view().derive(key.select, key)
            return TracedArray(view.spec, self.is_ordered, view)
        value = key.select(self._value) if self._view is None else self._view.get(key)
        keeps_order = self.is_ordered and len(key.items) == 1 and is_ordered(key.items[0])
        if self.is_scalar and any(item is ... for item in key.items):
            return self.array_of(value, True)
        if isinstance(value, Tracer):
            return TracedArray(value, keeps_order)
        if value.ndim:
            return self.adopt_plain(np.array(value), keeps_order)
        return value[()] if self.ndim else self.adopt_scalar(value[()])

    def __setitem__(self, key: Any, value: Any) -> None:
        key = read_key(key)
        if key.is_mask and self.is_scalar and array_api.is_in_use():
            self.get_view()  # The standard has no scalars, so a library assigns to this as to an array without axes.
        view = self.get_writable_view()
        # `a[key] += b` has already written through the view that it now assigns.
        other = value._view if type(value) is TracedArray else None
        if other is None or other.parent is not view or other.key is not key:
            writing.assign(view, key, read_all(value))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, (np.add, np.subtract, np.multiply, np.divide))
    __ifloordiv__, __imod__, __iand__ = map(_in_place, (np.floor_divide, np.remainder, np.bitwise_and))
    __ior__, __ixor__, __imatmul__ = map(_in_place, (np.bitwise_or, np.bitwise_xor, np.matmul))
    __ilshift__, __irshift__ = map(_in_place, (np.left_shift, np.right_shift))

    def __ipow__(self: Any, exponent: Any) -> Any:
        if self.is_scalar:
            return NotImplemented
        is_square = type(exponent) is int and exponent == 2
        return np.square(self, out=self) if is_square else np.power(self, exponent, out=self)

    real = property(np.real, lambda self, value: np.real(self).__setitem__(..., value))
    imag = property(np.imag, lambda self, value: self._set_imag(value))

    def _set_imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        np.imag(self)[...] = value

    @property
    def flat(self) -> _Flat:
        return _Flat(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

    def fill(self, value: Any) -> None:
        self[...] = value

    def put(self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
        np.put(self, indices, values, mode)

    def sort(self, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        self[...] = np.sort(self, axis, *args, **kwargs)

    def partition(self, kth: Any, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        self[...] = np.partition(self, kth, axis, *args, **kwargs)

    def view(self, dtype: Any = None, type: Any = None) -> Any:
        if type in (None, ndarray) and (dtype is None or dtype is ndarray or self.dtype == dtype):
            return self[...]
        return np.asarray(self).view(*(each for each in (dtype, type) if each is not None))

    def copy(self, order: str = "C") -> TracedArray:
        if self.is_scalar:
            return self
        value = self.read()
        is_ordered = order == "C" or (order != "F" and self.is_ordered)
        return self.array_of(np.array(value) if type(value) in PLAIN else value, is_ordered)

    def __copy__(self, memo: object = None) -> TracedArray:
        return self.copy("K")

    __deepcopy__ = __copy__

    def flatten(self, order: Any = "C") -> Any:
        return self.array_of(
            value.flatten(order) if type(value := self.read()) in PLAIN else np.ravel(value, order), True
        )

    def astype(
        self, dtype: Any, order: Any = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
    ) -> Any:
        if not np.can_cast(self.dtype, dtype, casting):
            raise OpTypeError(f"cannot cast {self.dtype} to {np.dtype(dtype)} by the rule {casting!r}")
        if not copy and self.dtype == dtype and order == "K":
            return self
        value = self.read().astype(dtype)
        if self.is_scalar or not (isinstance(value, Tracer) or new_arrays.is_new_array(value, ())):
            return self.adopt_scalar(wrap(value))
        return self.array_of(value, order == "C" or (order != "F" and self.is_ordered))

    def conjugate(self) -> Any:
        return np.conjugate(self) if self.dtype.kind == "c" else self

    conj = conjugate

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        value = self.read()
        if isinstance(value, Tracer) and sparse_operands.is_probed_by_sparse_operator():
            return np.empty((), object)
        if type(value) is not ndarray:
            return np.asarray(value, dtype, copy=copy)
        if copy or (dtype is not None and dtype != value.dtype):
            return np.array(value, dtype)
        storage = self.get_view().storage
        if not storage.is_plain:
            raise TracerError("part of an array that holds traced values cannot become a plain array; use it as it is")
        return storage.export(value)

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        namespace = self.read().__array_namespace__(api_version=api_version)
        # Plain contents go with traced ones, in a program that has `opwright.numpy`.
        return sys.modules.get("opwright.numpy", namespace)

    def __getattr__(self, name: str) -> Any:
        """Until something traced enters, it has the attributes that expose memory, such as `data` and `ctypes`."""
        if not name.startswith("_") and hasattr(ndarray, name) and type(self.read()) is ndarray:
            return getattr(np.asarray(self), name)
        raise AttributeError(f"a traced array has no attribute {name!r}")

    def __bool__(self) -> bool:
        return bool(self.read())

    def __format__(self, spec: str) -> str:
        return format(self.read(), spec)

    def __str__(self) -> str:
        return str(self.read())

    def __repr__(self) -> str:
        return repr(self.read())

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.array(self),)  # This is refused while the value is traced.


class _Flags:
    """`array.flags`: what is known of the memory that NumPy's array would have."""

    def __init__(self, array: TracedArray) -> None:
        self._array = array

    @property
    def writeable(self) -> bool:
        return not self._array.is_scalar and self._array.get_view().is_writable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array.setflags(write=value)

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._array._find_layout("flags").flags, name)

    def __getitem__(self, key: str) -> Any:
        return getattr(self, {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}.get(key, key.lower()))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, "writeable" if key == "W" else key.lower(), value)


class _Flat:
    """`array.flat`: the elements in C order, whatever the array's strides."""

    def __init__(self, array: TracedArray) -> None:
        self._array = array

    def __len__(self) -> int:
        return int(self._array.size)

    def __getitem__(self, key: Any) -> Any:
        return self._array.flatten()[key].copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._array.flatten(), dtype)

    def __setitem__(self, key: Any, values: Any) -> None:
        writing.write_into(self._array, writing.assign_flat, key, values)

    def __iter__(self) -> Iterator[Any]:
        yield from self._array.flatten()

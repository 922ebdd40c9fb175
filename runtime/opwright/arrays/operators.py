"""What makes tracers and variables behave like NumPy arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import Any

import numpy as np

from opwright.arrays.numpy import indexing, protocols
from opwright.core.dtypes import Array, as_dtype
from opwright.core.errors import TracerError
from opwright_ops import raw


def _unary(ufunc: np.ufunc) -> Callable[[Any], Any]:
    return lambda self: self._apply_ufunc(ufunc, self)


def _binary(ufunc: np.ufunc) -> tuple[Callable[[Any, Any], Any], ...]:
    """An operator and its reflection."""

    def operate(self: Any, other: Any) -> Any:
        # An object that sets `__array_ufunc__` to `None` asks to handle the operator itself, as NEP 13 lays down.
        return NotImplemented if getattr(other, "__array_ufunc__", 0) is None else self._apply_ufunc(ufunc, self, other)

    return operate, lambda self, other: self._apply_ufunc(ufunc, other, self)


def _comparison(ufunc: np.ufunc) -> Any:
    operate = _binary(ufunc)[0]

    def compare(self: Any, other: Any) -> Any:
        is_comparable = other is not None and not isinstance(other, (str, slice, type, EllipsisType))
        return operate(self, other) if is_comparable else NotImplemented

    return compare


def _method(function: Any) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: self._apply_function(function, (self, *args), kwargs)


def _plain_method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(np.asarray(self), name)(*args, **kwargs)


class ArrayOperators:
    """Operators and methods with NumPy's meaning, for a class that has `dtype` and `shape`."""

    __slots__ = ()
    __array_priority__ = 100
    __hash__ = object.__hash__

    @staticmethod
    def _apply_ufunc(ufunc: np.ufunc, *inputs: Any) -> Any:
        return protocols.apply_ufunc(ufunc, *inputs)

    @staticmethod
    def _apply_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return protocols.array_function(function, args, kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return protocols.array_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._apply_function(function, args, kwargs)

    __add__, __radd__ = _binary(np.add)
    __sub__, __rsub__ = _binary(np.subtract)
    __mul__, __rmul__ = _binary(np.multiply)
    __truediv__, __rtruediv__ = _binary(np.divide)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide)
    __mod__, __rmod__ = _binary(np.remainder)
    __divmod__, __rdivmod__ = _binary(np.divmod)
    _power, __rpow__ = _binary(np.power)
    __matmul__, __rmatmul__ = _binary(np.matmul)
    __and__, __rand__ = _binary(np.bitwise_and)
    __or__, __ror__ = _binary(np.bitwise_or)
    __xor__, __rxor__ = _binary(np.bitwise_xor)
    __lshift__, __rlshift__ = _binary(np.left_shift)
    __rshift__, __rrshift__ = _binary(np.right_shift)
    __neg__, __pos__, __abs__, __invert__ = map(_unary, (np.negative, np.positive, np.absolute, np.invert))
    __eq__, __ne__ = _comparison(np.equal), _comparison(np.not_equal)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (np.less, np.less_equal, np.greater, np.greater_equal))

    sum, prod, mean, var, std = map(_method, (np.sum, np.prod, np.mean, np.var, np.std))
    max, min, argmax, argmin, any, all = map(_method, (np.max, np.min, np.argmax, np.argmin, np.any, np.all))
    cumsum, cumprod, dot, clip, round = map(_method, (np.cumsum, np.cumprod, np.dot, np.clip, np.round))
    ravel, flatten, squeeze, swapaxes, copy = map(_method, (np.ravel, np.ravel, np.squeeze, np.swapaxes, np.copy))
    take, repeat, diagonal, argsort, nonzero = map(_method, (np.take, np.repeat, np.diagonal, np.argsort, np.nonzero))
    trace, choose, argpartition, searchsorted = map(_method, (np.trace, np.choose, np.argpartition, np.searchsorted))
    device = "cpu"
    conj = conjugate = _unary(np.conjugate)
    T, mT, real, imag = map(property, map(_method, (np.transpose, np.matrix_transpose, np.real, np.imag)))

    def __pow__(self: Any, exponent: Any) -> Any:
        if type(exponent) is int and exponent == 2 and self.dtype.kind in "fc":  # NumPy's arrays do this too.
            return self._apply_ufunc(np.square, self)
        return self._power(exponent)

    def astype(
        self: Any, dtype: Any, order: Any = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
    ) -> Any:
        if casting != "unsafe":
            np.empty(0, self.dtype).astype(dtype, casting=casting)  # NumPy checks the rule.
        is_test = self.dtype.kind == "c" and as_dtype(dtype).kind == "b"  # `Cast` looks at the real part alone.
        return raw.NotEqual(self, 0) if is_test else raw.Cast(self, dtype)

    def reshape(self, *shape: Any, order: str = "C", **options: Any) -> Any:
        return self._apply_function(np.reshape, (self, shape[0] if len(shape) == 1 else shape, order), options)

    def compress(self, condition: Any, *args: Any, **kwargs: Any) -> Any:
        return self._apply_function(np.compress, (condition, self, *args), kwargs)

    def to_device(self, device: Any, /, *, stream: Any = None) -> Any:
        np.empty(0).to_device(device, stream=stream)  # NumPy checks the arguments.
        return self

    def transpose(self, *axes: Any) -> Any:
        return self._apply_function(np.transpose, (self, axes[0] if len(axes) == 1 else axes or None), {})

    def __getitem__(self, key: Any) -> Any:
        return indexing.getitem(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        raise TracerError(
            "a graph's tensor, or a value in a formula, cannot be assigned into; build a new one with np.where, "
            "np.concatenate, np.stack or opwright_ops.tensor_scatter_update"
        )

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value))

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return self.round().astype(np.int64) if ndigits is None else self.round(ndigits)

    def __len__(self: Any) -> int:
        if not self.shape or self.shape[0] is None:
            raise TracerError(f"an array of shape {self.shape} has no known length")
        return int(self.shape[0])

    def __iter__(self: Any) -> Iterator[Any]:
        return iter(raw.Unpack(self, len(self)))

    # Each of these is refused where `__array__` is.
    def numpy(self) -> Array:
        """A copy of a value that was computed under a tape, once the tape has closed."""
        return np.array(self)

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __index__(self) -> int:
        return operator.index(np.asarray(self))

    def __complex__(self) -> complex:
        return complex(np.asarray(self))

    def __format__(self, spec: str) -> str:
        return format(np.asarray(self), spec) if spec else str(self)

    item, tolist, tobytes, tofile, dump, dumps = map(
        _plain_method, ("item", "tolist", "tobytes", "tofile", "dump", "dumps")
    )
    byteswap, getfield, setfield, __dlpack__ = map(_plain_method, ("byteswap", "getfield", "setfield", "__dlpack__"))

    def __dlpack_device__(self) -> Any:
        return np.empty(0).__dlpack_device__()

    @property
    def nbytes(self: Any) -> Any:
        return None if self.size is None else self.size * self.itemsize

    @property
    def itemsize(self: Any) -> Any:
        return self.dtype.itemsize

    @property
    def ndim(self: Any) -> Any:
        return None if self.shape is None else len(self.shape)

    @property
    def size(self: Any) -> Any:
        return None if self.shape is None or None in self.shape else math.prod(self.shape)

"""Adapters that give NumPy's functions what its dispatch protocols cannot reach.

NumPy hands a call over only if a traced value is itself one of certain arguments. An adapter also finds those that
are inside lists or in other arguments, and makes each new array one that traced values can be written into.
"""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from opwright.arrays import flat_calls, new_arrays, writing
from opwright.arrays.numpy import protocols
from opwright.arrays.numpy.table import find_functions
from opwright.arrays.state import holds_tracers, is_transforming, read_all
from opwright.arrays.traced_array import TracedArray
from opwright.core import trees
from opwright.core.tracers import Readable, Tracer

DISPATCHER = type(np.sum)
"""The type of the functions that take part in `__array_function__`."""

_SEQUENCES_OF_ARRAYS = frozenset({"arrays", "tup", "condlist", "choicelist", "choices", "keys", "multi_index"})
"""The parameters for which a list is several arrays, and not one."""

_NOT_ARRAYS = frozenset({"out", "shape", "funclist", "range", "bins"})

_TAKE_LISTS_APART = frozenset(find_functions("block", "apply_along_axis", "histogramdd"))
"""The functions that give lists a meaning of their own."""


def adapt_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that is `function` outside a transform, and `call_adapted` inside one."""

    @functools.wraps(function)
    def adapted(*args: Any, **kwargs: Any) -> Any:
        return call_adapted(function, args, kwargs) if is_transforming() else function(*args, **kwargs)

    return adapted


def call_adapted(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call one of NumPy's functions inside a transform, with traced values anywhere among its arguments."""
    if (result := flat_calls.call(function, args, kwargs)) is not NotImplemented:
        return result
    if isinstance(kwargs.get("like"), Tracer):  # It asks for the kind of array that is made here anyway.
        kwargs = {name: value for name, value in kwargs.items() if name != "like"}
    values = (*args, *kwargs.values())
    if not holds_tracers(values):
        return make_fillable(function(*args, **kwargs), values)
    if function not in _TAKE_LISTS_APART and any(isinstance(value, (list, tuple)) for value in values):
        names = iter(writing.parameter_names(function) or ("arrays",) * (function is np.concatenate))
        args = tuple([_convert_argument(next(names, ""), value) for value in args])
        kwargs = {name: _convert_argument(name, value) for name, value in kwargs.items()}
    if type(function) is DISPATCHER or protocols.implementation_of(function) or not holds_tracers(read_all(values)):
        return TracedArray._apply_function(function, args, kwargs)
    return function(*args, **kwargs)  # It may need nothing but arithmetic. If it converts a tracer, that raises.


def _convert_argument(name: str, value: Any) -> Any:
    if name in _SEQUENCES_OF_ARRAYS and isinstance(value, (list, tuple)):
        return list(map(convert_list, value))
    return value if name in _NOT_ARRAYS else convert_list(value)


def convert_list(value: Any) -> Any:
    """Return one array for nested lists that hold traced values. Any other value is returned as it is."""
    if isinstance(value, (list, tuple)) and holds_tracers(value):
        return new_arrays.call(np.array, (value,), {})
    return value


def make_fillable(result: Any, inputs: Iterable[Any] = ()) -> Any:
    """Wrap the new arrays in a result, so that traced values can be written into them. Views of `inputs` stay plain."""
    if isinstance(result, (tuple, list)):
        inputs = tuple(inputs)
        return trees.map_leaves(lambda leaf: make_fillable(leaf, inputs), result)
    if new_arrays.is_new_array(result, inputs) and is_transforming():
        return TracedArray.array_of(result, result.flags.c_contiguous)
    return result


class AdaptedUfunc:
    """A ufunc that also takes lists of traced values, and whose results can be filled inside a transform."""

    def __init__(self, ufunc: np.ufunc, full_name: str) -> None:
        self.__wrapped__, self.__doc__, self._full_name = ufunc, ufunc.__doc__, full_name
        for method in ("reduce", "accumulate", "reduceat", "outer", "at"):
            setattr(self, method, functools.partial(self._call_method, method))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        ufunc = self.__wrapped__
        if len(args) == 1 == ufunc.nin and type(args[0]) is TracedArray and not kwargs:
            return TracedArray._apply_ufunc(ufunc, args[0])
        return self._call_method("__call__", *args, **kwargs) if is_transforming() else ufunc(*args, **kwargs)

    def _call_method(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        # The second argument of `at` is an index, in which a tuple is not an array.
        converted = [arg if (method, place) == ("at", 1) else convert_list(arg) for place, arg in enumerate(args)]
        result = getattr(self.__wrapped__, method)(*converted, **kwargs)
        is_handed_over = any(isinstance(arg, (Tracer, Readable)) for arg in converted)
        return result if is_handed_over else make_fillable(result, (*args, *kwargs.values()))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ufunc  # Libraries test for a ufunc with `isinstance` before they use its methods.

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__wrapped__)

    def __eq__(self, other: object) -> bool:
        return other is self.__wrapped__ or (type(other) is AdaptedUfunc and other.__wrapped__ is self.__wrapped__)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._full_name,)

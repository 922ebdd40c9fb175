"""Functions that call user code, which may use traced values although no argument is traced."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.adapters import call_adapted, convert_list, make_fillable
from opwright.arrays.numpy import protocols
from opwright.arrays.state import holds_tracers, is_transforming, read_all, wrap
from opwright.core.errors import OpValueError


def trace_callbacks(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a function so that, inside a transform, it takes traced values back from the functions that it is given."""

    @functools.wraps(function)
    def adapted(*args: Any, **kwargs: Any) -> Any:
        if not is_transforming():
            return function(*args, **kwargs)
        if holds_tracers(read_all([*args, *kwargs.values()])):
            return call_adapted(function, args, kwargs)
        implementation: Any = protocols.implementation_of(function)
        result = implementation(*read_all(args), **read_all(kwargs))
        return make_fillable(np.array(result)) if isinstance(result, np.ndarray) else wrap(result)

    return adapted


@functools.wraps(np.fromiter)
def fromiter(iter: Any, dtype: Any, count: int = -1, **options: Any) -> Any:
    if not is_transforming():
        return np.fromiter(iter, dtype, count, **options)
    items = np.fromiter(iter, object, count).tolist()
    if holds_tracers(items):
        return call_adapted(np.array, (items, np.dtype(dtype).base), {})
    return make_fillable(np.fromiter(items, dtype, count, **options))


class vectorize(np.vectorize):
    __doc__ = np.vectorize.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Without `pyfunc`, the object is a decorator that is being given its function.
        if not is_transforming() or not callable(self.pyfunc):
            return super().__call__(*args, **kwargs)
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        arrays = {key: _as_array(value) for key, value in given.items() if key not in self.excluded}
        core_ranks = _count_core_axes(self.signature, len(arrays))
        batches = [array.shape[: array.ndim - rank] for array, rank in zip(arrays.values(), core_ranks, strict=True)]
        shape = np.broadcast_shapes(*batches)
        if not arrays or 0 in shape:
            return super().__call__(*args, **kwargs)
        for (key, array), batch in zip(arrays.items(), batches, strict=True):
            arrays[key] = np.broadcast_to(array, shape + array.shape[len(batch) :])
        results = []
        for index in np.ndindex(shape):
            items = given | {key: array[index] for key, array in arrays.items()}
            results.append(self.pyfunc(*[items.pop(place) for place in range(len(args))], **items))
        if not isinstance(results[0], tuple):
            return self._join_results(results, 0, shape)
        return tuple(self._join_results(list(each), at, shape) for at, each in enumerate(zip(*results, strict=True)))

    def _join_results(self, results: list[Any], output: int, shape: tuple[int, ...]) -> Any:
        """As in NumPy, the first result decides the dtype unless `otypes` does."""
        dtype = self.otypes[output] if self.otypes else _as_array(results[0]).dtype.char
        joined = call_adapted(np.array, (results, dtype), {})
        return joined.reshape(shape + joined.shape[1:])


def _as_array(value: Any) -> Any:
    return convert_list(value) if holds_tracers([value]) else np.asanyarray(value)


def _count_core_axes(signature: str | None, count: int) -> list[int]:
    """How many trailing axes of each argument one call gets, by a signature such as `(n),(m,n)->(m)`."""
    if signature is None:
        return [0] * count
    ranks = [len(re.findall(r"\w+", axes)) for axes in re.findall(r"\(.*?\)", signature.partition("->")[0])]
    if len(ranks) != count:
        raise OpValueError(f"the signature {signature!r} is for {len(ranks)} arguments, got {count}")
    return ranks

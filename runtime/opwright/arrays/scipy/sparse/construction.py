"""Building sparse matrices from traced values. SciPy builds each from their numbers, which shows where they go."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from opwright.arrays.new_arrays import is_any_traced
from opwright.arrays.scipy.sparse.matrix import (
    FORMATS,
    TracedSparse,
    as_dense,
    as_traced_sparse,
    is_matrix,
    take_numbered,
)
from opwright.arrays.scipy.table import find_original, replaces
from opwright.arrays.state import is_transforming, read, read_all
from opwright.core import trees


def holds_traced(arguments: Any) -> bool:
    leaves = trees.flatten(arguments)[0]
    return any(isinstance(leaf, TracedSparse) for leaf in leaves) or is_any_traced(map(read, leaves))


def _dispatch(original: Any, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    if not is_transforming():
        return original(*args, **kwargs)
    if holds_traced((args, kwargs)):
        return function(original, *args, **kwargs)
    result = original(*read_all(args), **read_all(kwargs))
    # The two formats that exist to be filled have to be ready for traced values.
    return as_traced_sparse(result) if getattr(result, "format", None) in ("lil", "dok") else result


def implements_sparse(*names: str) -> Callable[[Callable[..., Any]], None]:
    """Register a function for the calls that have a traced argument. It gets SciPy's function, and then theirs."""

    def make_replacement(original: Any, function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(original)(lambda *args, **kwargs: _dispatch(original, function, args, kwargs))

    def register(function: Callable[..., Any]) -> None:
        for name in names:
            replaces(f"sparse.{name}")(make_replacement(find_original(f"sparse.{name}"), function))

    return register


class _Numbering:
    """Gives arrays and matrices that hold the numbers of their values, and puts the values back into a result."""

    def __init__(self) -> None:
        self._values: list[Any] = []
        self._count = 0

    def number(self, value: Any) -> Any:
        if is_matrix(value):
            matrix = as_traced_sparse(value).copy()
            numbered, values = matrix.number_entries(self._count), matrix.data
        else:
            values = as_dense(value)
            numbered = np.arange(self._count + 1.0, self._count + values.size + 1).reshape(values.shape)
        self._values.append(np.ravel(values))
        self._count += values.size
        return numbered

    def number_block(self, block: Any) -> Any:
        """Like `number`, but the zeros of a plain dense array get no numbers, and so no entries."""
        if block is None or is_matrix(block):
            return None if block is None else self.number(block)
        return self.number(as_traced_sparse(np.atleast_2d(as_dense(block)))).toarray()

    def restore(self, numbered: Any, dtype: Any = None) -> Any:
        values = np.concatenate(self._values)
        return take_numbered(numbered, values if dtype is None else values.astype(dtype))


def _rearranging(number: Callable[[_Numbering, Any], Any]) -> Callable[..., Any]:
    """Implement a function that only places the values of its first argument, which `number` replaces by numbers."""

    def build(original: Any, *args: Any, **kwargs: Any) -> Any:
        call, numbering = inspect.signature(original).bind(*args, **kwargs), _Numbering()
        first, dtype = next(iter(call.arguments)), call.arguments.get("dtype")
        call.arguments[first] = number(numbering, call.arguments[first])
        if "dtype" in inspect.signature(original).parameters:
            call.arguments["dtype"] = np.float64
        return numbering.restore(original(*read_all(call.args), **read_all(call.kwargs)), dtype)

    return build


def _number_diagonals(numbering: _Numbering, diagonals: Any) -> Any:
    is_list = isinstance(diagonals, (list, tuple))
    return [numbering.number(each)[()] for each in diagonals] if is_list else numbering.number(diagonals)


implements_sparse("diags", "diags_array")(_rearranging(_number_diagonals))
implements_sparse("eye", "eye_array", "identity")(lambda original, *args, **kwargs: original(*args, **kwargs))
implements_sparse("spdiags")(_rearranging(_Numbering.number))
implements_sparse("tril", "triu")(_rearranging(_Numbering.number_block))
implements_sparse("hstack", "vstack", "block_diag")(
    _rearranging(lambda numbering, blocks: list(map(numbering.number_block, blocks)))
)
implements_sparse("bmat", "block_array")(
    _rearranging(lambda numbering, rows: [list(map(numbering.number_block, row)) for row in rows])
)


def _multiply_blocks(A: Any, B: Any) -> TracedSparse:
    a, b = (as_traced_sparse(each if is_matrix(each) else np.atleast_2d(as_dense(each))) for each in (A, B))
    shape = a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]
    rows, columns = (np.add.outer(i * size, j).ravel() for i, j, size in zip(a.coords, b.coords, b.shape, strict=True))
    is_spmatrix = all(as_traced_sparse(each).is_spmatrix for each in (A, B) if is_matrix(each))
    return TracedSparse(np.outer(a.data, b.data).ravel(), rows * shape[1] + columns, shape, "coo", is_spmatrix)


@implements_sparse("kron")
def kron(original: Any, A: Any, B: Any, format: str | None = None) -> Any:
    return _multiply_blocks(A, B).asformat(format)


@implements_sparse("kronsum")
def kronsum(original: Any, A: Any, B: Any, format: str | None = None) -> Any:
    a, b = (each if is_matrix(each) else as_dense(each) for each in (A, B))
    if any(each.ndim != 2 or each.shape[0] != each.shape[1] for each in (a, b)):
        raise ValueError(f"both matrices must be square, got shapes {a.shape} and {b.shape}")
    of_a, of_b = (sparse.identity(each.shape[0], np.result_type(a.dtype, b.dtype)) for each in (a, b))
    return (_multiply_blocks(of_b, a) + _multiply_blocks(b, of_a)).asformat(format)


@implements_sparse("issparse")
def issparse(original: Any, x: Any) -> bool:
    return isinstance(x, TracedSparse)


@implements_sparse("isspmatrix", *(f"isspmatrix_{format}" for format in FORMATS))
def isspmatrix(original: Any, x: Any) -> bool:
    return isinstance(x, TracedSparse) and bool(original(x.to_scipy(np.zeros(x.nnz))))


def _construct(original: Any, arg1: Any, shape: Any = None, dtype: Any = None, **options: Any) -> TracedSparse:
    format, is_spmatrix = original.__name__[:3], issubclass(original, sparse.spmatrix)
    if not isinstance(arg1, tuple):
        matrix = as_traced_sparse(arg1 if is_matrix(arg1) or not is_spmatrix else np.atleast_2d(as_dense(arg1)))
        if shape is not None and tuple(shape) != matrix.shape:
            raise ValueError(f"inconsistent shapes: {shape} and {matrix.shape}")
    elif not holds_traced(arg1):
        matrix = as_traced_sparse(original(read_all(arg1), shape, dtype, **options))
    else:
        numbering = _Numbering()
        numbers, pattern = numbering.number(arg1[0]), read_all(arg1[1:])
        # The compressed formats would add up the numbers of entries that are at the same place.
        is_by_coordinates = len(pattern) == 1 and format in ("bsr", "csc", "csr")
        numbered = (sparse.coo_array if is_by_coordinates else original)((numbers, *pattern), shape)
        matrix = numbering.restore(numbered)
    data = matrix.data.astype(matrix.dtype if dtype is None else dtype)
    return TracedSparse(data, matrix.positions, matrix.shape, format, is_spmatrix)


class _SparseClass(type):
    """The type of the stand-ins for SciPy's classes. Calling one gives SciPy's own object, unless values are traced."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        original = vars(cls).get("_original")
        if original is None:  # This is a user's subclass.
            return super().__call__(*args, **kwargs)
        return _dispatch(original, _construct, args, kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        original = vars(cls).get("_original")
        if original is not None and isinstance(instance, TracedSparse):
            return bool(original.__name__ == f"{instance.format}_{'matrix' if instance.is_spmatrix else 'array'}")
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return vars(cls).get("_original", cls) in subclass.__mro__


def _register_class(name: str) -> None:
    original = getattr(sparse, name)
    metaclass = type("SparseClass", (_SparseClass, type(original)), {})
    namespace = {"_original": original, "__doc__": original.__doc__, "__module__": "opwright.scipy.sparse"}
    replaces(f"sparse.{name}")(metaclass(name, (original,), namespace))


for _format in FORMATS:
    _register_class(f"{_format}_array")
    _register_class(f"{_format}_matrix")

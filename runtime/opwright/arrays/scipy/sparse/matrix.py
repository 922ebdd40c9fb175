"""A sparse matrix whose values are traced. Where its entries lie is plain data, which SciPy works out."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from opwright.arrays.new_arrays import is_any_traced
from opwright.arrays.numpy.promotion import as_known, as_type
from opwright.arrays.scipy.refusals import describe_calling_function
from opwright.arrays.scipy.sparse.entries import EntryTable
from opwright.arrays.scipy.sparse_operands import SPARSE_OPERATORS, is_probed_by_sparse_operator
from opwright.arrays.state import read, read_all, wrap
from opwright.core.errors import OpValueError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw

FORMATS = ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")

_SLOTS_PER_OP = 256
"""Roughly how many entries can be looked up one by one in the time that SciPy takes to index a matrix."""


def as_dense(value: Any) -> Any:
    return wrap(as_operand(read_all(value)))


def is_matrix(value: Any) -> bool:
    return isinstance(value, TracedSparse) or sparse.issparse(value)


def as_traced_sparse(value: Any) -> TracedSparse:
    """A traced dense array has an entry at every place, since a zero in it may still have a derivative."""
    if isinstance(value, TracedSparse):
        return value
    if not sparse.issparse(value) and is_any_traced([read(value := as_dense(value))]):
        return TracedSparse(value.flatten(), np.arange(value.size), value.shape, "coo", False)
    matrix: Any = value if sparse.issparse(value) else sparse.coo_array(np.asarray(value))
    entries = matrix.tocoo()
    positions = np.ravel_multi_index(entries.coords, entries.shape)
    return TracedSparse(entries.data, positions, matrix.shape, matrix.format, sparse.isspmatrix(matrix))


def take_numbered(numbered: Any, values: Any) -> Any:
    """Put `values` in place of their numbers, which count from 1, in a sparse or a dense array that SciPy made."""
    values = np.concatenate([np.zeros(1, values.dtype), values])
    if not is_matrix(numbered):
        return values[np.asarray(numbered, np.int64)[()]]
    entries = as_traced_sparse(numbered.tocoo())  # Any other format would add up the numbers at the same place.
    data = values[entries.data.astype(np.int64)]
    return TracedSparse(data, entries.positions, entries.shape, numbered.format, entries.is_spmatrix)


def _add_segments(values: Any, segments: Any, count: int) -> Any:
    return wrap(raw.UnsortedSegmentSum(read(values), segments.astype(np.int64, copy=False), count))


class TracedSparse:
    """Stands for a SciPy sparse array, or if `is_spmatrix` a sparse matrix, whose `*` is the matrix product.

    An entry stays when its value becomes zero. In every format but `coo`, entries are distinct and in SciPy's order.
    """

    __array_ufunc__ = None

    def __init__(self, data: Any, positions: Any, shape: tuple[int, ...], format: str, is_spmatrix: bool) -> None:
        self.shape, self.format, self.is_spmatrix, self.ndim = tuple(shape), format, is_spmatrix, len(shape)
        self._data, self._positions, self.dtype = data, positions, data.dtype
        self._table: EntryTable | None = None
        if format != "coo":
            self.sum_duplicates()

    def sum_duplicates(self) -> None:
        order: Any = "F" if self.format == "csc" else "C"
        keys = np.ravel_multi_index(self.coords, self.shape, order=order)
        if np.any(keys[1:] <= keys[:-1]):
            _, firsts, segments = np.unique(keys, return_index=True, return_inverse=True)
            self._data, self._positions = _add_segments(self._data, segments, len(firsts)), self._positions[firsts]

    def _apply_assignments(self) -> None:
        if self._table is not None:
            (self._positions, self._data), self._table = self._table.list_all(), None
            self.sum_duplicates()

    @property
    def data(self) -> Any:
        self._apply_assignments()
        return self._data

    @data.setter
    def data(self, values: Any) -> None:
        if np.shape(values) != (self.nnz,):
            raise OpValueError(f"data must hold the {self.nnz} entries, got shape {np.shape(values)}")
        self._data, self.dtype = as_dense(values), as_dense(values).dtype

    @property
    def positions(self) -> Any:
        """The place of each entry, as its number in C order."""
        self._apply_assignments()
        return self._positions

    @property
    def coords(self) -> tuple[Any, ...]:
        return np.unravel_index(self.positions, self.shape) if self.nnz else (self.positions,) * self.ndim

    row = property(lambda self: self.coords[0])
    col = property(lambda self: self.coords[-1])
    nnz = size = property(lambda self: len(self.positions))
    indices = property(lambda self: self.number_entries().indices)
    indptr = property(lambda self: self.number_entries().indptr)
    T = property(lambda self: self.transpose())
    real = property(lambda self: self.with_data(np.real(self.data)))
    imag = property(lambda self: self.with_data(np.imag(self.data)))

    def with_data(self, data: Any) -> TracedSparse:
        return TracedSparse(data, self.positions, self.shape, self.format, self.is_spmatrix)

    def _make_result(self, data: Any, positions: Any, shape: tuple[int, ...]) -> TracedSparse:
        return TracedSparse(data, positions, shape, "csc" if self.format == "csc" else "csr", self.is_spmatrix)

    def to_scipy(self, data: Any) -> Any:
        """SciPy's own matrix with these plain values for the entries."""
        kind: Any = sparse.coo_matrix if self.is_spmatrix else sparse.coo_array
        return kind((np.asarray(data), self.coords), shape=self.shape).asformat(self.format)

    def number_entries(self, start: int = 0) -> Any:
        """SciPy's own matrix, whose values count the entries from `start + 1`, for `take_numbered`."""
        self.sum_duplicates()
        return self.to_scipy(np.arange(start + 1.0, start + self.nnz + 1))

    def rearrange(self, function: Callable[[Any], Any]) -> Any:
        """Apply a function of SciPy's that only moves, copies or drops entries."""
        distinct = self.with_data(self.data)
        return take_numbered(function(distinct.number_entries()), distinct.data)

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """Once no value is traced, this gives SciPy's own matrix, which all of SciPy takes."""
        if format not in (None, *FORMATS):
            raise OpValueError(f"format {format!r} is unknown")
        converted = TracedSparse(self.data.copy(), self.positions, self.shape, format or self.format, self.is_spmatrix)
        if format in ("lil", "dok") or is_any_traced([read(converted.data)]):
            return self if format in (None, self.format) and not copy else converted
        return converted.to_scipy(np.array(converted.data))

    tobsr, tocoo = functools.partialmethod(asformat, "bsr"), functools.partialmethod(asformat, "coo")
    tocsc, tocsr = functools.partialmethod(asformat, "csc"), functools.partialmethod(asformat, "csr")
    todia, todok = functools.partialmethod(asformat, "dia"), functools.partialmethod(asformat, "dok")
    tolil = functools.partialmethod(asformat, "lil")

    def toarray(self) -> Any:
        return _add_segments(self.data, self.positions, math.prod(self.shape)).reshape(self.shape)

    def todense(self) -> Any:
        if self.is_spmatrix:
            raise TracerError("todense would give an np.matrix, which cannot be traced; call .toarray()")
        return self.toarray()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if is_probed_by_sparse_operator():
            return np.empty((), object)
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise TracerError(
            describe_calling_function()
            or "a traced sparse matrix cannot become a plain array; call .toarray(), or use a function that is in "
            "opwright.traceable_numpy_functions()"
        )

    def __getattr__(self, name: str) -> Any:
        if name == "matvec" and describe_calling_function():  # SciPy's iterative solvers ask for this first.
            self._refuse()
        raise AttributeError(f"a traced sparse matrix has no attribute {name!r}; use .toarray() or .data")

    def __repr__(self) -> str:
        return f"<traced {self.format} matrix of dtype {self.dtype}, with {self.nnz} entries and shape {self.shape}>"

    def copy(self) -> TracedSparse:
        return self.with_data(self.data.copy())

    def astype(self, dtype: Any, copy: bool = True) -> TracedSparse:
        return self.with_data(self.data.astype(dtype))

    def conjugate(self) -> TracedSparse:
        return self.with_data(np.conjugate(self.data))

    conj = conjugate

    def transpose(self, *, copy: bool = False) -> TracedSparse:
        positions = np.ravel_multi_index(self.coords[::-1], self.shape[::-1])
        format = {"csr": "csc", "csc": "csr"}.get(self.format, self.format) if self.ndim == 2 else self.format
        data = self.data.copy() if copy else self.data
        return TracedSparse(data, positions, self.shape[::-1], format, self.is_spmatrix)

    def getrow(self, i: int) -> Any:
        return self.rearrange(lambda matrix: matrix.getrow(i))

    def getcol(self, j: int) -> Any:
        return self.rearrange(lambda matrix: matrix.getcol(j))

    def nonzero(self) -> Any:
        return self.to_scipy(as_known(self.data, "nonzero")).nonzero()

    def reshape(self, *shape: Any, order: str = "C") -> Any:
        return self.rearrange(lambda matrix: matrix.reshape(*shape, order=order))

    def diagonal(self, k: int = 0) -> Any:
        return self.rearrange(lambda matrix: matrix.diagonal(k))

    def trace(self, offset: int = 0) -> Any:
        return np.sum(self.diagonal(offset))

    def sum(self, axis: int | None = None, dtype: Any = None, out: None = None) -> Any:
        data = self.data if dtype is None else self.data.astype(dtype)
        if axis is None or (kept := 1 - np.lib.array_utils.normalize_axis_index(axis, self.ndim)) == self.ndim:
            return np.sum(data)
        sums = _add_segments(data, self.coords[kept], self.shape[kept])
        return np.expand_dims(sums, axis) if self.is_spmatrix else sums

    def mean(self, axis: int | None = None, dtype: Any = None, out: None = None) -> Any:
        return self.sum(axis, dtype) / (math.prod(self.shape) if axis is None else self.shape[axis])

    def _map_distinct(self, function: Callable[[Any], Any]) -> TracedSparse:
        self.sum_duplicates()
        return self.with_data(function(self.data))

    def power(self, n: Any) -> TracedSparse:
        if not is_any_traced([n]) and n == 0:
            raise NotImplementedError("a power of zero would make a sparse matrix dense")
        return self._map_distinct(lambda data: data**n)

    def sqrt(self) -> TracedSparse:
        return self._map_distinct(np.sqrt)

    def __abs__(self) -> TracedSparse:
        return self._map_distinct(abs)

    def __neg__(self) -> TracedSparse:
        return self.with_data(-self.data)

    def __pow__(self, n: Any) -> Any:
        if not self.is_spmatrix:
            return self.power(n)
        if self.shape[0] != self.shape[1] or operator.index(n) < 0:
            raise OpValueError(f"a matrix power needs a square matrix and a natural number, got {self.shape} and {n}")
        return functools.reduce(operator.matmul, [self] * n, sparse.identity(self.shape[0], self.dtype))

    def __add__(self, other: Any) -> Any:
        if not is_matrix(other):
            if np.ndim(dense := as_dense(other)):
                return self.toarray() + np.broadcast_to(dense, self.shape)
            if is_any_traced([read(dense)]) or dense != 0:
                raise NotImplementedError("adding a nonzero scalar to a sparse array is not supported")
            return self.copy()
        other = as_traced_sparse(other)
        if other.shape != self.shape:
            raise OpValueError(f"inconsistent shapes {self.shape} and {other.shape}")
        data, positions = np.concatenate([self.data, other.data]), np.concatenate([self.positions, other.positions])
        return self._make_result(data, positions, self.shape)

    def __radd__(self, other: Any) -> Any:
        return as_traced_sparse(other) + self if is_matrix(other) else self + other

    def __sub__(self, other: Any) -> Any:
        return self + -(other if is_matrix(other) else as_dense(other))

    def __rsub__(self, other: Any) -> Any:
        return (-self).__radd__(other)

    def _combine(self, ufunc: Callable[[Any, Any], Any], other: Any) -> TracedSparse:
        """Combine each entry with the element of a dense array that is at its place."""
        dense = as_dense(other)
        if not dense.ndim:
            return self.with_data(ufunc(self.data, other))
        if np.broadcast_shapes(dense.shape, self.shape) != self.shape:
            raise TracerError(f"a traced sparse matrix of shape {self.shape} cannot be broadcast to {dense.shape}")
        coordinates = zip(self.coords[self.ndim - dense.ndim :], dense.shape, strict=True)
        return self.with_data(ufunc(self.data, dense[tuple(each % size for each, size in coordinates)]))

    def multiply(self, other: Any) -> TracedSparse:
        if not is_matrix(other):
            return self._combine(operator.mul, other)
        if other.shape != self.shape:
            return self._combine(operator.mul, other.toarray())
        first, second = self.with_data(self.data), as_traced_sparse(other).copy()
        first.sum_duplicates()
        second.sum_duplicates()
        positions, ours, theirs = np.intersect1d(first.positions, second.positions, True, return_indices=True)
        return self._make_result(first.data[ours] * second.data[theirs], positions, self.shape)

    def __truediv__(self, other: Any) -> Any:
        return self.toarray() / other.toarray() if is_matrix(other) else self._combine(operator.truediv, other)

    def __mul__(self, other: Any) -> Any:
        return self.dot(other) if self.is_spmatrix else self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        if is_matrix(other):
            return as_traced_sparse(other) * self
        return self.__rmatmul__(other) if self.is_spmatrix and as_dense(other).ndim else self.multiply(other)

    def dot(self, other: Any) -> Any:
        return self @ other if is_matrix(other) or as_dense(other).ndim else self.multiply(other)

    def __matmul__(self, other: Any) -> Any:
        other = as_traced_sparse(other) if is_matrix(other) else as_dense(other)
        if other.ndim not in (1, 2) or other.shape[0] != self.shape[-1]:
            raise OpValueError(f"matmul: dimension mismatch between the shapes {self.shape} and {other.shape}")
        if self.ndim == 1:
            return self.toarray() @ other
        if isinstance(other, TracedSparse):
            return self._multiply_sparse(other) if other.ndim == 2 else self @ other.toarray()
        rows, columns = self.coords
        return _add_segments(
            (self.data if other.ndim == 1 else self.data[:, None]) * other[columns], rows, self.shape[0]
        )

    def __rmatmul__(self, other: Any) -> Any:
        return as_traced_sparse(other) @ self if is_matrix(other) else (self.T @ as_dense(other).T).T

    def _multiply_sparse(self, other: TracedSparse) -> TracedSparse:
        """Each entry meets every entry in the row of `other` that its column names, which SciPy looks up."""
        other = TracedSparse(other.data, other.positions, other.shape, "csr", False)
        (rows, columns), shape = self.coords, (self.shape[0], other.shape[1])
        pairs = other.number_entries()[columns].tocoo()
        products = self.data[pairs.row] * other.data[pairs.data.astype(np.int64) - 1]
        return self._make_result(products, rows[pairs.row] * shape[1] + pairs.col, shape)

    def _locate(self, key: Any) -> Any:
        """The positions that a key picks, found without making an array as large as the matrix."""
        key = read_all(key)
        grids = [np.broadcast_to(grid, self.shape)[key] for grid in self._axis_grids]
        return np.asarray(np.ravel_multi_index(grids, self.shape))

    @functools.cached_property
    def _axis_grids(self) -> tuple[Any, ...]:
        return np.indices(self.shape, sparse=True)

    def __getitem__(self, key: Any) -> Any:
        if self._table is None or (positions := self._locate(key)).size > _SLOTS_PER_OP:
            format = "csc" if self.format == "csc" else "csr"
            return self.rearrange(lambda matrix: matrix.asformat(format)[read_all(key)])
        if not positions.ndim:
            return self._table.read(positions)
        if (
            positions.ndim == 1
            and not any(isinstance(item, slice) for item in np.index_exp[key])
            and type(key) is tuple
        ):
            return self._table.read(positions[None] if self.is_spmatrix else positions)
        shape = positions.shape
        if self.is_spmatrix and positions.ndim == 1:
            shape = (1, *shape) if np.isscalar(np.index_exp[key][0]) else (*shape, 1)
        stored = np.flatnonzero(self._table.find(positions))
        return TracedSparse(self._table.read(positions.ravel()[stored]), stored, shape, self.format, self.is_spmatrix)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._table is None:
            self.sum_duplicates()
            self._table = EntryTable(self._positions, self._data)
        positions = self._locate(key)
        values = wrap(as_type(read_all(value.toarray() if is_matrix(value) else value), self.dtype))
        is_reshaped = values.size == positions.size and np.squeeze(positions).shape == np.squeeze(values).shape
        values = values.reshape(positions.shape) if is_reshaped else np.broadcast_to(values, positions.shape)
        if not is_any_traced([read(values)]):  # As in SciPy, a plain zero makes no new entry.
            is_kept = (np.asarray(values) != 0) | (self._table.find(positions) != 0)
            positions, values = positions[is_kept], np.asarray(values)[is_kept]
        self._table.write(positions, values)

    def setdiag(self, values: Any, k: int = 0) -> None:
        values = as_dense(values)
        count = max(min(self.shape[0] + min(k, 0), self.shape[1] - max(k, 0)), 0)
        steps = np.arange(min(count, len(values)) if values.ndim else count)
        self[steps - min(k, 0), steps + max(k, 0)] = values[:count] if values.ndim else values

    def eliminate_zeros(self) -> None:
        """A traced zero may have a derivative, so it stays."""

    def sort_indices(self) -> None:
        """They are always sorted."""


def _operate(name: str, left: Any, right: Any) -> Any:
    if is_matrix(left):
        return getattr(as_traced_sparse(left), f"__{name}__")(right)
    if not hasattr(TracedSparse, f"__r{name}__"):
        raise TypeError("an array cannot be divided by a sparse matrix")
    return getattr(as_traced_sparse(right), f"__r{name}__")(left)


_OPERATOR_NAMES = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "truediv", np.matmul: "matmul"}
SPARSE_OPERATORS.update({ufunc: functools.partial(_operate, name) for ufunc, name in _OPERATOR_NAMES.items()})

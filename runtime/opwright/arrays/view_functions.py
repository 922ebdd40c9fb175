"""The NumPy functions whose results share memory with their arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays import new_arrays
from opwright.arrays.numpy import protocols
from opwright.arrays.numpy.table import implements
from opwright.arrays.state import ArrayState, read, read_all, wrap
from opwright.core import shapes, trees

VIEW_FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""Each is called with NumPy's function, then its arguments. It returns `NotImplemented` where NumPy would copy."""

_VIEW_OR_COPY = (
    "this array may share memory with one that has been written to since, depending on a memory order that is not "
    "known here; call .copy() before reshaping, for a view of that copy, or afterwards, for an array of its own"
)

_handles = functools.partial(implements, table=VIEW_FUNCTIONS)


def _is_array(value: Any) -> bool:
    return isinstance(value, ArrayState) and not value.is_scalar


def _bind(function: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    """`function` of its first argument alone."""
    args, kwargs = read_all((args, kwargs)) if args or kwargs else (args, kwargs)
    return lambda value: function(value, *args, **kwargs)


def _rearrange(keeps_order: bool, is_writable: bool, function: Any, a: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_array(a):
        return NotImplemented
    view = a.get_view().derive(_bind(function, args, kwargs), is_writable=is_writable)
    return a.with_view(view, keeps_order and a.is_ordered)


_view_in_order = functools.partial(_rearrange, True, True)
_view_in_any_order = functools.partial(_rearrange, False, True)
_read_only_view = functools.partial(_rearrange, False, False)

_handles("expand_dims", "squeeze", "flip", "fliplr", "flipud")(_view_in_order)
_handles("transpose", "matrix_transpose", "linalg.matrix_transpose")(_view_in_any_order)
_handles("swapaxes", "moveaxis", "rollaxis", "rot90")(_view_in_any_order)
_handles("diagonal", "linalg.diagonal", "lib.stride_tricks.sliding_window_view")(_read_only_view)
_handles("broadcast_to")(functools.partial(_rearrange, True, False))


@_handles("diag")
def _diag(function: Any, v: Any, k: int = 0) -> Any:
    return _read_only_view(function, v, k) if np.ndim(v) == 2 else NotImplemented


@_handles("reshape", "ravel")
def _reshape(function: Any, a: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_array(a):
        return NotImplemented
    view, select = a.get_view(), _bind(function, args, kwargs)
    after_shape = args[1:] if function is np.reshape else args
    in_c_order = kwargs.get("order", after_shape[0] if after_shape else "C") == "C"
    if in_c_order and view.parent is None and view.storage.is_c_ordered and not kwargs.get("copy"):
        return a.with_view(view.derive(select), True)
    value, layout = select(a.read()), view.layout()
    if layout is not None and shapes.is_known(value.shape):
        is_view = np.may_share_memory(select(layout), layout) and not (view.part and function is np.ravel)
    elif function is np.reshape and _is_view_in_any_layout(a.shape, value.shape) and not kwargs.get("copy"):
        is_view = True
    else:
        is_view = None
    if is_view:
        return a.with_view(view.derive(select, value=value), in_c_order and a.is_ordered)
    is_ordered = in_c_order and (a.is_ordered or is_view is False)
    copy = a.array_of(np.array(value) if isinstance(value, np.ndarray) else value, is_ordered)
    if is_view is None:
        view.storage.may_alias(copy.get_view().storage, _VIEW_OR_COPY)
    return copy


def _is_view_in_any_layout(old: Any, new: Any) -> bool:
    """Whether a reshape only splits a vector, or adds and drops axes of size one."""
    if old is None or new is None:
        return False
    before, after = ([size for size in shape if size != 1] for shape in (old, new))
    return len(before) <= 1 or (before == after and None not in old)


@_handles("real", "imag")
def _complex_part(function: Any, val: Any) -> Any:
    if not _is_array(val):
        return NotImplemented
    if val.dtype.kind == "c":
        return val.with_view(val.get_view().derive(function, part=function.__name__), val.is_ordered)
    return val if function is np.real else NotImplemented


@_handles("atleast_1d", "atleast_2d", "atleast_3d")
def _at_least(function: Any, *arys: Any) -> Any:
    return _view_in_order(function, arys[0]) if len(arys) == 1 else tuple(map(function, arys))


@_handles("broadcast_arrays")
def _broadcast_arrays(function: Any, *args: Any, subok: bool = False) -> Any:
    if not all(shapes.is_known(np.shape(array)) for array in args):
        return _possible_views(function, args, {})
    shape = np.broadcast_shapes(*map(np.shape, args))
    return tuple(a if _is_array(a) and a.shape == shape else np.broadcast_to(a, shape) for a in args)


@_handles("meshgrid")
def _meshgrid(function: Any, *xi: Any, copy: bool = True, **kwargs: Any) -> Any:
    return NotImplemented if copy else _possible_views(function, xi, kwargs)


def _possible_views(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Compute as copies what NumPy might return as views. After a write to one side, reading the other raises."""
    results = new_arrays.call(function, args, kwargs)
    sources = [array.get_view().storage for array in args if _is_array(array)]
    for source, result in ((s, r) for s in sources for r in trees.flatten(results)[0] if _is_array(r)):
        source.may_alias(result.get_view().storage, _VIEW_OR_COPY)
    return results


@_handles("split", "array_split", "hsplit", "vsplit", "dsplit")
def _split(function: Any, ary: Any, indices_or_sections: Any, *args: Any, **kwargs: Any) -> Any:
    if not _is_array(ary):
        return NotImplemented
    if not shapes.is_known(ary.shape) or new_arrays.is_any_traced(trees.flatten(indices_or_sections)[0]):
        return _possible_views(function, (ary, indices_or_sections, *args), kwargs)
    implementation: Any = protocols.implementation_of(function)
    return implementation(ary, indices_or_sections, *args, **kwargs)  # It only slices, which gives views.


@_handles("unstack")
def _unstack(function: Any, x: Any, /, *, axis: int = 0) -> Any:
    if not _is_array(x) or not x.shape or None in x.shape:
        return NotImplemented
    before = [slice(None)] * normalize_axis_index(axis, x.ndim)
    return tuple(x[(*before, index)] for index in range(x.shape[axis]))


@_handles("einsum")
def _einsum(function: Any, *operands: Any, **kwargs: Any) -> Any:
    """An `einsum` of one array is a view if it sums over no axis."""
    place = int(isinstance(operands[0], str))
    if len(operands) > 3 - place or kwargs or not _is_array(array := operands[place]) or array.shape is None:
        return NotImplemented

    def select(value: Any) -> Any:
        return function(*operands[:place], value, *operands[place + 1 :])

    probe = np.empty((1,) * array.ndim)
    return _view_in_any_order(select, array) if np.may_share_memory(select(probe), probe) else NotImplemented


@_handles("array", "asarray", "asanyarray", "astype")
def _convert(function: Any, a: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    copies = kwargs.get("copy", function in (np.array, np.astype))
    is_same = _is_array(a) and not copies and (dtype is None or np.dtype(dtype) == a.dtype)
    order = kwargs.get("order", (*args, None)[0])
    if not is_same or (order == "C" and not a.is_c_contiguous) or (order == "F" and a.ndim > 1):
        return NotImplemented
    missing = kwargs.get("ndmin", 0) - (a.ndim or 0)
    return a[(None,) * missing] if missing > 0 else a


@_handles("ascontiguousarray", "asfortranarray")
def _make_contiguous(function: Any, a: Any, dtype: Any = None) -> Any:
    if not _is_array(a) or (dtype is not None and np.dtype(dtype) != a.dtype):
        return NotImplemented
    is_c = function is np.ascontiguousarray
    if (layout := a.get_view().layout()) is None:
        return _possible_views(function, (a,), {})
    if layout.flags.c_contiguous if is_c else layout.flags.f_contiguous:
        return a if a.ndim else a[None]
    return a.copy() if is_c else a.T.copy().T


@_handles("real_if_close")
def _real_if_close(function: Any, a: Any, tol: float = 100) -> Any:
    if not _is_array(a):
        return NotImplemented
    return np.real(a) if a.dtype.kind != "c" or function(a.read(), tol).dtype.kind != "c" else a


@_handles("diff")
def _diff(function: Any, a: Any, n: int = 1, *args: Any, **kwargs: Any) -> Any:
    return a if _is_array(a) and n == 0 else NotImplemented


@_handles("linalg.matrix_power")
def _matrix_power(function: Any, a: Any, n: int) -> Any:
    is_square = _is_array(a) and a.shape is not None and a.ndim >= 2 and a.shape[-1] == a.shape[-2]
    return a if is_square and type(n) is int and n == 1 else NotImplemented


@_handles("apply_along_axis")
def _apply_along_axis(function: Any, func1d: Any, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    """NumPy gives `func1d` views of `arr`. These are copies, so `arr` cannot be read once one has been written to."""

    def on_row(row: Any) -> Any:
        row = wrap(row)
        if _is_array(arr) and _is_array(row):
            refusal = "the function given to np.apply_along_axis wrote to its argument; make it write to a .copy()"
            arr.get_view().storage.may_alias(row.get_view().storage, refusal)
        return read(func1d(row, *args, **kwargs))

    return new_arrays.call(function, (on_row, axis, arr), {})

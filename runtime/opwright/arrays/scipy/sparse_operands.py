"""Operators between a traced array and one of SciPy's own sparse matrices, such as `matrix @ x`."""

from __future__ import annotations

import itertools
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.scipy.table import load_subpackage
from opwright.core.errors import TracerError

SPARSE_OPERATORS: dict[np.ufunc, Callable[[Any, Any], Any]] = {}
"""By ufunc, the operator for two operands of which one is sparse."""

_DEFERRING_OPERATORS = frozenset({"__matmul__", "__mul__", "__truediv__"})
_PROBE_FUNCTIONS = ("is_probed_by_sparse_operator", "__array__")


def is_sparse(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.sparse.") and hasattr(value, "tocoo")


def apply_sparse_operator(ufunc: np.ufunc, *inputs: Any) -> Any:
    load_subpackage("sparse")
    if ufunc not in SPARSE_OPERATORS:
        raise TracerError(f"NumPy's {ufunc.__name__} cannot be traced for a sparse matrix; call .toarray() first")
    return SPARSE_OPERATORS[ufunc](*inputs)


def is_probed_by_sparse_operator() -> bool:
    """Whether `__array__` was called by an operator of a sparse matrix, to find out what its right operand is.

    Those operators heed none of NumPy's protocols. They leave the operation to the right operand only if that converts
    to an array of objects with no axes, which is then what `__array__` has to return, to them alone.
    """
    frames = ((frame.f_globals.get("__name__", ""), frame) for frame, _ in traceback.walk_stack(sys._getframe()))
    callers = itertools.dropwhile(lambda entry: entry[1].f_code.co_name in _PROBE_FUNCTIONS, frames)
    in_scipy = itertools.takewhile(lambda entry: entry[0].startswith("scipy.sparse._"), callers)
    return any(frame.f_code.co_name in _DEFERRING_OPERATORS for _, frame in in_scipy)

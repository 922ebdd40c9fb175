"""`__array_ufunc__` and `__array_function__`: from a call of NumPy to the ops that compute it."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright import runtime
from opwright.autodiff.numpy.promotion import cast, concrete, operand, type_of
from opwright.autodiff.numpy.table import IMPLEMENTATIONS
from opwright.core import trees
from opwright.core.attrs import with_defaults
from opwright.core.conversion import NUMBERS, as_operand, with_number_converted
from opwright.core.dispatch import sole_trace
from opwright.core.errors import TracerError
from opwright.core.op import Op, op_of
from opwright.core.values import Readable, TracedNumber, Tracer
from opwright_ops import raw

# Their results are discrete or constant, so under a derivative they can simply run on the values.
_WITHOUT_DERIVATIVE = frozenset(
    {
        *("allclose", "argpartition", "argsort", "argwhere", "array2string", "array_equal", "array_repr", "array_str"),
        *("count_nonzero", "digitize", "flatnonzero", "isclose", "iscomplex", "isin", "isneginf", "isposinf", "isreal"),
        *("lexsort", "matrix_rank", "nanargmax", "nanargmin", "nonzero", "searchsorted", "signbit"),
    }
)
_ON_BOOLEANS: dict[Any, Any] = {
    np.add: np.logical_or,
    np.maximum: np.logical_or,
    np.multiply: np.logical_and,
    np.minimum: np.logical_and,
}
_REDUCTIONS = {np.add: np.sum, np.multiply: np.prod, np.maximum: np.max, np.minimum: np.min}
_ACCUMULATIONS = {np.add: np.cumsum, np.multiply: np.cumprod}


_MATMUL = op_of(raw.MatMul)
_MATMUL_DEFAULTS = with_defaults(_MATMUL, {})
_on_equal_dtypes: dict[tuple[Any, ...], Any] = {}
"""By ufunc and dtypes, the op or function that takes the operands as they are."""


@functools.cache
def _load_implementations() -> None:
    for family in ("elementwise", "linear_algebra", "reductions", "arrangement", "sequences"):
        importlib.import_module(f"{__package__}.{family}")


def implementation_of(function: Any) -> Callable[..., Any] | None:
    """The op whose definition says that it is `function`, or else our composition of ops."""
    if function not in IMPLEMENTATIONS:
        for name, (package, op) in list(runtime.numpy_equivalents.items()):
            module, _, attribute = name.rpartition(".")
            if getattr(sys.modules.get(module), attribute, None) is function:
                IMPLEMENTATIONS[function] = getattr(importlib.import_module(f"{package}.raw"), op)
    if function not in IMPLEMENTATIONS:
        _load_implementations()
    return IMPLEMENTATIONS.get(function)


@functools.lru_cache(maxsize=4096)
def _loop(ufunc: np.ufunc, *types: Any) -> tuple[Callable[..., Any] | None, tuple[Any, ...]]:
    """What computes `ufunc` on operands of these types, and the dtypes that NumPy would convert them to."""
    if all(isinstance(kind, type) for kind in types):
        types = tuple(map(np.dtype, types))
    dtypes = ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))[: ufunc.nin]
    if ufunc.__name__.startswith("logical_"):
        dtypes = (np.dtype(bool),) * ufunc.nin
    return implementation_of(_ON_BOOLEANS.get(ufunc, ufunc) if dtypes[0].kind == "b" else ufunc), dtypes


def apply_ufunc(ufunc: np.ufunc, *inputs: Any) -> Any:
    # Most calls are on floats of one dtype, perhaps with a Python number, and need no promotion.
    x, y = inputs[0], inputs[-1]
    if (type(y) in NUMBERS or type(x) in NUMBERS) and len(inputs) == 2 and (pair := with_number_converted(x, y)):
        x, y = inputs = pair
    trace = sole_trace(x, y)
    if trace is not None and (op := _on_equal_dtypes.get((ufunc, x.dtype, y.dtype))):
        if type(op) is Op:
            return trace.apply_to_pair(op, x, y, {})
        if ufunc is np.matmul and x.ndim == 2 == y.ndim:
            return trace.apply_to_pair(_MATMUL, x, y, _MATMUL_DEFAULTS)
        return op(*inputs)
    operands = list(map(operand, inputs))
    types = tuple(map(type_of, operands))
    function, dtypes = _loop(ufunc, *types)
    if function is None and (function := implementation_of(ufunc)) is None:
        return _without_implementation(ufunc, operands, {})
    if len(types) <= 2 and all(kind is dtypes[0] for kind in (*types, *dtypes)) and dtypes[0].kind in "fc":
        op = getattr(function, "op", None)
        _on_equal_dtypes[ufunc, types[0], types[-1]] = op if op and not op.parameters else function
    return function(*map(cast, operands, dtypes))


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Any use of a ufunc but a plain call."""
    if method == "reduce" and ufunc in _REDUCTIONS:
        return array_function(_REDUCTIONS[ufunc], inputs, {"axis": 0} | kwargs)
    if method == "accumulate" and ufunc in _ACCUMULATIONS:
        return array_function(_ACCUMULATIONS[ufunc], inputs, {"axis": 0} | kwargs)
    if method == "outer" and not kwargs:
        first, second = map(as_operand, inputs)
        return apply_ufunc(ufunc, first[(..., *[None] * second.ndim)], second)
    if method == "__call__" and kwargs.keys() == {"dtype"}:
        return apply_ufunc(ufunc, *(cast(operand(value), np.dtype(kwargs["dtype"])) for value in inputs))
    inputs, kwargs, is_traced = _read(inputs, kwargs)
    if not is_traced:
        return getattr(ufunc, method)(*inputs, **kwargs)
    if "out" in kwargs or method == "at":
        raise TracerError(
            "a traced value cannot be written into an array; write `total = total + x` instead of `total += x`, "
            "and leave out `out=`"
        )
    detail = f".{method}" if method != "__call__" else f" with `{next(iter(kwargs))}=`"
    raise _unsupported(f"{ufunc.__name__}{detail}")


def array_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not (args and isinstance(args[0], Tracer) and args[0].trace.active):
        args, kwargs, is_traced = _read(args, kwargs)
        if not is_traced:
            return function(*args, **kwargs)
    implementation = implementation_of(function)
    if implementation is None:
        return _without_implementation(function, args, kwargs)
    if kwargs.get("out", 0) is None:
        kwargs = {name: value for name, value in kwargs.items() if name != "out"}
    try:
        return implementation(*args, **kwargs)
    except TypeError:
        try:
            inspect.signature(implementation).bind(*args, **kwargs)
        except TypeError as mismatch:
            raise _unsupported(f"{function.__name__} with these arguments ({mismatch})") from None
        raise


def _read(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any, bool]:
    """The arguments with variables read, and whether anything traced is left among them."""
    leaves, structure = trees.flatten((args, kwargs))
    is_traced = False
    for place, leaf in enumerate(leaves):
        if isinstance(leaf, (Tracer, Readable)):
            leaves[place] = value = operand(leaf)
            is_traced |= isinstance(value, (Tracer, TracedNumber))
    args, kwargs = trees.unflatten(structure, leaves)
    return args, kwargs, is_traced


def _without_implementation(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if function.__name__ in _WITHOUT_DERIVATIVE:
        args, kwargs = trees.map_leaves(concrete, (args, kwargs))
    args, kwargs, is_traced = _read(args, kwargs)
    if is_traced:
        raise _unsupported(function.__name__)
    return function(*args, **kwargs)


def _unsupported(what: str) -> TracerError:
    return TracerError(
        f"NumPy's {what} cannot be traced; write it with those in opwright.traceable_numpy_functions(), "
        "or wrap it with opwright.custom_gradient"
    )


def traceable_numpy_functions() -> list[str]:
    """The names of the NumPy and SciPy functions that work on traced values."""
    _load_implementations()
    composed = {f"{getattr(function, '__module__', 'numpy')}.{function.__name__}" for function in IMPLEMENTATIONS}
    return sorted({name for name in composed if name.startswith("numpy")} | runtime.numpy_equivalents.keys())

"""`__array_ufunc__` and `__array_function__`: from a call of NumPy to the ops that compute it."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright import runtime
from opwright.arrays.numpy import functions
from opwright.arrays.numpy.promotion import cast, operand, strip_derivatives, type_of
from opwright.arrays.numpy.table import IMPLEMENTATIONS, LOOPS
from opwright.arrays.scipy import table as scipy_table
from opwright.arrays.scipy.refusals import describe_untraced
from opwright.core import shapes, trees
from opwright.core.errors import TracerError
from opwright.core.op import Op
from opwright.core.tracers import Readable, TracedNumber, Tracer
from opwright.dispatch.calls import find_sole_trace
from opwright.dispatch.conversion import NUMBERS, as_operand, convert_number

# Their results are discrete or constant, so under a derivative they can simply run on the values.
_WITHOUT_DERIVATIVE = frozenset({"array2string", "array_repr", "array_str", "einsum_path", "spacing"})
# These change no value. Wherever `order` does, the implementation takes it.
_ABOUT_MEMORY = frozenset(
    {"copy", "device", "order", "overwrite_input", "subok", "overwrite_a", "overwrite_ab", "overwrite_b"}
)
_COMPARISONS = frozenset({np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal})

_on_equal_dtypes: dict[tuple[Any, ...], Any] = {}
"""By ufunc and dtypes, the op or function that needs no promotion of its operands.

Without it, small eager gradients take 1.4 to 1.7 times as long.
"""


@functools.cache
def _load_implementations() -> None:
    """Import the modules that register implementations. A program that never calls NumPy on a tracer skips this."""
    for module in pkgutil.iter_modules(functions.__path__):
        importlib.import_module(f"{functions.__name__}.{module.name}")


def _load_implementations_for(function: Any) -> None:
    _load_implementations()
    if name := scipy_table.find_public_name(function):
        scipy_table.load_subpackage(name.partition(".")[0])


def implementation_of(function: Any) -> Callable[..., Any] | None:
    """The op whose definition says that it is `function`, or else our composition of ops."""
    if function not in IMPLEMENTATIONS:
        for name, (package, op) in list(runtime.numpy_equivalents.items()):
            module, _, attribute = name.rpartition(".")
            if scipy_table.unwrap_ufunc(getattr(sys.modules.get(module), attribute, None)) is function:
                IMPLEMENTATIONS[function] = getattr(importlib.import_module(f"{package}.raw"), op)
    if function not in IMPLEMENTATIONS:
        _load_implementations_for(function)
    return IMPLEMENTATIONS.get(function)


def is_traceable(function: Any) -> bool:
    """Whether a function of NumPy or SciPy, or a ufunc's method, takes tracers of some dtype."""
    if function.__name__ == "outer" and isinstance(getattr(function, "__self__", None), np.ufunc):
        function = function.__self__
    return implementation_of(function) is not None or any(ufunc is function for ufunc, _ in LOOPS)


@functools.lru_cache(maxsize=4096)
def _resolve_loop(ufunc: np.ufunc, *types: Any) -> tuple[Callable[..., Any] | None, tuple[Any, ...]]:
    """What computes `ufunc` on operands of these types, and the dtypes that NumPy would convert them to."""
    if all(isinstance(kind, type) for kind in types):
        types = tuple(map(np.dtype, types))
    if ufunc in _COMPARISONS and all(np.dtype(kind).kind in "iu" and np.can_cast(kind, np.int64) for kind in types):
        types = tuple(np.dtype(np.int64) if kind is int else kind for kind in types)  # `int8 < 300` is no overflow
    dtypes = ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))[: ufunc.nin]
    if ufunc.__name__.startswith("logical_"):
        dtypes = (np.dtype(bool),) * ufunc.nin
    _load_implementations_for(ufunc)
    return LOOPS.get((ufunc, dtypes[0].kind)) or implementation_of(ufunc), dtypes


def apply_ufunc(ufunc: np.ufunc, *inputs: Any) -> Any:
    """Call the ops that compute `ufunc(*inputs)`, after promoting the inputs as NumPy would."""
    # Most calls are on floats of one dtype, perhaps with a Python number, and need no promotion.
    x, y = inputs[0], inputs[-1]
    if (type(y) in NUMBERS or type(x) in NUMBERS) and len(inputs) == 2:
        number = convert_number(y, x) if type(y) in NUMBERS else convert_number(x, y)
        # A ufunc that computes in a wider dtype, as `float_power` does, must get the number unrounded.
        if number is not None and _resolve_loop(ufunc, type_of(x), type_of(y))[1][0] is number.dtype:
            x, y = inputs = (x, number) if type(y) in NUMBERS else (number, y)
    trace = find_sole_trace(x, y)
    if trace is not None and (op := _on_equal_dtypes.get((ufunc, x.dtype, y.dtype))):
        return trace.apply(op, inputs, {}, None, None) if type(op) is Op else op(*inputs)
    operands = list(map(operand, inputs))
    if ufunc in _COMPARISONS and all(np.dtype(type_of(value)).kind in "iu" for value in operands):
        operands = [
            np.asarray(value)[()] if type(value) is int and -(2**63) <= value < 2**64 else value for value in operands
        ]
    types = tuple(map(type_of, operands))
    function, dtypes = _resolve_loop(ufunc, *types)
    if function is None and (function := implementation_of(ufunc)) is None:
        return _call_on_plain_values(ufunc, operands, {})
    if len(types) <= 2 and all(kind is dtypes[0] for kind in (*types, *dtypes)) and dtypes[0].kind in "fc":
        op = getattr(function, "op", None)
        _on_equal_dtypes[ufunc, types[0], types[-1]] = (
            op if op and op.returns_one_value and not op.parameters else function
        )
    return function(*map(cast, operands, dtypes))


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if method == "__call__" and not kwargs:
        return apply_ufunc(ufunc, *inputs)
    if method in ("reduce", "accumulate", "reduceat") and implementation_of(getattr(ufunc, method)):
        return array_function(getattr(ufunc, method), inputs, {"axis": 0} | kwargs)
    if ufunc is np.vecdot and kwargs.keys() == {"axis"}:
        return apply_ufunc(ufunc, *(np.moveaxis(as_operand(value), kwargs["axis"], -1) for value in inputs))
    if method == "outer" and not kwargs:
        first, second = map(as_operand, inputs)
        return apply_ufunc(ufunc, first[(..., *[None] * second.ndim)], second)
    if method == "__call__" and kwargs.keys() == {"dtype"}:
        operands, results = list(map(operand, inputs)), [None] * ufunc.nout
        signature = (*[None] * ufunc.nin, *[kwargs["dtype"] and np.dtype(kwargs["dtype"])] * ufunc.nout)
        dtypes = ufunc.resolve_dtypes((*map(type_of, operands), *results), signature=signature)
        return apply_ufunc(ufunc, *map(cast, operands, dtypes))
    inputs, kwargs, is_traced = _read_variables(inputs, kwargs)
    if not is_traced:
        return getattr(ufunc, method)(*inputs, **kwargs)
    if "out" in kwargs or method == "at":
        raise TracerError("a graph's tensor, or a value in a formula, cannot be written into an array")
    detail = f".{method}" if method != "__call__" else f" with `{next(iter(kwargs))}=`"
    raise _make_unsupported_error(ufunc, detail)


def array_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not _leads_with_tracer(args):
        args, kwargs, is_traced = _read_variables(args, kwargs)
        if not is_traced:
            return function(*args, **kwargs)
    implementation = implementation_of(function)
    if implementation is None:
        return _call_on_plain_values(function, args, kwargs)
    return call_implementation(function, implementation, args, kwargs)


def call_implementation(function: Any, implementation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Call what stands in for `function`, which may lack some of its parameters."""
    try:
        return implementation(*args, **kwargs)
    except TypeError as error:
        if _accepts(implementation, args, kwargs):
            _refuse_unknown_sizes(function, error, (args, kwargs))
            raise
    try:
        call = _bind_to_implementation(function, implementation, args, kwargs)
    except (TypeError, ValueError) as mismatch:
        raise _make_unsupported_error(function, f" with these arguments ({mismatch})") from None
    return implementation(*call.args, **call.kwargs)


def _leads_with_tracer(args: Any) -> bool:
    """Whether the first argument that is neither a plain array nor text is a live tracer, or a list of such."""
    for value in args:
        if isinstance(value, Tracer):
            return value.owner.active
        if type(value) is not np.ndarray and type(value) is not str:
            return (type(value) is list or type(value) is tuple) and _leads_with_tracer(value)
    return False


def _refuse_unknown_sizes(function: Any, error: TypeError, arguments: Any) -> None:
    """Say why, if an implementation has tripped over a `None` in a shape."""
    for leaf in trees.flatten(arguments)[0] if "NoneType" in str(error) else ():
        if isinstance(leaf, Tracer) and not shapes.is_known(leaf.shape):
            raise TracerError(f"NumPy's {function.__name__} needs known sizes, got shape {leaf.shape}") from error


def _accepts(implementation: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(implementation).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _bind_to_implementation(
    function: Any, implementation: Any, args: Any, kwargs: dict[str, Any]
) -> inspect.BoundArguments:
    """Bind a call of NumPy's function to our implementation, which may lack parameters that the call leaves alone."""
    theirs, ours = inspect.signature(function), inspect.signature(implementation)
    given = {}
    for name, value in theirs.bind(*args, **kwargs).arguments.items():
        parameter = theirs.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            given.update(value)
        elif value is not parameter.default and (name in ours.parameters or name not in _ABOUT_MEMORY):
            given[name] = value
    return ours.bind(**given)


def _read_variables(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any, bool]:
    """The arguments with variables read, and whether anything traced is left among them."""
    leaves, structure = trees.flatten((args, kwargs))
    is_traced = False
    for place, leaf in enumerate(leaves):
        if isinstance(leaf, (Tracer, Readable)):
            leaves[place] = value = operand(leaf)
            is_traced |= isinstance(value, (Tracer, TracedNumber))
    args, kwargs = trees.unflatten(structure, leaves)
    return args, kwargs, is_traced


def _call_on_plain_values(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if function.__name__ in _WITHOUT_DERIVATIVE:
        args, kwargs = trees.map_leaves(strip_derivatives, (args, kwargs))
    args, kwargs, is_traced = _read_variables(args, kwargs)
    if is_traced:
        raise _make_unsupported_error(function)
    return function(*args, **kwargs)


def _make_unsupported_error(function: Any, detail: str = "") -> TracerError:
    if name := scipy_table.find_public_name(function):
        return TracerError(describe_untraced(name + detail))
    what = function.__name__ + detail
    return TracerError(
        f"NumPy's {what} cannot be traced; write it with those in opwright.traceable_numpy_functions(), "
        "or wrap it with opwright.custom_gradient"
    )


def traceable_numpy_functions() -> list[str]:
    """List the NumPy and SciPy functions that work on traced values.

    Returns:
        Their full names in alphabetical order, such as `"numpy.linalg.solve"`. Those that the definitions of imported
        libraries claim with `numpy:` are included.
    """
    _load_implementations()
    for subpackage in scipy_table.list_subpackages():
        scipy_table.load_subpackage(subpackage)
    from_scipy = (f"scipy.{name}" for name in scipy_table.TRACED)
    return sorted({*map(_full_name, IMPLEMENTATIONS), *from_scipy, *runtime.numpy_equivalents})


def _full_name(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"{_full_name(owner)}.{function.__name__}"
    name = scipy_table.find_public_name(function)
    return f"scipy.{name}" if name else f"{function.__module__}.{function.__name__}"

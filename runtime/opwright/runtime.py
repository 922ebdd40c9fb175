"""All that generated code uses of the runtime. Published packages call these names, so none may go or change.

`tests/release/test_contract.py` lists them, with the members of `shapes` and `formulas` that count.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy import inf, nan

from opwright.core import shapes
from opwright.core.dtypes import among, as_dtype, complex_dtype, real_dtype
from opwright.core.errors import MissingGradientError
from opwright.core.generated_format import require_format, require_version
from opwright.core.inference import contents
from opwright.core.op import (
    Argument,
    Attr,
    ByDecomposition,
    Condition,
    Example,
    Formula,
    Gradient,
    HandWritten,
    Op,
    Requirement,
    Rule,
)
from opwright.core.tracers import Handle
from opwright.dispatch.calls import returning_bare_tracers
from opwright.dispatch.conversion import from_literal
from opwright.dispatch.entry_points import install_entry_point
from opwright.dispatch.kernels import apply_traits
from opwright.system.lazy_imports import LazyModule, lazy_exports

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    import typing_extensions
    from numpy.typing import ArrayLike, DTypeLike

    from opwright.core.tracers import Readable, Tracer
    from opwright.rules import formulas

    class _HasArray(Protocol):
        def __array__(self) -> np.ndarray[Any, Any]: ...

    class _Items(Protocol):
        """A sequence other than `str` and `bytes`, whose `__contains__` does not take every object."""

        def __getitem__(self, index: int, /) -> Any: ...
        def __contains__(self, item: object, /) -> bool: ...

    _Scalar = typing_extensions.TypeVar("_Scalar", bound=np.generic, default=Any)
    NumericOperand: TypeAlias = complex | _HasArray | _Items | Tracer | Readable | Handle
    Operand: TypeAlias = ArrayLike | NumericOperand | Sequence[Any]
    ShapeLike: TypeAlias = Sequence[int | None] | None
else:
    formulas = LazyModule("opwright.rules.formulas")
    _Scalar = TypeVar("_Scalar")
    NumericOperand = Operand = ShapeLike = DTypeLike = Any  # numpy.typing is slow to import

Array: TypeAlias = np.ndarray[Any, np.dtype[_Scalar]]
"""An array of any dtype or, as in `Array[np.bool]`, of one."""

__all__ = [
    "Argument",
    "Array",
    "Attr",
    "ByDecomposition",
    "Condition",
    "DTypeLike",
    "Example",
    "Gradient",
    "HandWritten",
    "Handle",
    "LazyModule",
    "NumericOperand",
    "Op",
    "Operand",
    "Requirement",
    "Rule",
    "ShapeLike",
    "among",
    "array",
    "as_dtype",
    "complex_dtype",
    "complex_number",
    "contents",
    "declare_numpy",
    "deprecated",
    "formulas",
    "implements",
    "inf",
    "lazy_exports",
    "missing_gradient",
    "nan",
    "numpy_function",
    "real_dtype",
    "require_format",
    "require_version",
    "shapes",
]

Function = TypeVar("Function", bound=Callable[..., Any])

complex_number = complex  # for literals, in modules where an op may have taken the built-in's name

numpy_equivalents: dict[str, tuple[str, str]] = {}
"""The NumPy functions that definitions claim, each with the package and the name of its op."""


def implements(function: Callable[..., Any], op: Op) -> None:
    """Tie a generated function and its record to each other.

    It is no decorator, because type checkers cannot see through those in a package whose modules import each other.
    An op with saved outputs has two functions: first the public one, and then the one that returns every output.
    """
    vars(function)["op"] = op
    if not hasattr(op.bindings, "public_function"):
        op.bindings.public_function = function
        apply_traits(op)
        install_entry_point(op)
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    if positional[: len(op.inputs)] != tuple([argument.keyword for argument in op.inputs]):
        function = _by_position(function, op)
    op.bindings.function = returning_bare_tracers(function) if op.is_stateful else function


def _by_position(function: Callable[..., Any], op: Op) -> Callable[..., Any]:
    """An input may be keyword-only or follow an attr, but the runtime passes all inputs by position."""
    keywords = [argument.keyword for argument in op.inputs]

    @functools.wraps(function)
    def with_keywords(*inputs: Any, **others: Any) -> Any:
        return function(**dict(zip(keywords, inputs, strict=False)), **others)

    return with_keywords


def array(literal: Any, dtype: str) -> Any:
    """A literal of a stated dtype."""
    return np.asarray(from_literal(literal, as_dtype(dtype)))


def numpy_function(name: str) -> Formula:
    """NumPy's function of this name. If it has none, only the op that calls it fails, and not its whole module."""
    return getattr(np, name, lambda *inputs: getattr(np, name)(*inputs))


def deprecated(function: Function, old_name: str) -> Function:
    @functools.wraps(function)
    def warn_and_call(*arguments: Any, **keywords: Any) -> Any:
        warnings.warn(f"{old_name} is deprecated; use {function.__name__}", DeprecationWarning, stacklevel=2)
        return function(*arguments, **keywords)

    warn_and_call.__name__ = warn_and_call.__qualname__ = old_name
    return warn_and_call  # type: ignore[return-value]


def declare_numpy(package: str, ops: Mapping[str, str]) -> None:
    for function, op in ops.items():
        numpy_equivalents.setdefault(function, (package, op))


def missing_gradient(op: str, input: str, location: str, function: str) -> NoReturn:
    raise MissingGradientError(
        f"{op} has no gradient for its input `{input}`. Add a formula under `gradient:` or `derivative:` in its "
        f"definition ({location}), or decorate a function in your own module with "
        f"@opwright.register_gradient({function})"
    )

"""Root finders. SciPy finds a root on plain values, and the implicit function theorem gives its derivatives."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import strip_derivatives
from opwright.arrays.scipy.optimize import SCALAR_FINDERS
from opwright.arrays.scipy.table import find_original, replaces
from opwright.arrays.state import holds_tracers, is_transforming, read_all, wrap
from opwright.autodiff.jacobians import jacobian
from opwright.autodiff.transforms import jvp
from opwright.autodiff.value_tracers import ValueTracer
from opwright.core import trees
from opwright.core.errors import OpValueError, TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand


def as_plain(value: Any) -> Any:
    """An argument for SciPy's own search: a value without its derivatives, or a function that returns such values."""
    if isinstance(value, (list, tuple, dict)):
        return trees.map_leaves(as_plain, value)
    if callable(value):  # An event of `solve_ivp` has these two attributes, which may come from its class.
        return functools.wraps(value, ("terminal", "direction"))(lambda *args: as_plain(value(*args)))
    if holds_tracers([value]) and isinstance(value := strip_derivatives(as_operand(value)), Tracer):
        raise TracerError("the search for a root or an event needs values, so it cannot run under jit or vmap")
    return value


def follow_root(function: Callable[[Any], Any], root: Any, is_elementwise: bool) -> Any:
    """Give a plain root of `function` its derivatives by the traced values that the function closes over.

    Newton's steps with a fixed slope leave the root where it is, and each makes one more order of derivative exact.
    """

    def evaluate(x: Any) -> Any:
        return np.reshape(as_operand(read_all(function(wrap(x)))), np.shape(root))

    residual = inner = evaluate(root)
    if not isinstance(residual, Tracer):
        return root
    if np.iscomplexobj(root):
        raise TracerError("only real roots are traced; solve for the real and imaginary parts with fsolve")
    slope = as_plain(jvp(evaluate, (root,), (np.ones_like(root),))[1] if is_elementwise else jacobian(evaluate)(root))
    if not np.all(np.isfinite(slope)) or (is_elementwise and not np.all(slope)):
        raise OpValueError("the root has no derivative, since the function's slope there is zero or not finite")

    def find_step(error: Any) -> Any:
        return error / slope if is_elementwise else np.linalg.solve(slope, error)

    x, leftover = root, as_plain(residual)
    # A search that fails only warns or sets a flag, and one that meets a jump reports success. Neither point is a root.
    if not np.all(np.abs(find_step(leftover)) <= 0.01 * np.maximum(np.abs(root), 1)):
        raise OpValueError(
            "the search ended away from a root, so its result has no derivative; check that it converges"
        )
    while isinstance(inner, ValueTracer):  # There is one of these for each open derivative.
        error = (residual if x is root else evaluate(x)) - leftover
        x, inner = x - find_step(error), inner.value
    return wrap(x)


def _replace_finder(name: str, field: str | None = None, is_elementwise: bool = True) -> None:
    """`field` is where the result holds the root, if it is neither the root nor a tuple that starts with it."""
    original = find_original(f"optimize.{name}")

    @replaces(f"optimize.{name}")
    @functools.wraps(original)
    def find(*args: Any, **kwargs: Any) -> Any:
        if not is_transforming():
            return original(*args, **kwargs)
        call = inspect.signature(original).bind(*args, **kwargs)
        given = dict(call.arguments)
        function, extra = call.args[0], given.get("args", ())
        extra = extra if isinstance(extra, tuple) else (extra,)
        call.arguments.update({key: as_plain(value) for key, value in given.items() if key != "args"})
        result = original(*call.args, **call.kwargs)
        returns_slopes = any(given.get(key) is True for key in ("jac", "fprime", "fprime2"))
        root = getattr(result, field) if field else result[0] if isinstance(result, tuple) else result

        def compute_residual(x: Any) -> Any:
            return function(x, *extra)[0] if returns_slopes else function(x, *extra)

        root = follow_root(compute_residual, root, is_elementwise)
        if field:
            setattr(result, field, root)
            return result
        return (root, *result[1:]) if isinstance(result, tuple) else root


for _name in SCALAR_FINDERS:
    _replace_finder(_name)
_replace_finder("root_scalar", "root")
_replace_finder("fsolve", is_elementwise=False)
_replace_finder("root", "x", is_elementwise=False)

"""Which function stands in for each of SciPy's.

Names are relative to `scipy`, as in `linalg.solve`. A subpackage's functions are registered when it is first needed.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from opwright.arrays import scipy as implementations
from opwright.arrays.numpy.table import IMPLEMENTATIONS

Value = TypeVar("Value")

TRACED: dict[str, Any] = {}
"""By name, SciPy's own function, for each that `opwright.scipy` traces."""

REPLACEMENTS: dict[str, Any] = {}
"""By name, the objects that `opwright.scipy` offers in place of SciPy's."""


def unwrap_ufunc(function: Any) -> Any:
    """The ufunc inside a function that SciPy has put around it under `SCIPY_ARRAY_API=1`; otherwise `function`."""
    inner = getattr(function, "__wrapped__", None)
    return inner if type(inner) is np.ufunc else function


def find_original(name: str) -> Any:
    return unwrap_ufunc(pkgutil.resolve_name(f"scipy.{name}"))


def implements(*names: str) -> Callable[[Value], Value]:
    """Register the decorated function for SciPy's functions of these names.

    It is called only if an argument is traced. It gets bare, immutable tracers, and may lack any parameter that it does
    not support: a call that sets one is refused.
    """

    def register(function: Any) -> Any:
        for name in names:
            TRACED[name] = find_original(name)
            IMPLEMENTATIONS[TRACED[name]] = function
        return function

    return register


def implement_all(prefix: str, functions: Mapping[str, Callable[..., Any]]) -> None:
    for name, function in functions.items():
        implements(f"{prefix}.{name}")(function)


def replaces(*names: str) -> Callable[[Value], Value]:
    """Offer the decorated object under these names, in every call, whether or not an argument is traced.

    This is for classes, and for functions whose callbacks may close over traced values. The object gets the arrays that
    user code holds, and has to behave as SciPy's does outside a transform.
    """

    def register(replacement: Value) -> Value:
        for name in names:
            TRACED[name], REPLACEMENTS[name] = find_original(name), replacement
        return replacement

    return register


@functools.cache
def list_subpackages() -> list[str]:
    """The subpackages of SciPy that have traced functions."""
    public = importlib.import_module("scipy").__all__
    return [module.name for module in pkgutil.iter_modules(implementations.__path__) if module.name in public]


def load_subpackage(name: str) -> None:
    if name in list_subpackages():
        importlib.import_module(f"{implementations.__name__}.{name}")


def find_public_name(function: Any) -> str | None:
    """The name of a function of SciPy's, relative to `scipy`; `None` for any other function."""
    module = getattr(function, "__module__", None) or ""
    if not module and unwrap_ufunc(getattr(sys.modules.get("scipy.special"), function.__name__, None)) is function:
        module = "scipy.special"  # SciPy's ufuncs do not name their module.
    package, *path = module.split(".")
    if package != "scipy" or not path:
        return None
    registered = (name for name, original in TRACED.items() if original == function)
    return next(registered, ".".join([*(part for part in path if not part.startswith("_")), function.__name__]))

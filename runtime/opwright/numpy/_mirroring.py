"""How each module of `opwright.numpy` gets its names from the module of NumPy that it mirrors."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from types import MappingProxyType, ModuleType
from typing import Any

import numpy as np

from opwright.arrays.adapters import AdaptedUfunc, adapt_function


def mirror(
    module_name: str, replacements: Mapping[str, Any] = MappingProxyType({}), adapts: bool = True
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return the `__getattr__` and `__dir__` of a module that has every name of its counterpart in NumPy.

    Args:
        module_name: The module's own name, such as `opwright.numpy.linalg`.
        replacements: By name, the objects that need more than the usual adapter.
        adapts: Whether its functions compute with arrays of numbers. If not, they are NumPy's own objects.
    """
    module, original = sys.modules[module_name], importlib.import_module(module_name.removeprefix("opwright."))

    def load(name: str) -> Any:
        if name in ("__path__", "__test__"):  # With NumPy's path, its submodules would be imported a second time.
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        if name == "__all__":
            return getattr(original, name, None) or [each for each in dir(original) if not each.startswith("_")]
        value = replacements[name] if name in replacements else getattr(original, name)
        if isinstance(value, ModuleType):
            value = _import_mirror(value)
        elif adapts and name not in replacements and not name.startswith("_"):
            value = _adapt(value, module_name, name)
        setattr(module, name, value)
        return value

    return load, lambda: dir(original)


def _import_mirror(original: ModuleType) -> ModuleType:
    name = f"opwright.{original.__name__}"
    parent = sys.modules.get(name.rpartition(".")[0])
    is_unmirrored = not name.startswith("opwright.numpy.") or (parent is not None and not hasattr(parent, "__path__"))
    return original if is_unmirrored or not importlib.util.find_spec(name) else importlib.import_module(name)


def _adapt(value: Any, module_name: str, name: str) -> Any:
    if isinstance(value, np.ufunc):
        return AdaptedUfunc(value, f"{module_name}:{name}")
    if not inspect.isroutine(value):
        return value
    adapted = adapt_function(value)
    adapted.__module__, adapted.__qualname__ = module_name, name  # This is where `pickle` looks for it.
    return adapted

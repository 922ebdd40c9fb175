"""How each module of `opwright.numpy` gets its names from the module of NumPy that it mirrors."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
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
        if inspect.isfunction(value) and value is not getattr(original, name):
            value.__module__, value.__qualname__ = module_name, name  # This is where `pickle` looks for it.
        setattr(module, name, value)
        return value

    return load, lambda: dir(original)


def _import_mirror(original: ModuleType) -> ModuleType:
    name = f"opwright.{original.__name__}"
    return importlib.import_module(name) if name in _list_mirrors() else original


@functools.cache
def _list_mirrors() -> set[str]:
    root = Path(__file__).parent
    paths = (path.relative_to(root).with_suffix("") for path in root.rglob("*.py"))
    return {".".join(["opwright.numpy", *path.parts]).removesuffix(".__init__") for path in paths}


def _adapt(value: Any, module_name: str, name: str) -> Any:
    if isinstance(value, np.ufunc):
        return AdaptedUfunc(value, f"{module_name}:{name}")
    return adapt_function(value) if inspect.isroutine(value) else value

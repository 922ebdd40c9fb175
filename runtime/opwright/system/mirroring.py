"""Modules that stand for a library's, as `opwright.scipy.linalg` does for `scipy.linalg`."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any


def mirror_module(module_name: str, find_counterpart: Callable[[str, Any], Any] = lambda name, value: value) -> None:
    """Give a module every name of the one that it stands for. Each is looked up on first use.

    Args:
        module_name: The module's own name, which is the library's with `opwright.` in front.
        find_counterpart: From a public name and the library's object, gives the object to offer in its place.
    """
    module, original = sys.modules[module_name], importlib.import_module(module_name.removeprefix("opwright."))
    submodules = {each.name for each in pkgutil.iter_modules(getattr(module, "__path__", []))}

    def load(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f"{module_name}.{name}")
        if name == "__all__":
            return getattr(original, name, None) or [each for each in dir(original) if not each.startswith("_")]
        if name in ("__path__", "__test__"):  # With the library's path, its submodules would be imported a second time.
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}", name=name, obj=module)
        theirs = getattr(original, name)
        ours = theirs if name.startswith("_") else find_counterpart(name, theirs)
        if inspect.isfunction(ours) and ours is not theirs:
            ours.__module__, ours.__qualname__ = module_name, name  # This is where `pickle` looks for it.
        setattr(module, name, ours)
        return ours

    vars(module).update(__getattr__=load, __dir__=lambda: dir(original))

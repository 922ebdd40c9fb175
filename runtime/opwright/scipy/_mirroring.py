"""Makes a module of `opwright.scipy` stand for the module of SciPy that has its name."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from typing import Any

import numpy as np

from opwright.arrays.adapters import AdaptedUfunc
from opwright.arrays.numpy.protocols import is_traceable
from opwright.arrays.scipy import table
from opwright.arrays.scipy.dispatchers import make_dispatcher, make_ufunc_dispatcher


def mirror(module_name: str) -> None:
    """Give the module every name of SciPy's. Each is looked up, and what it needs is imported, on first use."""
    module = sys.modules[module_name]
    original = importlib.import_module(module_name.removeprefix("opwright."))
    submodules = {each.name for each in pkgutil.iter_modules(getattr(module, "__path__", []))}

    def load(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f"{module_name}.{name}")
        if name == "__all__":
            return getattr(original, name, [each for each in dir(original) if not each.startswith("_")])
        if name.startswith("__") and name != "__version__":  # With SciPy's `__path__`, its files would be loaded twice.
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}", name=name, obj=module)
        value = _find_counterpart(getattr(original, name), original.__name__)
        setattr(module, name, value)
        return value

    vars(module).update(__getattr__=load, __dir__=lambda: dir(original))


def _find_counterpart(value: Any, module_name: str) -> Any:
    """What `opwright.scipy` offers for an object of SciPy's."""
    table.load_subpackage(module_name.removeprefix("scipy.").partition(".")[0])
    if table.unwrap_ufunc(value) is not value:
        return make_ufunc_dispatcher(value)
    if isinstance(value, np.ufunc):
        return AdaptedUfunc(value, f"opwright.{module_name}.{value.__name__}") if is_traceable(value) else value
    name = next((name for name, original in table.TRACED.items() if original is value), None)
    if name is None:
        return value
    return table.REPLACEMENTS[name] if name in table.REPLACEMENTS else make_dispatcher(name)

"""What a module of `opwright.numpy` offers in place of NumPy's functions."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from opwright.arrays.adapters import AdaptedUfunc, adapt_function
from opwright.system.mirroring import mirror_module


def mirror(module_name: str, **replacements: Any) -> None:
    """Give the module NumPy's names, with its functions adapted. `replacements` need more than the usual adapter."""

    def find_counterpart(name: str, value: Any) -> Any:
        if name in replacements:
            return replacements[name]
        if isinstance(value, np.ufunc):
            return AdaptedUfunc(value, f"{module_name}:{name}")
        return adapt_function(value) if inspect.isroutine(value) else value

    mirror_module(module_name, find_counterpart)

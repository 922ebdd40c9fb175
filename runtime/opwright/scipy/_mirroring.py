"""What a module of `opwright.scipy` offers in place of SciPy's functions and classes."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.arrays.adapters import AdaptedUfunc
from opwright.arrays.numpy.protocols import is_traceable
from opwright.arrays.scipy import table
from opwright.arrays.scipy.dispatchers import make_dispatcher, make_ufunc_dispatcher
from opwright.system.mirroring import mirror_module


def mirror(module_name: str) -> None:
    mirror_module(module_name, functools.partial(_find_counterpart, module_name))


def _find_counterpart(module_name: str, attribute: str, value: Any) -> Any:
    table.load_subpackage(module_name.removeprefix("opwright.scipy.").partition(".")[0])
    if table.unwrap_ufunc(value) is not value:
        return make_ufunc_dispatcher(value)
    if isinstance(value, np.ufunc):
        return AdaptedUfunc(value, f"{module_name}:{attribute}") if is_traceable(value) else value
    name = next((name for name, original in table.TRACED.items() if original is value), None)
    if name is None:
        return value
    return table.REPLACEMENTS[name] if name in table.REPLACEMENTS else make_dispatcher(name)

"""Choosing a back end by its name."""

from __future__ import annotations

import importlib
from typing import Any, Literal, TypeAlias, get_args

from opwright.core.errors import OpValueError

BackendName: TypeAlias = Literal["numpy", "native"]


def load_compiler(backend: BackendName, module: Literal["compiler", "model_compiler"]) -> Any:
    """One of the two modules that every back end has, with `compile_function` and with `ModelProgram`."""
    if backend not in get_args(BackendName):
        raise OpValueError(f"backend is 'numpy' or 'native', got {backend!r}")
    return importlib.import_module(f"{__package__}.{backend}.{module}")

"""Imports that wait until first use, which keeps start-up short and lets categories refer to each other."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


class LazyModule:
    """Stands in for a module, and imports it when an attribute is first read.

    The module then takes its place among the globals where it was made, since Python reads a module more quickly.
    `importlib.util.LazyLoader` would import the parent package at once, and is not safe across threads.
    """

    def __init__(self, name: str, package: str | None = None) -> None:
        self.__name, self.__package = name, package
        self.__home = sys._getframe(1).f_globals

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_LazyModule__") or attribute.endswith("__"):  # probes by copy, doctest and the like
            raise AttributeError(attribute)
        module = importlib.import_module(self.__name, self.__package)
        value = getattr(module, attribute)
        setattr(self, attribute, value)
        self.__home.update({name: module for name, held in self.__home.copy().items() if held is self})
        return value


def lazy_exports(
    module_name: str, places: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A module's `__getattr__`, `__dir__` and `__all__`, given `sibling` or `sibling:attribute` for each name."""
    module = sys.modules[module_name]

    def load(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}", name=name, obj=module)
        sibling, _, attribute = places[name].partition(":")
        value = importlib.import_module(f".{sibling}", module.__package__)
        value = getattr(value, attribute) if attribute else value
        setattr(module, name, value)
        return value

    return load, lambda: sorted(places), list(places)

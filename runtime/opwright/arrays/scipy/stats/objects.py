"""The distribution objects that `opwright.scipy.stats` offers in place of SciPy's."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from opwright.arrays import new_arrays
from opwright.arrays.scipy.dispatchers import make_dispatcher, may_be_traced
from opwright.arrays.scipy.refusals import describe_untraced
from opwright.arrays.scipy.table import REPLACEMENTS, find_original, implement_all, load_subpackage, replaces
from opwright.arrays.state import read
from opwright.core import trees
from opwright.core.errors import TracerError


def offer_distribution(name: str, methods: Mapping[str, Callable[..., Any]], **attributes: Any) -> None:
    """Offer a copy of `scipy.stats.<name>`, of a subclass in which these methods take traced values.

    A frozen univariate distribution makes another instance of that subclass, so it takes them too.
    """
    original = find_original(f"stats.{name}")
    implement_all(f"stats.{name}", methods)
    namespace = {method: staticmethod(make_dispatcher(f"stats.{name}.{method}")) for method in methods} | attributes
    namespace["__reduce__"] = lambda self: (_make_blank, (name,), self.__getstate__())
    distribution = copy.copy(original)
    distribution.__class__ = type(type(original).__name__, (type(original),), namespace)
    replaces(f"stats.{name}")(distribution)


def _make_blank(name: str) -> Any:
    """An instance for `pickle` to fill in, since it cannot find the class by name."""
    load_subpackage("stats")
    return object.__new__(type(REPLACEMENTS[f"stats.{name}"]))


def offer_multivariate(name: str, methods: Mapping[str, Callable[..., Any]]) -> None:
    offer_distribution(name, methods, __call__=lambda _, *args, **kwargs: FrozenMultivariate(name, args, kwargs))


class FrozenMultivariate:
    """A multivariate distribution with fixed parameters. Whatever is not traced is left to SciPy's frozen one."""

    def __init__(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        call = inspect.signature(find_original(f"stats.{name}")).bind(*args, **kwargs)
        self._name = name
        # SciPy reads the parameters now, so a later write to one must not show. A seed stays shared, as in SciPy.
        self._parameters = {
            key: value if key == "seed" else trees.map_leaves(copy.copy, value) for key, value in call.arguments.items()
        }
        self._is_traced = new_arrays.is_any_traced(map(read, trees.flatten(self._parameters)[0]))
        if not self._is_traced:
            self._plain = find_original(f"stats.{name}")(*args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        if attribute in vars(type(REPLACEMENTS[f"stats.{self._name}"])):
            return functools.partial(self._call_method, attribute)
        if not self._is_traced:
            return getattr(self._plain, attribute)
        if attribute in self._parameters:
            return self._parameters[attribute]
        raise TracerError(describe_untraced(f"stats.{self._name}.{attribute}"))

    def __setattr__(self, attribute: str, value: Any) -> None:
        object.__setattr__(self if attribute.startswith("_") else self._plain, attribute, value)

    def _call_method(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        if not self._is_traced and not may_be_traced(args, kwargs):
            return getattr(self._plain, method)(*args, **kwargs)
        function = getattr(REPLACEMENTS[f"stats.{self._name}"], method)
        accepted = inspect.signature(function).parameters
        return function(*args, **kwargs, **{key: value for key, value in self._parameters.items() if key in accepted})

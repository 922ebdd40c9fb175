"""`jit`: trace a function once per kind of input, and run the compiled graph from then on."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import operator
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from opwright.core import trees
from opwright.core.conversion import as_traceable
from opwright.core.execution import watchers
from opwright.core.locks import fork_safe_lock
from opwright.core.registration import forget_on_registration
from opwright.core.values import Tracer
from opwright.graph import running
from opwright.graph.arguments import Static, is_number, is_traceable, static_parameters
from opwright.graph.ir import Function, spec_of
from opwright.graph.matching import Matcher, matcher
from opwright.graph.tracing import name_of, trace


@dataclasses.dataclass(slots=True)
class _Traced:
    function: Function
    match: Matcher | None = None
    """Made once its signature recurs."""


class Jitted:
    """A function that is traced and compiled on its first call with each signature."""

    def __init__(
        self,
        function: Callable[..., Any],
        static_argnums: Iterable[int],
        static_argnames: Iterable[str],
        cache_size: int,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._cache_size = function, cache_size
        self._static = static_parameters(function, set(static_argnums), set(static_argnames))
        self._cache: dict[Any, _Traced] = {}
        self._recent: tuple[Matcher, Function] | None = None
        self._lock = fork_safe_lock()
        forget_on_registration(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if (recent := self._recent) and not kwargs and (arguments := recent[0](args)) is not None:
            function, is_plain = recent[1], True
        else:
            function, arguments, is_plain = self._prepare(args, kwargs)
        if is_plain and not function.captured and not function.is_stateful and not watchers:
            results = (function.compiled or running.program_of(function))(*arguments)
        else:
            arguments += function.captured
            is_traced = running.is_traced(function, arguments)
            results = running.interpret(function, arguments) if is_traced else running.program_of(function)(*arguments)
        return trees.unflatten(function.structure, results)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> tuple[Any, ...] | str:
        """Traces stay behind. Whoever receives it compiles for the arguments that they have."""
        function: Any = self._function
        name = getattr(function, "__qualname__", "")
        home: Any = sys.modules.get(getattr(function, "__module__", ""))
        if functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), home) is self:
            if function.__module__ != "__main__":
                return name
            function = self._undecorated  # a worker may not have the main script
        numbers = [key for key in self._static if isinstance(key, int)]
        return Jitted, (function, numbers, self._static.difference(numbers), self._cache_size)

    @functools.cached_property
    def _undecorated(self) -> Callable[..., Any]:
        """The function under a name that leads pickle to it, since the decorator has taken its own."""

        @functools.wraps(self._function)
        def call(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        function = self._function
        call.__qualname__ += "._undecorated"
        return call

    def forget(self) -> None:
        """Drop every trace, so that the next call traces anew."""
        with self._lock:
            self._cache.clear()
            self._recent = None

    def graph(self, *args: Any, **kwargs: Any) -> Function:
        """The graph for these arguments, before any pass."""
        return self._prepare(args, kwargs)[0]

    def source(self, *args: Any, **kwargs: Any) -> str:
        """The Python that runs for these arguments."""
        source: str = running.program_of(self.graph(*args, **kwargs)).source
        return source

    def input_names(self, *args: Any) -> list[str]:
        """A name for each input of the graph for these arguments: its parameter's, then its place in a container."""
        by_name = inspect.signature(self._function).bind(*self._marked(args)).arguments
        leaves, structure = trees.flatten(by_name)
        return ["/".join(path) for path, leaf in zip(trees.paths(structure), leaves, strict=True) if is_traceable(leaf)]

    def _marked(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(
            [Static(a) if i in self._static or i - len(args) in self._static else a for i, a in enumerate(args)]
        )

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Function, list[Any], bool]:
        if self._static:
            args = self._marked(args)
            kwargs = {name: Static(value) if name in self._static else value for name, value in kwargs.items()}
        leaves, structure = trees.flatten((args, kwargs) if kwargs else args)
        if _ONLY_ARRAYS.issuperset(map(type, leaves)):  # the common case, without a loop in Python
            forms = list(map(_dtype_and_shape, leaves))
            if traced := self._cache.get((structure, bool(kwargs), *forms)):
                if not kwargs:
                    traced.match = traced.match or matcher(structure, forms)
                    self._recent = traced.match, traced.function
                return traced.function, leaves, True
        key: list[Any] = [structure, bool(kwargs)]
        arguments = []
        for leaf in leaves:
            if is_traceable(leaf):
                arguments.append(value := as_traceable(leaf))
                # Strings, and whatever else has to be converted, must not match the quick look-up above.
                if value is leaf and type(leaf) is np.ndarray:
                    key.append(_dtype_and_shape(value))
                else:
                    key.append((is_number(leaf), *_dtype_and_shape(value), value.dtype.names and spec_of(value)))
            else:
                key.append(leaf if type(leaf) is Static else Static(leaf))
        signature = tuple(key)
        is_plain = not any([isinstance(argument, Tracer) for argument in arguments])  # noqa: C419
        if traced := self._cache.get(signature):
            return traced.function, arguments, is_plain
        function = self._trace(leaves, structure, bool(kwargs), arguments)
        self._remember(signature, function)
        return function, arguments, is_plain

    def _trace(self, leaves: list[Any], structure: trees.Structure, has_kwargs: bool, arguments: list[Any]) -> Function:
        places = [place for place, leaf in enumerate(leaves) if is_traceable(leaf)]

        def on_tensors(*tensors: Any) -> Any:
            given = dict(zip(places, tensors, strict=True))
            values = (given.get(p, leaf.value if type(leaf) is Static else leaf) for p, leaf in enumerate(leaves))
            tree = trees.unflatten(structure, values)
            return self._function(*tree[0], **tree[1]) if has_kwargs else self._function(*tree)

        numbers = [index for index, place in enumerate(places) if is_number(leaves[place])]
        return trace(on_tensors, list(map(spec_of, arguments)), name_of(self._function), numbers)

    def _remember(self, signature: Any, function: Function) -> None:
        if any(isinstance(value, Tracer) for value in function.captured):  # they end with their transform
            return
        with self._lock:
            self._cache[signature], self._recent = _Traced(function), None
            while len(self._cache) > self._cache_size:
                del self._cache[next(iter(self._cache))]


_ONLY_ARRAYS = frozenset({np.ndarray})
_dtype_and_shape = operator.attrgetter("dtype", "shape")


def jit(
    function: Callable[..., Any],
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    cache_size: int = 64,
) -> Jitted:
    """`function`, compiled. It is traced once for each combination of dtypes, shapes and static arguments.

    Arrays that it uses without being passed them are frozen at tracing; variables are not. The most recent
    `cache_size` traces are kept.
    """
    numbers = (static_argnums,) if isinstance(static_argnums, int) else static_argnums
    return Jitted(
        function, numbers, (static_argnames,) if isinstance(static_argnames, str) else static_argnames, cache_size
    )

"""`jit`: trace a function once per kind of input, and run the compiled graph from then on."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from opwright.arrays.boundaries import (
    check_written,
    find_written,
    is_c_contiguous,
    is_scalar,
    lend,
    write_back,
)
from opwright.arrays.state import read_all, wrap
from opwright.backends.selection import BackendName, load_compiler
from opwright.compilation.arguments import (
    Static,
    fingerprint_keys,
    is_number,
    is_traceable,
    static_parameters,
)
from opwright.compilation.fingerprints import find_owner, fingerprint
from opwright.core import trees
from opwright.core.errors import OpValueError
from opwright.core.ownership import copy_if_shared
from opwright.core.tracers import Tracer, thread_state
from opwright.dispatch.conversion import as_traceable
from opwright.dispatch.execution import watchers
from opwright.dispatch.registration import forget_on_registration
from opwright.graph import running
from opwright.graph.ir import Function, every_node, set_compiler, spec_of
from opwright.graph.tracing import TracedFunction, name_of, trace
from opwright.system.fork_safety import fork_safe_lock


class _Traced(NamedTuple):
    function: TracedFunction
    written: tuple[int, ...]
    """The arguments that it writes to. Their final values follow its own results."""
    layouts: tuple[bool, ...] | None
    """Which arguments were C-contiguous, if it makes any write, as a write to a reshaped array depends on that."""


class Jitted:
    """What `jit` returns: a function that is traced and compiled on its first call with each signature."""

    def __init__(
        self,
        function: Callable[..., Any],
        static_argnums: Iterable[int],
        static_argnames: Iterable[str],
        cache_size: int,
        backend: BackendName = "numpy",
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._backend, self._compile = backend, load_compiler(backend, "compiler").compile_function
        self._function, self._cache_size = function, cache_size
        self._static = static_parameters(function, set(static_argnums), set(static_argnames))
        self._cache: dict[Any, _Traced] = {}
        self._owner = find_owner(function)
        self._lock = fork_safe_lock()
        forget_on_registration(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        (function, written, _), given, arguments = self._prepare(args, kwargs)
        if function.foreign_calls and _writes_what_others_read(function):
            # The graph would make its writes only after those reads, so this call runs as plain Python.
            return self._function(*args, **kwargs)
        if written:
            check_written(given, written, function.name)
        result, outputs = _run(function, arguments)
        if written:
            write_back(given, dict(zip(written, outputs[-len(written) :], strict=True)))
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...] | str:
        """Pickle the function without its traces. The receiver compiles for the arguments that it has."""
        function: Any = self._function
        name = getattr(function, "__qualname__", "")
        home: Any = sys.modules.get(getattr(function, "__module__", ""))
        if functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), home) is self:
            if function.__module__ != "__main__":
                return name
            function = self._undecorated  # A worker process may not have the main script.
        numbers = [key for key in self._static if isinstance(key, int)]
        return Jitted, (function, numbers, self._static.difference(numbers), self._cache_size, self._backend)

    @functools.cached_property
    def _undecorated(self) -> Callable[..., Any]:
        """The original function under a name that pickle can find, since this object has taken its own."""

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

    def graph(self, *args: Any, **kwargs: Any) -> TracedFunction:
        """Return the `Function` that is traced for these arguments, before any pass. Copy it before changing it."""
        return self._prepare(args, kwargs)[0].function

    def source(self, *args: Any, **kwargs: Any) -> str:
        """Return the source that runs for these arguments: Python, or for the native back end LLVM text."""
        source: str = running.get_program(self.graph(*args, **kwargs)).source
        return source

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """Say which nodes run their NumPy kernels for these arguments, and why they are not machine code."""
        if self._backend == "numpy":
            return 'Every node runs on NumPy. For machine code, pass backend="native".'
        explanation: str = running.get_program(self.graph(*args, **kwargs)).explanation
        return explanation

    def input_names(self, *args: Any) -> list[str]:
        """Name each input of the graph for these arguments by its parameter, and its path within a container."""
        by_name = inspect.signature(self._function).bind(*self._mark_static(args)).arguments
        leaves, structure = trees.flatten(by_name)
        return ["/".join(path) for path, leaf in zip(trees.paths(structure), leaves, strict=True) if is_traceable(leaf)]

    def _mark_static(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(
            [Static(a) if i in self._static or i - len(args) in self._static else a for i, a in enumerate(args)]
        )

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Traced, list[Any], list[Any]]:
        """Find or make the trace for a call. Return it, the traced arguments as given, and the same as arrays."""
        if self._static:
            args = self._mark_static(args)
            kwargs = {name: Static(value) if name in self._static else value for name, value in kwargs.items()}
        leaves, structure = trees.flatten((args, kwargs) if kwargs else args)
        key: list[Any] = [structure, bool(kwargs), self._owner is None or fingerprint(self._owner)]
        key += fingerprint_keys(structure)
        given, arguments = [], []
        for leaf in leaves:
            if type(leaf) is np.ndarray and leaf.dtype in _COMMON_DTYPES:
                given.append(leaf)
                arguments.append(leaf)
                key.append((False, leaf.dtype, leaf.shape, None))
                continue
            if is_traceable(leaf):
                try:
                    arguments.append(value := as_traceable(leaf))
                except OverflowError as error:
                    raise OpValueError(f"jit: {error}; pass it as a float, or make the argument static") from None
                given.append(leaf)
                kind = "number" if is_number(leaf) else value.shape == () and is_scalar(leaf)
                key.append((kind, value.dtype, value.shape, value.dtype.names and spec_of(value)))
            else:
                key.append(leaf if type(leaf) is Static else Static(leaf, is_declared=False))
        signature = tuple(key)
        traced = self._cache.get(signature)
        if traced and traced.layouts is not None:
            thread_state.write_count += 1  # A jitted caller now depends on layouts too.
            if traced.layouts != (layouts := tuple(map(is_c_contiguous, given))):
                signature += layouts
                traced = self._cache.get(signature)
        if traced is None:
            traced = self._trace(leaves, structure, bool(kwargs), arguments)
            self._store(signature, traced)
        return traced, given, arguments

    def _trace(self, leaves: list[Any], structure: trees.Structure, has_kwargs: bool, arguments: list[Any]) -> _Traced:
        places = [place for place, leaf in enumerate(leaves) if is_traceable(leaf)]
        given, name = [leaves[place] for place in places], name_of(self._function)

        def on_tensors(*tensors: Any) -> Any:
            with lend(given, tensors, name) as arrays:
                by_place = dict(zip(places, arrays, strict=True))
                values = (by_place.get(p, v.value if type(v) is Static else v) for p, v in enumerate(leaves))
                tree = trees.unflatten(structure, values)
                result = self._function(*tree[0], **tree[1]) if has_kwargs else self._function(*tree)
                return read_all(result), find_written(arrays)

        numbers, write_count = [index for index, leaf in enumerate(given) if is_number(leaf)], thread_state.write_count
        function = trace(on_tensors, list(map(spec_of, arguments)), name, numbers)
        set_compiler([function], self._compile)
        assert function.structure is not None
        function.structure, written = function.structure[2]
        layouts = tuple(map(is_c_contiguous, given)) if thread_state.write_count > write_count else None
        return _Traced(function, written[1] if written else (), layouts)

    def _store(self, signature: Any, traced: _Traced) -> None:
        function = traced.function
        if any(isinstance(value, Tracer) for value in function.captured):  # Tracers expire with their transform.
            return
        if function.foreign_calls:  # One of its constants may come from another thread's read or draw.
            return
        with self._lock:
            self._cache[signature] = traced
            while len(self._cache) > self._cache_size:
                del self._cache[next(iter(self._cache))]


_COMMON_DTYPES = frozenset(map(np.dtype, "?bhilqBHILQefdFD"))
"""Arrays of these need no conversion. Skipping it saves 10% of a small compiled training step."""


def _run(function: Function, arguments: list[Any]) -> tuple[Any, list[Any]]:
    """Return the nested result and the graph's flat outputs."""
    is_plain = not any([isinstance(value, Tracer) for value in arguments])  # noqa: C419
    if is_plain and not function.captured and not function.is_stateful and not watchers:
        outputs = (function.compiled or running.get_program(function))(*arguments)
    elif running.is_traced(function, arguments := arguments + function.captured):
        outputs = copy_if_shared(running.interpret(function, arguments), arguments)
        return trees.unflatten(function.structure, map(wrap, outputs)), outputs
    else:
        outputs = running.get_program(function)(*arguments)
    return trees.unflatten(function.structure, outputs), outputs


def _writes_what_others_read(function: Function) -> bool:
    """Whether it changes state, and uses a variable that other threads read, and only read, while it was traced."""
    calls = function.foreign_calls
    return (
        all(call.is_read for call in calls)
        and any(call.handle is value for call in calls for value in function.captured)
        and any(node.op.is_stateful and not node.op.outputs for node in every_node([function]))
    )


def jit(
    function: Callable[..., Any],
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    cache_size: int = 64,
    backend: BackendName = "numpy",
) -> Jitted:
    """Compile a function: trace it into a graph, optimise that, and run the graph in its place.

    The function is traced once for each combination of dtypes, shapes and static arguments, so its Python side effects
    happen only then. An object that is an argument, such as a method's `self`, leads to a new trace whenever what it
    holds has changed. Arrays that it uses without being passed them are frozen at tracing; variables are not.

    Args:
        function: Takes and returns arrays, perhaps nested in tuples, lists, dicts and dataclasses.
        static_argnums: The positions of arguments that are not traced, so that Python can branch on them. They must be
            hashable, and each new value leads to a new trace.
        static_argnames: The same, by name.
        cache_size: How many of the most recent traces are kept.
        backend: `"native"` compiles to machine code, which takes longer at first and runs faster.

    Returns:
        A function with the same parameters. Its methods `graph`, `source` and `explain` show what runs.
    """
    numbers = (static_argnums,) if isinstance(static_argnums, int) else static_argnums
    names = (static_argnames,) if isinstance(static_argnames, str) else static_argnames
    return Jitted(function, numbers, names, cache_size, backend)

"""`to_torch` and `to_jax`: any function that Opwright can trace, as a function of a framework's arrays."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.arrays.boundaries import call_on_arrays
from opwright.core import trees
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import OpTypeError, TracerError
from opwright.core.inference import Spec
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.frameworks.adapter import Adapter
from opwright.frameworks.computations import Computation
from opwright.graph.ir import Function, every_node
from opwright.graph.tracing import name_of


def to_torch(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of NumPy arrays into one of PyTorch's tensors, which autograd, `torch.func` and compilers take.

    Args:
        function: Any function that `jit` can trace and that changes no state, such as a loaded model's signature. It
            is traced once for each set of dtypes, shapes and other arguments.

    Returns:
        A function with the same parameters. Its arguments and its result may be nested.
    """
    return _make_layer(importlib.import_module("opwright.frameworks.torch").ADAPTER, function)


def to_jax(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of NumPy arrays into one of JAX's arrays, which JAX's transforms take.

    Args:
        function: Any function that `jit` can trace and that changes no state, such as a loaded model's signature. It
            is traced once for each set of dtypes, shapes and other arguments.

    Returns:
        A function with the same parameters. Its arguments and its result may be nested.
    """
    return _make_layer(importlib.import_module("opwright.frameworks.jax").ADAPTER, function)


def _make_layer(adapter: Adapter, function: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(function):
        raise OpTypeError(f"to_{adapter.name} takes a function, got {type(function).__name__}")

    @functools.lru_cache(maxsize=256)
    def find_call(structure: trees.Structure, constants: tuple[Any, ...], keys: tuple[Any, ...]) -> FunctionCall:
        return FunctionCall(function, structure, dict(constants))

    def layer(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = trees.flatten((args, kwargs))
        peers = [leaf for leaf in leaves if adapter.is_array(leaf)]
        arrays, constants = [], {}
        for place, leaf in enumerate(leaves):
            if adapter.is_array(leaf):
                arrays.append(leaf)
            elif isinstance(leaf, np.ndarray):
                arrays.append(adapter.from_numpy(as_operand(leaf), peers))
            else:
                constants[place] = adapter.read_static(leaf)
        call = find_call(structure, tuple(constants.items()), tuple(map(trees.exact_key, constants.values())))
        results = adapter.apply(call, arrays)
        return trees.unflatten(call.result_structures[len(results)], results)

    wrapped = adapter.wrap_layer(layer)
    wrapped.__name__, wrapped.__doc__ = name_of(function), function.__doc__
    return wrapped


class FunctionCall(Computation):
    """A call of a user's function, with all but its arrays fixed."""

    def __init__(self, function: Callable[..., Any], structure: trees.Structure, constants: dict[int, Any]) -> None:
        self._function, self._structure, self._constants = function, structure, constants
        self.name = name_of(function)
        self.result_structures: dict[int, trees.Structure] = {}
        """How the function nests its results, by their number."""

    def run(self, *arrays: Any) -> list[Any]:
        remaining = iter(arrays)
        places = range(len(arrays) + len(self._constants))
        leaves = [self._constants[place] if place in self._constants else next(remaining) for place in places]
        # The function may write to its arguments, and the framework's memory has to stay as it is.
        leaves = [leaf.copy() if isinstance(leaf, np.ndarray) else leaf for leaf in leaves]
        args, kwargs = trees.unflatten(self._structure, leaves)
        results, structure = trees.flatten(call_on_arrays(self._function, *args, **kwargs))
        if self.result_structures.setdefault(len(results), structure) != structure:
            raise TracerError(f"{self.name} has to nest its results in the same way for arrays of every shape")
        return list(map(as_operand, results))

    def trace(self, specs: Sequence[Spec]) -> Function:
        graph = super().trace(specs)
        if any(isinstance(value, Tracer) for value in graph.captured):
            raise TracerError(f"{self.name} uses a value that one of Opwright's own transforms is following")
        for node in every_node([graph]):
            uses_variable = any(tensor.dtype == RESOURCE for tensor in node.operands)
            has_effect = node.op.is_stateful and not node.functions and "reads_state" not in node.op.traits
            if has_effect and (uses_variable or "random" in node.op.traits):
                raise TracerError(
                    f"{self.name} calls {node.op.name}, which changes state. A framework may drop or repeat a call, "
                    "so pass random numbers in as arguments, and return new values in place of assigning them"
                )
        return graph

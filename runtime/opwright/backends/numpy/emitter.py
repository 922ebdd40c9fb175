"""Writing a function as straight-line Python that calls kernels directly.

No text of the graph reaches the source: names are made here, and strings and arrays are bound beside it.
"""

from __future__ import annotations

import heapq
import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from opwright.backends.numpy.fused import Fused
from opwright.core import shapes
from opwright.core.dtypes import STRING, name_of
from opwright.core.errors import KERNEL_ERRORS, MissingKernelError
from opwright.core.ownership import copy_if_shared
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.execution import LARGE
from opwright.dispatch.kernels import cast, cast_outputs, kernel_for
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function, find_last_uses
from opwright.graph.shortcuts import Shortcut, Transposed, shortcut_for
from opwright.system.float_warnings import silent_context

KernelWrapper = Callable[[Node, Callable[..., Any]], Callable[..., Any]]


class Program:
    """A function that was compiled to Python. `source` is its code, and an error in it names the node at fault."""

    def __init__(self, source: str, namespace: dict[str, Any], nodes: dict[int, Node]) -> None:
        self.source, self._nodes, self._namespace = source, nodes, namespace
        exec(compile(source, "<opwright graph>", "exec"), namespace)  # noqa: S102
        self._main = namespace["main"]

    def __call__(self, *arguments: Any) -> list[Any]:
        try:
            return copy_if_shared(self._main(*arguments), arguments)
        except KERNEL_ERRORS as error:
            explained = self._add_node_to_error(error)
            raise explained from (error.__cause__ if explained is error else error)

    def _add_node_to_error(self, error: Exception) -> Exception:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is self._namespace]
        return self._nodes[lines[-1]].explain(error) if lines and lines[-1] in self._nodes else error


def emit(
    function: Function,
    wrap_kernel: KernelWrapper | None = None,
    is_quiet: bool = False,
    compiled: Mapping[Function, Callable[..., Any]] = MappingProxyType({}),
) -> Program:
    """Write an optimised function as Python, and compile that.

    Args:
        function: The function. Its callees are written too.
        wrap_kernel: Given each node and the function that it calls, returns what to call instead: to time it, say.
        is_quiet: Whether the caller silences floating-point warnings, so that `quiet` kernels need not.
        compiled: What to call in place of those callees that another back end has compiled.
    """
    emitter, skipped = _Emitter(wrap_kernel, is_quiet, compiled), set(every_function(compiled))
    for each in reversed(every_function([function])):
        if each is function or not (each.is_pointwise or each in skipped):
            emitter.define(each, "main" if each is function else None)
    return Program("\n".join(emitter.lines), emitter.namespace, emitter.nodes)


class _Variables:
    """The names of local variables. A name is used again once its tensor is no longer needed."""

    def __init__(self) -> None:
        self._numbers: dict[Tensor, int] = {}
        self._free: list[int] = []

    def __contains__(self, tensor: Tensor) -> bool:
        return tensor in self._numbers

    def name(self, tensor: Tensor) -> str:
        if tensor not in self._numbers:
            self._numbers[tensor] = heapq.heappop(self._free) if self._free else len(self._numbers)
        return f"v{self._numbers[tensor]}"

    def release(self, tensor: Tensor) -> str:
        number = self._numbers.pop(tensor)
        heapq.heappush(self._free, number)
        return f"v{number}"


class _Emitter:
    def __init__(self, wrap_kernel: KernelWrapper | None, is_quiet: bool, compiled: Mapping[Function, Any]) -> None:
        self.lines: list[str] = []
        self.nodes: dict[int, Node] = {}
        """The node that each line of the source computes, by line number."""
        self.namespace: dict[str, Any] = {"__name__": "opwright.graph.emitted", "asarray": np.asarray}
        self._wrap_kernel, self._is_quiet, self._compiled = wrap_kernel, is_quiet, compiled
        self._names: dict[tuple[int, str], str] = {}
        self._counts: dict[str, int] = {}

    def _bind(self, value: Any, stem: str) -> str:
        """Put `value` in the program's namespace, and return its name. A graph function is named as its `def` is."""
        stem = "function" if isinstance(value, Function) else stem
        if (key := (id(value), stem)) not in self._names:
            count = self._counts[stem] = self._counts.get(stem, -1) + 1
            self._names[key] = name = f"{stem}__{count}" if count else stem
            self.namespace[name] = value
        return self._names[key]

    def define(self, function: Function, name: str | None) -> None:
        """Append the `def` for one function."""
        variables = _Variables()
        constants = {node.results[0]: node.attrs["value"] for node in function.nodes if node.op is CONST}
        last_use = find_last_uses(function)

        def expression_for(value: Any) -> str:
            if value is None or type(value) is list:
                return "None" if value is None else f"[{', '.join(map(expression_for, value))}]"
            return self._bind(constants[value], "constant") if value in constants else variables.name(value)

        parameters = ", ".join(map(expression_for, function.inputs))
        self.lines.append(f"def {name or self._bind(function, 'function')}({parameters}):")
        for tensor in function.inputs if name else ():
            if _may_be_scalar(tensor):
                self.lines.append(f"    {expression_for(tensor)} = asarray({expression_for(tensor)})")
        if any(map(self._needs_silence, function.nodes)):
            self.lines.append(f"    silent = {self._bind(silent_context, 'silent_context')}()")
        for node in function.nodes:
            if node.op is CONST:
                continue
            fused = next((callee for callee in node.functions if callee.is_pointwise), None)
            compiled = next((self._compiled[callee] for callee in node.functions if callee in self._compiled), None)
            if compiled:
                call = f"{self._bind(compiled, 'compiled')}(*{expression_for(node.operands)})"
            elif fused:
                self.lines.append(f"    operands = {expression_for(node.operands)}")
                call = self._fused_call(node, fused)
            elif shortcut := shortcut_for(node):
                call = self._shortcut_call(node, shortcut, expression_for)
            else:
                call = self._kernel_call(node, expression_for)
            dead = {variables.release(t) for t in node.operands if t in variables and last_use[t] is node}
            if fused:  # Dead names are deleted first, so that the executor may reuse those arrays for its results.
                self._delete(dead)
                dead = set()
            targets = list(map(expression_for, node.results))
            target = targets[0] if node.op.returns_one_value else f"[{', '.join(targets)}]"
            self.lines.append(f"    {target} = {call}" if targets else f"    {call}")
            if not (fused or compiled):  # Such a call names the node at fault by itself.
                self.nodes[len(self.lines)] = node
            unused = {variables.release(tensor) for tensor in node.results if tensor not in last_use}
            self._delete(dead.difference(targets) | unused)
        self.lines += [f"    return {expression_for(function.outputs)}", ""]

    def _delete(self, names: set[str]) -> None:
        if names:
            self.lines.append(f"    del {', '.join(sorted(names))}")

    def _needs_silence(self, node: Node) -> bool:
        return node.is_quiet and not self._is_quiet

    def _write_call(self, node: Node, callee: str, arguments: Iterable[str]) -> str:
        if self._needs_silence(node):
            return f"silent.run({', '.join([callee, *arguments])})"
        return f"{callee}({', '.join(arguments)})"

    def _bind_kernel(self, node: Node, kernel: Callable[..., Any], stem: str) -> str:
        return self._bind(self._wrap_kernel(node, kernel) if self._wrap_kernel else kernel, stem)

    def _fused_call(self, node: Node, function: Function) -> str:
        names = ", ".join(member.op.function.__name__ for member in function.nodes if member.op is not CONST)
        return f"{self._bind_kernel(node, Fused(function), 'fused')}(operands)  # {names}"

    def _shortcut_call(self, node: Node, shortcut: Shortcut, expression_for: Callable[[Any], str]) -> str:
        run, *arguments = shortcut
        callee = self._bind_kernel(node, run, f"{node.op.function.__name__}_kernel")

        def argument(value: Any) -> str:
            if type(value) is Transposed:
                return f"{expression_for(value.tensor)}.T"
            return expression_for(value) if type(value) in (Tensor, list) else self._bind(value, "decoded")

        return self._write_call(node, callee, map(argument, arguments))

    def _find_kernel(self, node: Node) -> Callable[..., Any] | None:
        """Return the node's kernel, or `None` if the op's function has to check the call when it runs."""
        if not node.is_checked:
            return None
        try:
            kernel = kernel_for(node.op, [tensor.dtype for tensor in node.operands], node.device)
        except MissingKernelError:  # The node may never run, so the error is left for run time.
            return None
        is_silenced_twice = kernel is node.op.kernel and "quiet" in node.op.traits and (self._is_quiet or node.is_quiet)
        return getattr(kernel, "__wrapped__", kernel) if is_silenced_twice else kernel

    def _kernel_call(self, node: Node, expression_for: Callable[[Any], str]) -> str:
        op, stem, kernel = node.op, node.op.function.__name__, self._find_kernel(node)
        arguments = list(map(expression_for, node.inputs))
        arguments += [f"{attr.keyword}={self._attr(node.attrs[attr.keyword], attr.allowed)}" for attr in op.parameters]
        if kernel is None:
            callee = self._bind_kernel(node, op.function, f"{stem}_checked")
            arguments += [f"device={self._bind(node.device, 'device')}"] if node.device else []
        else:
            callee = self._bind_kernel(node, kernel, f"{stem}_kernel")
            unbounded = [expression_for(tensor) for tensor in dict.fromkeys(node.operands) if _may_be_large(tensor)]
            # If the arrays turn out to be large, the op's function shares the call among threads.
            if op.is_elementwise and unbounded and not node.device and not self._wrap_kernel:
                is_small = " and ".join(f"{name}.size < {LARGE}" for name in unbounded)
                callee = f"({callee} if {is_small} else {self._bind(op.function, f'{stem}_checked')})"
        call = self._write_call(node, callee, arguments)
        if node.functions or not node.results:  # A callee's results already have their dtypes.
            return call
        if not op.returns_one_value:
            return f"{self._bind(_make_flattener(node), 'flat')}({call})"
        dtype = node.results[0].dtype
        converter = self._bind(cast, "cast") if dtype == STRING or dtype.names else "asarray"
        return f"{converter}({call}, {self._bind(dtype, name_of(dtype))})"

    def _attr(self, value: Any, allowed: tuple[Any, ...]) -> str:
        if type(value) is tuple:
            return f"({''.join(f'{self._attr(item, allowed)}, ' for item in value).rstrip()})"
        is_plain = value is None or type(value) in (bool, int) or (type(value) is float and math.isfinite(value))
        if is_plain or (type(value) is str and value in allowed):
            return repr(value)
        return self._bind(value, name_of(value) if isinstance(value, np.dtype) else "attr")


def _make_flattener(node: Node) -> Callable[[Any], list[Any]]:
    """Return a function that turns a kernel's several results into a flat list of arrays of the declared dtypes."""
    op, dtypes = node.op, unflatten([tensor.dtype for tensor in node.results], node.outputs)
    return lambda result: [
        np.asarray(value) if isinstance(value, np.generic) else value
        for value in flatten(op.split(cast_outputs(op, result, dtypes)))
    ]


def _may_be_scalar(tensor: Tensor) -> bool:
    return not tensor.shape and not tensor.dtype.names


def _may_be_large(tensor: Tensor) -> bool:
    return not tensor.dtype.names and not shapes.is_known(tensor.shape)

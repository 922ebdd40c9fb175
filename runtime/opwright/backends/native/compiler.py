"""The native back end's compiler: the usual passes, then machine code for all that reduces to primitives."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

from opwright.backends.native.executable import Executable
from opwright.backends.native.partitioning import partition
from opwright.backends.numpy import compiler
from opwright.backends.numpy.emitter import emit
from opwright.graph import passes
from opwright.graph.ir import Function, Node
from opwright.system.float_warnings import quiet


def _explain(parts: int, left_out: dict[Node, str]) -> str:
    if not left_out:
        return "Every node is machine code."
    lines = [f"  {node.name} ({node.op.name}): {reason}" for node, reason in left_out.items()]
    return "\n".join([f"Machine code in {parts} part{'s' * (parts != 1)}. These nodes run on NumPy:", *lines])


def _call_on_used(run: Callable[..., list[Any]], are_used: list[bool], *arguments: Any) -> list[Any]:
    return run(*itertools.compress(arguments, are_used))


class Program:
    """A function whose passes have run, compiled. Like all machine code, it gives no floating-point warnings."""

    def __init__(self, function: Function) -> None:
        passes.merge_duplicates(function)
        passes.remove_dead_code(function)
        # A variable whose value has become a constant is still an argument, which machine code could not take.
        used = {tensor for node in function.nodes for tensor in node.operands}.union(function.outputs)
        are_used = [tensor in used for tensor in function.inputs]
        function.inputs = list(itertools.compress(function.inputs, are_used))
        programs, left_out = partition(function)
        self.explanation = _explain(len(programs), left_out)
        parts = {part: Executable(part, program) for part, program in programs.items()}
        self.source = "\n\n".join(part.source for part in parts.values())
        self.run: Callable[..., list[Any]]
        if function in parts:
            self.run = parts[function]
        else:
            glue = emit(function, is_quiet=True, compiled=parts)
            self.run, self.source = quiet(glue), f"{glue.source}\n{self.source}"
        if not all(are_used):
            self.run = functools.partial(_call_on_used, self.run, are_used)

    def __call__(self, *arguments: Any) -> list[Any]:
        return self.run(*arguments)


def compile_function(function: Function) -> Program:
    function = compiler.copy_and_inline(function)
    compiler.simplify_fully(function)
    return Program(function)

"""Compiling a trained model: for the present values of its weights, and with rewrites that change rounding."""

from __future__ import annotations

import operator
from typing import Any

from opwright.graph import compiler, passes
from opwright.graph.emitting import Program, emit
from opwright.graph.ir import Function

_VALUE = operator.attrgetter("value")


def tune(function: Function) -> None:
    """The passes for models, in order. They take a function that `compiler.simplify_fully` has been through."""
    passes.infer_item_shapes(function)
    passes.absorb_borders(function)
    for apply in (passes.fold_scales, passes.fuse_layers):
        passes.remove_dead_code(function)  # a dead node would count as a use
        apply(function)
    passes.merge_gates(function)
    passes.spread_constants(function)


class TunedProgram:
    """Runs as a `Program` does. Once a variable that it took for constant has changed, it takes none for constant."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._current = self._compiled(may_freeze=True)

    def _compiled(self, may_freeze: bool) -> tuple[Program, list[Any], list[Any]]:
        function = compiler.opened(self._function)
        frozen = passes.freeze_variables(function) if may_freeze else {}
        compiler.simplify_fully(function)
        tune(function)
        compiler.finish(function)
        return emit(function), list(frozen), list(frozen.values())

    def __call__(self, *arguments: Any) -> list[Any]:
        program, handles, values = self._current
        # A variable never writes to an array that anyone else holds, so a change shows as another array.
        if handles and not all(map(operator.is_, map(_VALUE, handles), values)):
            self._current = self._compiled(may_freeze=False)
            program = self._current[0]
        return program(*arguments)

"""Compiling a trained model: for the present values of its weights, and with rewrites that change rounding."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from opwright.backends.numpy import compiler
from opwright.backends.numpy.blas_threads import prefers_serial_blas
from opwright.backends.numpy.emitter import emit
from opwright.graph import passes
from opwright.graph.ir import Function
from opwright.graph.passes import models
from opwright.parallel.blas import serial_blas
from opwright.system.float_warnings import quiet

_VALUE = operator.attrgetter("value")


def simplify_model(function: Function, may_freeze: bool = True) -> tuple[Function, dict[Any, Any]]:
    """A copy after the passes for models that serve every back end, and the variable values that it assumes."""
    function = compiler.copy_and_inline(function)
    frozen = models.freeze_variables(function) if may_freeze else {}
    compiler.simplify_fully(function)
    models.infer_item_shapes(function)
    models.sink_transposes(function)
    models.absorb_borders(function)
    return function, frozen


def optimise_model(function: Function, may_freeze: bool = True) -> tuple[Function, dict[Any, Any]]:
    """As `simplify_model`, and then with the passes that save calls of NumPy."""
    function, frozen = simplify_model(function, may_freeze)
    for apply in (models.merge_gates, models.fold_scales, models.fuse_layers):
        passes.remove_dead_code(function)  # A dead node would count as a user, and so block a match.
        apply(function)
    models.spread_constants(function)
    compiler.merge_and_fuse(function)
    return function, frozen


def _run_with_serial_blas(program: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
    with serial_blas():
        return program(*arguments)


class ModelProgram:
    """A compiled model. Like TensorFlow, it gives no floating-point warnings.

    It treats the variables that it only reads as constants. If one changes, it is compiled again without doing so.
    """

    shapes_specialised = 4
    """For how many shapes of its feeds a model is compiled apart."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._current = self.build(function, may_freeze=True)

    @staticmethod
    def build(function: Function, may_freeze: bool) -> tuple[Callable[..., list[Any]], dict[Any, Any]]:
        """The program, and the variable values that it assumes. Another back end overrides this."""
        function, frozen = optimise_model(function, may_freeze)
        program: Callable[..., list[Any]] = quiet(emit(function, is_quiet=True))
        if prefers_serial_blas(function):
            program = functools.partial(_run_with_serial_blas, program)
        return program, frozen

    def __call__(self, *arguments: Any) -> list[Any]:
        program, frozen = self._current
        # A variable never writes to an array that anyone else holds, so a change shows as another array.
        if frozen and not all(map(operator.is_, map(_VALUE, frozen), frozen.values())):
            program, _ = self._current = self.build(self._function, may_freeze=False)
        return program(*arguments)

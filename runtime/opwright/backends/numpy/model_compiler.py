"""Compiling a trained model: for the present values of its weights, and with rewrites that change rounding."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from opwright.backends.numpy import compiler
from opwright.backends.numpy.emitter import emit
from opwright.core.op import op_of
from opwright.graph import passes
from opwright.graph.ir import Function, every_function
from opwright.graph.passes import models
from opwright.parallel.blas import serial_blas
from opwright.system.float_warnings import quiet
from opwright_ops import raw

_VALUE = operator.attrgetter("value")
_CONVOLUTIONS = frozenset(map(op_of, (raw.Conv2D, raw.Conv2DLayer, raw.Conv3D, raw.Conv2DBackpropInput)))
_PRODUCTS = frozenset(map(op_of, (raw.MatMul, raw.BatchMatMul, raw.BatchMatMulV2)))
_WAKES_BLAS = 2**18
"""About how many multiplications make BLAS use its threads."""
_HEAVY_WORK, _HEAVY_WEIGHTS = 2**22, 2**20
_GUESSED_SIZE = 64


def optimise_model(function: Function, may_freeze: bool = True) -> tuple[Function, dict[Any, Any]]:
    """As `compiler.optimise`, with the passes for models; and the values that its variables have to keep."""
    function = compiler.copy_and_inline(function)
    frozen = models.freeze_variables(function) if may_freeze else {}
    compiler.simplify_fully(function)
    models.infer_item_shapes(function)
    models.sink_transposes(function)
    models.absorb_borders(function)
    for apply in (models.merge_gates, models.fold_scales, models.fuse_layers):
        passes.remove_dead_code(function)  # a dead node would count as a use
        apply(function)
    models.spread_constants(function)
    compiler.merge_and_fuse(function)
    return function, frozen


def _is_better_with_serial_blas(function: Function) -> bool:
    """Whether the threads of BLAS would be woken mostly by convolutions, which ours share, or by modest products.

    Once woken they spin for a tenth of a second on the cores of ours, and on a busy machine each call waits for them.
    """
    heavy = modest = 0
    for node in (node for each in every_function([function]) for node in each.nodes):
        if node.op in _CONVOLUTIONS or node.op in _PRODUCTS:
            filter, result = node.inputs[1].shape or (None, None), node.results[0].shape or (None, None)
            weights = _size(filter if node.op in _CONVOLUTIONS else filter[-2:])
            work = weights * _size(result[:-1])
            if node.op in _PRODUCTS and (work >= _HEAVY_WORK or weights >= _HEAVY_WEIGHTS):
                heavy += work
            elif work >= _WAKES_BLAS:
                modest += work
    return modest > heavy


def _run_with_serial_blas(program: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
    with serial_blas():
        return program(*arguments)


def _size(shape: Any) -> int:
    return math.prod(_GUESSED_SIZE if size is None else size for size in shape)


class ModelProgram:
    """Runs as a `Program` does, but like TensorFlow reports no floating-point fault.

    Once a variable that it took for constant has changed, it takes none for constant.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._current = self._compiled(may_freeze=True)

    def _compiled(self, may_freeze: bool) -> tuple[Callable[..., list[Any]], list[Any], list[Any]]:
        function, frozen = optimise_model(self._function, may_freeze)
        program: Callable[..., list[Any]] = quiet(emit(function, is_quiet=True))
        if _is_better_with_serial_blas(function):
            program = functools.partial(_run_with_serial_blas, program)
        return program, list(frozen), list(frozen.values())

    def __call__(self, *arguments: Any) -> list[Any]:
        program, handles, values = self._current
        # A variable never writes to an array that anyone else holds, so a change shows as another array.
        if handles and not all(map(operator.is_, map(_VALUE, handles), values)):
            self._current = self._compiled(may_freeze=False)
            program = self._current[0]
        return program(*arguments)

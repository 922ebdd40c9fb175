"""From a graph function to a program: the passes, in order, then emission."""

from __future__ import annotations

from opwright.backends.numpy.emitter import Program, emit
from opwright.graph import passes
from opwright.graph.ir import Function, every_function


def optimise(function: Function) -> Function:
    """A copy that computes the same values, faster. It is for running, not for differentiating."""
    function = copy_and_inline(function)
    simplify_fully(function)
    merge_and_fuse(function)
    return function


def copy_and_inline(function: Function) -> Function:
    """A copy with its calls inlined, in which each function that is left has one use."""
    function = function.copy()
    passes.inline_calls(function)
    if _has_callees(function):
        passes.clone_functions(function)
    return function


def _has_callees(function: Function) -> bool:
    return len(every_function([function])) > 1


def simplify_fully(function: Function) -> None:
    has_callees = _has_callees(function)
    passes.infer_shapes(function)
    passes.lower(function)
    passes.forget_gradients(function)
    passes.fold_constants(function)
    if has_callees:  # each of these can uncover more for the others
        passes.inline_calls(function)
        passes.simplify(function)
        passes.prune_signatures(function)
        passes.hoist_invariants(function)
        passes.infer_shapes(function)
        passes.fold_constants(function)
        passes.inline_calls(function)
    passes.simplify(function)


def merge_and_fuse(function: Function) -> None:
    """The passes that leave nothing for others to match."""
    passes.broadcast_channels(function)
    passes.merge_duplicates(function)
    passes.remove_dead_code(function)
    passes.fuse_pointwise(function)


def compile_function(function: Function) -> Program:
    return emit(optimise(function))

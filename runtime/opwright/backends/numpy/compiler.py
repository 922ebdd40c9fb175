"""The NumPy back end: it runs the passes in order, and then writes the function as Python."""

from __future__ import annotations

from opwright.backends.numpy.emitter import Program, emit
from opwright.graph import passes
from opwright.graph.ir import Function


def compile_function(function: Function) -> Program:
    """Optimise a copy of `function`, and write that as Python."""
    function = copy_and_inline(function)
    simplify_fully(function)
    merge_and_fuse(function)
    return emit(function)


def copy_and_inline(function: Function) -> Function:
    """Return a copy with its calls inlined, in which each remaining callee has one use."""
    function = function.copy()
    passes.inline_calls(function)
    passes.clone_functions(function)
    return function


def simplify_fully(function: Function) -> None:
    """Lower, fold and simplify a function from `copy_and_inline`, in place."""
    has_callees = any(node.functions for node in function.nodes)
    passes.infer_shapes(function)
    passes.lower(function)
    passes.forget_gradients(function)
    passes.fold_constants(function)
    if has_callees:  # Each of these passes can uncover more work for the others.
        passes.inline_calls(function)
        passes.simplify(function)
        passes.prune_signatures(function)
        passes.hoist_invariants(function)
        passes.infer_shapes(function)
        passes.fold_constants(function)
        passes.inline_calls(function)
    passes.simplify(function)


def merge_and_fuse(function: Function) -> None:
    """Run the last passes. Fusion hides nodes inside calls, so no pattern can be matched afterwards."""
    passes.broadcast_channels(function)
    passes.merge_duplicates(function)
    passes.remove_dead_code(function)
    passes.fuse_pointwise(function)

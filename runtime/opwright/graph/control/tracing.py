"""What each trace does with a control-flow op."""

from __future__ import annotations

import functools
from typing import Any

from opwright.arrays.boundaries import call_on_arrays
from opwright.autodiff.batching.vmap import BatchTrace
from opwright.autodiff.forward import ForwardTrace, ForwardTracer, transpose_pullback
from opwright.autodiff.linearity import LinearityProof, require_linear_rules
from opwright.autodiff.recomputation import FirstRun, SecondRun
from opwright.autodiff.reverse import ReverseTrace
from opwright.core import trees
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Trace, flatten
from opwright.dispatch.calls import failure
from opwright.graph.control.batching import run_on_batches
from opwright.graph.control.concreteness import is_building, is_concrete
from opwright.graph.control.gradients import linearize
from opwright.graph.control.linearity import prove_call
from opwright.graph.control.staging import stage
from opwright.graph.control.variable_reads import only_reads, run_on_values, written_handles
from opwright.graph.control_forms import CALLS, LOOPS, Control, check_dtypes, result_specs
from opwright.graph.ir import Compiler, Function, Graph, set_compiler
from opwright.kernels.control_flow import functional as kernels


def apply_control_op(
    compiler: Compiler, trace: Trace, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None
) -> Any:
    """Handle a call of a control-flow op for `trace`. `compiler` is for the functions that `vmap` runs on arrays."""
    attrs = trees.map_leaves(_adapt_function, attrs)
    call = Control.of(op, inputs, attrs)
    if not isinstance(trace, Graph):
        # If the predicate has a value, Python picks the path, and the ops inside are traced like any others.
        if call.family is CALLS or (call.selector is not None and is_concrete(call.selector)):
            assert op.kernel is not None
            return op.kernel(*inputs, **attrs)
        if call.family is LOOPS and not is_building(flatten(inputs)):
            condition, body = call.functions
            state = call.arguments
            while is_concrete(holds := kernels.evaluate_condition(condition, state)):
                if not kernels.is_true(holds):
                    return state
                state = kernels.run_body(body, state)
            call = call._replace(arguments=state)
    try:
        staged = stage(call)
        for function in staged.functions if "Tout" in attrs else ():
            check_dtypes(function.outputs, attrs["Tout"], f"function {function.name!r}")
    except KERNEL_ERRORS as error:
        raise failure(op, name, error) from error
    if len(staged.arguments) > len(call.arguments):  # A captured value may belong to an inner trace.
        return staged.run(name, device)[: len(call.arguments) if call.family is LOOPS else None]
    if isinstance(trace, ReverseTrace):
        return _apply_in_reverse_mode(trace, staged)
    if isinstance(trace, ForwardTrace):
        return _apply_in_forward_mode(trace, staged)
    if isinstance(trace, LinearityProof):
        return prove_call(trace, staged)
    if op.is_stateful and isinstance(trace, (BatchTrace, FirstRun, SecondRun)) and only_reads(staged):
        return run_on_values(staged, name, device)
    _, inputs, changed = staged.to_op_call()
    attrs = attrs | changed
    if not isinstance(trace, BatchTrace):
        return trace.apply(op, inputs, attrs, name, device)
    if trace.is_empty:
        return trace.no_examples(op, [result_specs(op, inputs, attrs)])

    set_compiler(staged.functions, compiler)

    def run_looped() -> Any:
        return trace.loop_over_batch(
            op, inputs, lambda *example: op.function(*example, **attrs), written_handles(staged)
        )

    return run_on_batches(trace, staged, run_looped) or run_looped()


def _adapt_function(attr: Any) -> Any:
    """Wrap a user's Python function, which expects traced arrays, so that it can be called on bare tracers."""
    if not callable(attr) or isinstance(attr, Function):
        return attr
    return functools.wraps(attr, updated=())(functools.partial(call_on_arrays, attr))


def _apply_in_reverse_mode(trace: ReverseTrace, call: Control) -> list[Any]:
    arguments = [trace.watch_handle(argument) for argument in call.arguments]
    values = [trace.unwrap(value) if trace.owns(value) else trace.snapshots.take(value) for value in arguments]
    places = [place for place, argument in enumerate(arguments) if trace.owns(argument)]
    with trace.suspend():
        results, depends, pullback = linearize(
            call._replace(selector=trace.unwrap(call.selector), arguments=values), places
        )
    return trace.record(pullback, [arguments[place] for place in places], results, depends)


def _apply_in_forward_mode(trace: ForwardTrace, call: Control) -> list[Any]:
    tracers = {place: argument for place, argument in enumerate(call.arguments) if trace.owns(argument)}
    beneath = call._replace(selector=trace.unwrap(call.selector), arguments=list(map(trace.unwrap, call.arguments)))
    with require_linear_rules():
        results, depends, pullback = linearize(beneath, list(tracers))
    places = [place for place, flag in enumerate(depends) if flag]
    tangents = transpose_pullback(pullback, results, places, [tracer.tangent for tracer in tracers.values()])
    return [v if t is None else ForwardTracer(trace, v, t) for v, t in zip(results, tangents, strict=True)]

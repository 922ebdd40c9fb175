"""Reverse mode through staged branches and loops.

A function is split into a forward part, which also returns the values that the backward part reads, and that
backward part. Nothing runs twice, so stateful ops are safe, and both parts are ordinary control flow that can
be differentiated again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from opwright.autodiff.op_rules import Pullback, spread_rules
from opwright.autodiff.reverse import ReverseTrace, Unsummed
from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, VARIANT, is_differentiable
from opwright.core.errors import MissingGradientError
from opwright.core.inference import Spec
from opwright.graph.control.dependence import Dependence
from opwright.graph.control.staging import stage
from opwright.graph.control_forms import LOOPS, Control, is_invariant
from opwright.graph.ir import CONST, Function, Node, Tensor, spec_of
from opwright.graph.passes.dead_code import remove_dead_code
from opwright.graph.passes.hoisting import find_invariant_nodes
from opwright.graph.passes.rewriting import make_function
from opwright.graph.running import interpret
from opwright.graph.specs import element_shape, without_value
from opwright.graph.tracing import TracedFunction
from opwright.rules.list.items import zeros_like_list
from opwright.rules.sparse_cotangents import SparseCotangent, scatter_slices
from opwright_ops import raw


class _SplitFunction(NamedTuple):
    """A function as a forward part and a backward part."""

    forward: Function
    """Returns the function's results, then `saved`."""
    backward: Function
    """Takes the cotangents of the results that depend on a chosen parameter, then `reads`."""
    depends: list[bool]
    reads: list[Tensor]
    saved: list[Tensor]
    """The tensors in `reads` that the caller does not have, and which `forward` therefore returns."""
    invariant: Function
    """From the arguments, it computes again the tensors in `reads` that are neither at hand nor saved."""
    sparse: list[tuple[int, SparseCotangent]]
    """Sparse cotangents of loop invariants, by position. `backward` returns their values and coordinates last."""

    def pull_back(self, cotangents: Sequence[Any], arguments: Sequence[Any], saved: Sequence[Any]) -> list[Any]:
        values = dict(zip(self.forward.inputs, arguments, strict=True)) | dict(zip(self.saved, saved, strict=True))
        recomputed = [tensor for tensor in self.reads if tensor not in values]
        values.update(zip(recomputed, interpret(self.invariant, arguments), strict=True))
        seeds = [cotangent for cotangent, flag in zip(cotangents, self.depends, strict=True) if flag]
        return interpret(self.backward, [*seeds, *(values[tensor] for tensor in self.reads)])


def _split_function(function: Function, places: Collection[int], is_loop: bool) -> _SplitFunction:
    with TracedFunction(f"{function.name}_forward") as forward:
        parameters = [forward.parameter(without_value(tensor.spec)) for tensor in function.inputs]
        with ReverseTrace() as tape:
            traced: list[Any] = [
                tape.watch(tensor) if place in places else tensor for place, tensor in enumerate(parameters)
            ]
            outputs = interpret(function, traced)
        forward.outputs = [forward.tensor(tape.unwrap(output)) for output in outputs]
        with TracedFunction(f"{function.name}_backward") as backward:
            seeds = [(output, backward.parameter(_cotangent_spec(output))) for output in outputs if tape.owns(output)]
            invariants = [place for place in places if is_loop and is_invariant(forward, place)]
            unsummed: Unsummed = {traced[place].slot: [] for place in invariants}
            found = tape.backward(seeds, [traced[place] for place in places], unsummed=unsummed)
            sparse = [(place, part) for place in invariants for part in unsummed[traced[place].slot]]
            backward.outputs = [backward.tensor(_or_zero(c, parameters[p])) for c, p in zip(found, places, strict=True)]
            backward.outputs += [backward.tensor(v) for _, part in sparse for v in (part.values, part.coordinates)]
    reads = backward.captured
    backward.share_captures(reads)
    at_hand = {tensor for place, tensor in enumerate(parameters) if not is_loop or is_invariant(forward, place)}
    cheap = find_invariant_nodes(forward, _is_cheap) if is_loop else []
    fixed = {tensor for node in cheap for tensor in node.results}
    invariant = make_function(f"{function.name}_invariants", parameters, cheap, [t for t in reads if t in fixed])
    remove_dead_code(invariant)
    saved = [tensor for tensor in reads if tensor not in at_hand and tensor not in fixed]
    forward.outputs += saved
    return _SplitFunction(forward, backward, list(map(tape.owns, outputs)), reads, saved, invariant, sparse)


def _is_cheap(node: Node) -> bool:
    """Whether computing the node again in the backward loop costs less than saving it at every step."""
    is_pure = not node.is_stateful and not node.functions and len(node.op.outputs) == 1
    return is_pure and (node.op is CONST or not {"elementwise", "moves_elements", "linear"}.isdisjoint(node.op.traits))


def _cotangent_spec(value: Any) -> Spec:
    spec = spec_of(value)
    if spec.dtype != RESOURCE:
        return spec
    if spec.contents is None:
        raise MissingGradientError("cannot differentiate control flow over a variable whose dtype is unknown")
    return spec.contents


def _or_zero(cotangent: Any, primal: Any) -> Any:
    if cotangent is not None:
        return cotangent
    if primal.dtype == VARIANT:
        return zeros_like_list(primal)
    return raw.ZerosLike(
        raw.ReadVariableOp(primal, _cotangent_spec(primal).dtype) if primal.dtype == RESOURCE else primal
    )


def linearize(call: Control, places: Sequence[int]) -> tuple[list[Any], list[bool], Pullback]:
    """Run a staged choice or loop, keeping what its gradient needs.

    Returns its results, which of them depend on the arguments at `places`, and the function from the results'
    cotangents to those arguments'.
    """
    if not places:
        results = call.run()
        return results, [False] * len(results), lambda _: []
    return _linearize_loop(call, places) if call.family is LOOPS else _linearize_choice(call, places)


def _linearize_choice(call: Control, places: Sequence[int]) -> tuple[list[Any], list[bool], Pullback]:
    splits = [_split_function(branch, places, is_loop=False) for branch in call.functions]
    count = len(splits[0].depends)
    depends = [any(flags) for flags in zip(*(split.depends for split in splits), strict=True)]

    def forward(taken: _SplitFunction) -> Callable[..., list[Any]]:
        def branch(*arguments: Any) -> list[Any]:
            outputs = interpret(taken.forward, arguments)
            # All branches must return the same dtypes, so each returns fillers for the others' saved values.
            saved = (outputs[count:] if split is taken else map(_make_filler, split.saved) for split in splits)
            return [*outputs[:count], *(value for values in saved for value in values)]

        return branch

    outputs = stage(call._replace(functions=tuple(map(forward, splits)))).run()
    results, remaining = outputs[:count], iter(outputs[count:])
    saved = [[next(remaining) for _ in split.saved] for split in splits]

    def pullback(cotangents: Sequence[Any]) -> list[Any]:
        seeds = [
            _or_zero(c, result) if flag else None for c, result, flag in zip(cotangents, results, depends, strict=True)
        ]

        def backward(split: _SplitFunction, values: list[Any]) -> Callable[[], list[Any]]:
            return lambda: split.pull_back(seeds, call.arguments, list(map(_restore_shape, values, split.saved)))

        return stage(call._replace(arguments=[], functions=tuple(map(backward, splits, saved)))).run()

    return results, depends, pullback


def _make_filler(like: Tensor) -> Any:
    """Return a stand-in that takes no memory. It keeps the rank, which `vmap` needs to know of a branch's result."""
    if like.dtype == VARIANT:
        return _empty_list(like.contents or Spec(np.dtype(np.float32)))
    if shapes.is_known(like.shape):  # Then the branches agree in shape, as machine code needs them to.
        return raw.BroadcastTo(np.zeros((), like.dtype), like.shape)
    return np.zeros((0,) * len(like.shape or ()), like.dtype)


def _restore_shape(value: Any, like: Tensor) -> Any:
    return value if value.shape == like.shape or like.shape is None else raw.EnsureShape(value, like.shape)


def _empty_list(spec: Spec) -> Any:
    return raw.EmptyTensorList(element_shape(spec), -1, spec.dtype)


def _differentiated_results(node: Node, marked: set[Tensor]) -> list[Tensor]:
    """Return the results that have a derivative if the `marked` operands do."""
    pairs = zip(node.operands, spread_rules(node.op, node.inputs), strict=True)
    is_traced = any(tensor in marked and rule is not None for tensor, rule in pairs)
    return [tensor for tensor in node.results if is_traced and is_differentiable(tensor.dtype)]


def _linearize_loop(call: Control, places: Sequence[int]) -> tuple[list[Any], list[bool], Pullback]:
    condition, body = call.functions
    count = len(call.arguments)
    dependence = Dependence(_differentiated_results, follows_predicates=False)
    depends = dependence.of_call(call, [place in places for place in range(count)])
    carried = list(compress(range(count), depends))
    split = _split_function(body, carried, is_loop=True)

    def forward(*state: Any) -> list[Any]:
        outputs = interpret(split.forward, state[:count])
        return [*outputs[:count], state[count] + 1, *map(raw.TensorListPushBack, state[count + 1 :], outputs[count:])]

    start = [*call.arguments, np.int64(0), *(_empty_list(tensor.spec) for tensor in split.saved)]
    outputs = stage(Control(LOOPS, None, start, (lambda *state: interpret(condition, state[:count]), forward))).run()
    results = outputs[:count]

    # Adding a step's slices to the cotangent of a whole array would cost the array's size at every step. So they
    # are gathered in lists, and added up after the loop.
    slice_specs = [without_value(tensor.spec) for tensor in split.backward.outputs[len(carried) :]]
    gathering = len(carried) + len(split.saved)

    def backward(steps: Any, *state: Any) -> list[Any]:
        cotangents = dict(zip(carried, state, strict=False))
        lists = zip(state[len(carried) : gathering], split.saved, strict=True)
        popped = [raw.TensorListPopBack(stack, element_shape(like.spec), like.dtype) for stack, like in lists]
        saved = [_restore_shape(item, like) for (_, item), like in zip(popped, split.saved, strict=True)]
        earlier = split.pull_back([cotangents.get(place) for place in range(count)], call.arguments, saved)
        slices = map(raw.TensorListPushBack, state[gathering:], earlier[len(carried) :])
        return [steps - 1, *earlier[: len(carried)], *(stack for stack, _ in popped), *slices]

    def pullback(cotangents: Sequence[Any]) -> list[Any]:
        end = [
            outputs[count],
            *(_or_zero(cotangents[place], results[place]) for place in carried),
            *outputs[count + 1 : len(start)],
            *map(_empty_list, slice_specs),
        ]
        _, *state = stage(Control(LOOPS, None, end, (lambda steps, *_: raw.Greater(steps, 0), backward))).run()
        found, lists = dict(zip(carried, state, strict=False)), zip(state[gathering:], slice_specs, strict=False)
        stacks = (raw.TensorListStack(items, element_shape(spec), spec.dtype) for items, spec in lists)
        for place, part in split.sparse:
            values, coordinates = next(stacks), next(stacks)
            found[place] = raw.AddV2(found[place], scatter_slices(values, coordinates, part.shape, part.axes))
        return [found[place] for place in places]

    return results, depends, pullback

"""`vmap`: run a function written for one example on a whole batch."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

import numpy as np

from opwright.arrays.boundaries import WriteScope, call_on_arrays, stand_in
from opwright.arrays.state import wrap
from opwright.arrays.tracer import ArrayTracer
from opwright.autodiff.batching import tensor_lists
from opwright.autodiff.batching.registered_rules import BatchingRule, find_rule
from opwright.autodiff.batching.shared_state import SharedState
from opwright.autodiff.domains import guard_inputs
from opwright.autodiff.op_rules import pair_inputs
from opwright.autodiff.value_tracers import infer_call
from opwright.core import shapes, trees
from opwright.core.dtypes import RESOURCE, VARIANT, DType
from opwright.core.errors import OpValueError, TracerError
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Handle, Trace, Tracer, flatten, unflatten
from opwright.dispatch.conversion import as_operand, as_traceable
from opwright.rules import formulas
from opwright.rules.list.items import holds_known_arrays
from opwright_ops import raw

_valid_calls: set[tuple[Any, ...]] = set()
"""The calls whose conditions have been checked. Without it, `vmap` of a small gradient takes 1.5 times as long."""
_MOST_VALID_CALLS = 4096


class BatchTracer(ArrayTracer):
    """One example. `value` holds all of them along its first axis, or in a tuple if they cannot be stacked."""

    __slots__ = ("dtype", "owner", "shape", "value")
    dtype: DType
    shape: Any

    def __init__(self, trace: Trace, value: Any) -> None:
        self.owner, self.value = trace, value
        if type(value) is tuple:
            self.dtype = value[0].dtype
            self.shape = functools.reduce(shapes.common, (example.shape for example in value))
        else:
            self.dtype, self.shape = value.dtype, value.shape and value.shape[1:]

    @property
    def contents(self) -> Spec | None:
        if type(self.value) is not tuple:
            return tensor_lists.example_contents(self.value.contents) if self.dtype == VARIANT else None
        found = {example.contents for example in self.value}
        return found.pop() if len(found) == 1 else None

    def __bool__(self) -> NoReturn:
        raise TracerError("under vmap a condition differs between examples; use np.where or opwright.cond")

    def __repr__(self) -> str:
        return f"Batched({self.value!r})"


class _OpaqueListTracer(BatchTracer):
    """A list of batches whose items are not known well enough to take it apart. `recompute` gives the examples'."""

    __slots__ = ("recompute",)

    def __init__(self, trace: Trace, value: Any, recompute: Callable[[], Any]) -> None:
        super().__init__(trace, value)
        self.recompute = recompute


class BatchTrace(Trace):
    """One run of `vmap`. It calls each op once on whole batches if it can, and otherwise once for each example."""

    sees_stateful_ops = True  # Every example makes its own draw or update, even if the inputs are the same for all.

    def __init__(self, size: Any) -> None:
        super().__init__()
        self.size = size
        self.is_empty = isinstance(size, int) and size == 0
        self._state = SharedState()

    def batch_of(self, value: Any) -> Any:
        """`value` for every example, whether or not it differs between them."""
        if self.owns(value):
            return value.value
        if value.dtype == VARIANT:
            return tensor_lists.broadcast_list(value, self.size)
        return raw.BroadcastTo(value, prepend_sizes([self.size], value))

    def _batch_or_one(self, value: Any) -> Any:
        return value.value if self.owns(value) else raw.ExpandDims(value, 0)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        def call(*batches: Any) -> Any:
            return op.function(*batches, **attrs, name=name, device=device)

        if op.is_stateful and not any(map(self.owns, flatten(inputs))) and self._state.is_needed_once(op, inputs):
            self._state.record(op, self._shared_handles(inputs), ())
            with self.suspend():
                return self._state.note_creation(op, call(*inputs))
        if (rule := find_rule(op)) and self._fits_rule(rule, op, inputs):
            if op.requires:
                self._check_one_example(op, inputs, attrs, name)
            with contextlib.suppress(TracerError):
                return self._apply_rule(rule, op, inputs, attrs, call)
        is_generated = device is None and not op.bindings.kernels and not op.bindings.gradient
        formula = op.batching if is_generated else None
        has_rule = op.is_elementwise or "batchwise" in op.traits or formula
        takes_batches = has_rule and not op.is_stateful and self._can_take_batches(op, inputs)
        if op.requires or (takes_batches and not op.is_elementwise):
            self._check_one_example(op, inputs, attrs, name)
        if not takes_batches:
            if op.decomposition and is_generated and "surrogate_gradient" not in op.traits:
                return op.join(op.split(op.decomposition(*guard_inputs(op, inputs, attrs), **attrs)))
            if self.is_empty:
                return self.no_examples(op, infer_call(op, inputs, attrs, name))
            return self.loop_over_batch(op, inputs, call)
        if op.is_elementwise:
            result = call(*unflatten(self._align_batch_axes(flatten(inputs), fully=bool(op.requires)), inputs))
        else:
            inputs = guard_inputs(op, inputs, attrs) if formula else inputs
            batch_of = self._batch_or_one if "broadcasts_batch" in op.traits else self.batch_of
            batches = unflatten([v if a.static else batch_of(v) for a, v in pair_inputs(op, inputs)], inputs)
            result = _accept_rule_result(op, formula(*batches, **attrs)) if formula else call(*batches)
        outputs = op.split(result)
        return op.join(unflatten((BatchTracer(self, value) for value in flatten(outputs)), outputs))

    def _fits_rule(self, rule: BatchingRule, op: Op, inputs: Inputs) -> bool:
        """Whether each input can be given to a registered rule in the form that the rule expects."""
        if rule.only_lists and all(value.dtype != VARIANT for value in flatten(inputs)):
            return False
        for argument, value in pair_inputs(op, inputs):
            is_mapped = self.owns(value)
            if self.is_ragged(value) or value.dtype == RESOURCE or (is_mapped and argument.keyword in rule.shared):
                return False
            if value.dtype == VARIANT and not is_mapped and not holds_known_arrays(value):
                return False
        return True

    def _apply_rule(self, rule: BatchingRule, op: Op, inputs: Inputs, attrs: Attrs, call: Callable[..., Any]) -> Any:
        pairs = pair_inputs(op, inputs)
        operands = unflatten([v if a.keyword in rule.shared else self.batch_of(v) for a, v in pairs], inputs)
        result = _accept_rule_result(op, call_on_arrays(rule.function, self.size, *operands, **attrs))
        if not rule.returns_batches:
            return result
        outputs = op.split(result)
        batches = flatten(outputs)
        tracers = self.trace_batches(
            batches, lambda: flatten(op.split(self.loop_over_batch(op, inputs, call))), [True] * len(batches)
        )
        return op.join(unflatten(tracers, outputs))

    def trace_batches(self, values: list[Any], run_looped: Callable[[], Any], are_batches: list[bool]) -> list[Any]:
        """Tracers for the results of a stateless call on batches. `run_looped` repeats it example by example."""
        run_once = functools.cache(run_looped)

        def wrap(place: int, value: Any) -> BatchTracer:
            tracer = BatchTracer(self, value)
            if value.dtype != VARIANT or holds_known_arrays(tracer):
                return tracer
            return _OpaqueListTracer(self, value, lambda: run_once()[place])

        return [wrap(place, value) if are_batches[place] else value for place, value in enumerate(values)]

    def _can_take_batches(self, op: Op, inputs: Inputs) -> bool:
        """Whether the call differs between examples only in the elements of its arrays."""
        for argument, value in pair_inputs(op, inputs):
            if value.dtype.names or self.is_ragged(value) or (argument.static and self.owns(value)):
                return False
        if op.is_elementwise and op.shape:  # Its own shape rule may accept operands that do not broadcast.
            return shapes.broadcasts(*(shapes.with_unknowns(value.shape) for value in flatten(inputs)))
        return True

    def is_ragged(self, value: Any) -> bool:
        """Whether its examples are of unknown rank, or are held apart because they may differ in shape."""
        return value.shape is None or (self.owns(value) and type(value.value) is tuple)

    def _check_one_example(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None) -> None:
        """Check the op's conditions on one example, since a batch may pass conditions that its examples fail."""
        key: list[Any] = [op, repr(attrs)]
        for argument, value in pair_inputs(op, inputs):
            constant = value.constant if isinstance(value, Tracer) else value
            fixed = argument.static and constant is not None and constant.tobytes()
            key += argument.name, value.dtype, value.shape, fixed
        if (signature := tuple(key)) not in _valid_calls:
            infer_call(op, inputs, attrs, name)
            if len(_valid_calls) >= _MOST_VALID_CALLS:
                _valid_calls.clear()
            _valid_calls.add(signature)

    def _align_batch_axes(self, values: Sequence[Any], fully: bool) -> list[Any]:
        """Operands of an elementwise op, such that broadcasting lines up their batch axes."""
        rank = max(len(value.shape) for value in values)
        aligned = []
        for value in values:
            if self.owns(value):
                missing, value = rank - len(value.shape), value.value
                for _ in range(missing):
                    value = raw.ExpandDims(value, 1)
            aligned.append(value)
        if fully:  # The op may require equal shapes.
            common = formulas.broadcast(*map(formulas.shape, aligned))
            return [raw.BroadcastTo(value, common) for value in aligned]
        return aligned

    def loop_over_batch(
        self, op: Op, inputs: Inputs, call: Callable[..., Any], written: Collection[Any] | None = None
    ) -> Any:
        """Call `op` for each example in turn. `written` lists the handles that it changes, if its traits do not say."""
        if not isinstance(self.size, int):
            raise TracerError(f"{op.name} has no batching rule, and cannot be looped over a batch of unknown size")
        if op.is_stateful and self.size > 1:
            handles = self._shared_handles(inputs)
            if written is None:
                written = () if "reads_state" in op.traits else handles
            self._state.record(op, handles, written)
        columns = list(map(self._split_examples, flatten(inputs)))
        with self.suspend():
            results = [op.split(call(*unflatten([c[i] for c in columns], inputs))) for i in range(self.size)]
        return op.join(unflatten(map(self._stack_examples, zip(*map(flatten, results), strict=True)), results[0]))

    def _shared_handles(self, inputs: Inputs) -> list[Any]:
        return [value for value in flatten(inputs) if value.dtype == RESOURCE and not self.owns(value)]

    def _split_examples(self, value: Any) -> Any:
        """Take a value apart into one for each example."""
        if not self.owns(value):
            return [value] * self.size
        if type(value.value) is tuple:
            return value.value
        if isinstance(value, _OpaqueListTracer):
            return value.recompute().value
        if value.dtype != VARIANT:
            return raw.Unpack(value.value, self.size)
        if not holds_known_arrays(value):
            raise TracerError("vmap cannot take apart a tensor list whose items' shape is unknown")
        return tensor_lists.split_list(value.value, value.contents, self.size)

    def _stack_examples(self, examples: tuple[Any, ...]) -> BatchTracer:
        """Stack the examples' results, or keep them in a tuple if they are handles or may differ in shape."""
        first = examples[0]
        stacks = not first.dtype.names and shapes.is_known(first.shape)
        return BatchTracer(self, raw.Pack(examples) if stacks and len({v.shape for v in examples}) == 1 else examples)

    def no_examples(self, op: Op, specs: Sequence[Any]) -> Any:
        """The results of a call on an empty batch, given the specs of one example's results."""
        if not all(shapes.is_known(spec.shape) for spec in flatten(specs)):
            raise OpValueError(f"{op.name}: the result's shape is unknown for an empty batch")
        return op.join(unflatten((BatchTracer(self, np.zeros((0, *s.shape), s.dtype)) for s in flatten(specs)), specs))


def prepend_sizes(leading: Sequence[Any], value: Any, start: int = 0) -> Any:
    """The `leading` sizes, then those of `value` from axis `start` on."""
    if value.shape is None:
        return raw.ConcatV2([raw.Cast(leading, np.int64), raw.Shape(value, np.int64)[start:]], 0)
    return [*leading, *formulas.shape(value)[start:]]


def vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """Transform a function of one example into a function of a batch, without a loop wherever ops have batching rules.

    Args:
        function: A function of arrays. Its arguments and results may be nested.
        in_axes: The axis of each positional argument along which the examples lie, or `None` for an argument that they
            share. One value serves for all; otherwise nest them like the arguments. Keyword arguments are mapped over
            their first axis.
        out_axes: Likewise, where the examples' axis goes in each result.

    Returns:
        A function that gives what calling `function` on each example and stacking the results would give.
    """

    @functools.wraps(function, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = trees.flatten((args, kwargs))
        axes = trees.leaves_like(trees.flatten(args)[1], in_axes, "in_axes", spread=True)
        axes += [0] * (len(leaves) - len(axes))
        batches = {i: _move_axis(as_traceable(leaves[i]), axis, 0) for i, axis in enumerate(axes) if axis is not None}
        sizes = {batch.shape[0] for batch in batches.values()} - {None}
        if not batches or len(sizes) > 1:
            raise OpValueError(f"vmap needs mapped arguments that agree in size, got sizes {sorted(sizes)}")
        size = sizes.pop() if sizes else formulas.shape(next(iter(batches.values())))[0]
        with BatchTrace(size) as trace, WriteScope():
            traced = list(leaves)
            for place, batch in batches.items():
                example = BatchTracer(trace, batch)
                # The examples of a vector are scalars, and only the rows of an array are laid out as it is.
                traced[place] = stand_in(example, leaves[place] if example.shape and axes[place] == 0 else None)
            traced_args, traced_kwargs = trees.unflatten(structure, traced)
            outputs, output_structure = trees.flatten(function(*traced_args, **traced_kwargs))
            places = trees.leaves_like(output_structure, out_axes, "out_axes", spread=True)
            results = [_unwrap_batch(trace, as_operand(o), axis) for o, axis in zip(outputs, places, strict=True)]
        return trees.unflatten(output_structure, map(wrap, results))

    return mapped


def _unwrap_batch(trace: BatchTrace, output: Any, axis: int | None) -> Any:
    """Unwrap a result of the mapped function, with its examples along `axis`."""
    if axis is None:
        if trace.owns(output):
            raise OpValueError("out_axes is None for a result that differs between examples")
        return output
    if isinstance(output, Handle) or output.dtype.names:
        raise OpValueError("vmap cannot return a batch of handles")
    batch = trace.batch_of(output)
    if type(batch) is tuple and not all(shapes.compatible(example.shape, batch[0].shape) for example in batch):
        raise OpValueError("under vmap, a result must have the same shape for every example")
    batch = raw.Pack(batch) if type(batch) is tuple else batch
    batch = batch if axis == 0 else _move_axis(batch, 0, axis)
    return batch.copy() if isinstance(batch, np.ndarray) and not batch.flags.writeable else batch


def _move_axis(value: Any, source: int, destination: int) -> Any:
    if value.shape is None:
        raise TracerError("vmap needs to know the rank of what it maps over")
    order = list(range(len(value.shape)))
    for axis in (source, destination):
        if not isinstance(axis, (int, np.integer)) or not -len(order) <= axis < len(order):
            raise OpValueError(f"vmap cannot use axis {axis!r} of an array of shape {value.shape}")
    order.insert(destination % len(order), order.pop(source))
    return value if order == sorted(order) else raw.Transpose(value, order)


def _accept_rule_result(op: Op, result: Any) -> Any:
    """What a batching rule returned, as the op would have returned it."""
    if not op.has_auxiliary_outputs:
        return op.join(op.split(result))
    if len(op.outputs) > 1 and not (isinstance(result, (tuple, list)) and len(result) == len(op.outputs)):
        raise OpValueError(
            f"the batching rule of {op.name} must return {', '.join(output.name for output in op.outputs)}, saved "
            f"outputs included; opwright.op_of({op.public_function.__name__}).function returns them all"
        )
    constants = [index for index, output in enumerate(op.outputs) if output.constant]
    return op.join(formulas.stop_gradients(op.split(result), constants))

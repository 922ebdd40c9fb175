"""Converting a model's steps into a graph function, with TensorFlow 1's branches and loops as `If` and `While`."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from opwright.core.errors import KERNEL_ERRORS, in_context
from opwright.core.op import Op
from opwright.graph.control_forms import CALLS, CASES, IFS, LOOPS, Control
from opwright.graph.ir import CONST, Tensor
from opwright.graph.tracing import TracedFunction
from opwright.system.fork_safety import fork_safe_lock
from opwright.tensorflow.converting.aliases import Aliases
from opwright.tensorflow.converting.attrs import nested, parameters_of
from opwright.tensorflow.converting.confinement import Confinement
from opwright.tensorflow.converting.constants import Constant, add_constant, read_constant
from opwright.tensorflow.converting.constructs import CONSTRUCTS, forward_value
from opwright.tensorflow.converting.custom_gradients import CustomGradients, Invocation
from opwright.tensorflow.converting.frames import Loop, group_loops
from opwright.tensorflow.converting.guards import ALIVE, Guards, contradicts
from opwright.tensorflow.converting.library import Callee, Library, refuse_missing
from opwright.tensorflow.converting.limits import check_size
from opwright.tensorflow.converting.many_way_switches import split_many_way_switches
from opwright.tensorflow.converting.regions import Key, Reference, Region, Slot, Value, unknown
from opwright.tensorflow.converting.resources import Resources
from opwright.tensorflow.converting.steps import MERGES, PLACEHOLDERS, Output, Step, needed_by
from opwright_ops import raw

_FAMILIES = {op: family for family in (CALLS, IFS, CASES, LOOPS) for op in family}


class Converter:
    """Converts parts of one model. They share its functions, constants and resources."""

    def __init__(self, library: Library, resources: Resources, confinement: Confinement) -> None:
        self.library, self.resources, self.confinement = library, resources, confinement
        self._functions: dict[Callee, TracedFunction] = {}
        self._constants: dict[tuple[Callee | None, str], Constant] = {}
        self._inside: Invocation | None = None
        self._aliases = Aliases([], library, resources)
        self._gradients = CustomGradients(library, resources, self._convert_on_demand)
        self.has_met_custom_gradient = False
        self.lock = fork_safe_lock()
        """Callers must hold this lock while they convert."""

    def twin(self, library: Library) -> Converter:
        """Return a converter for another `library` of the same model, sharing constants, resources and the lock."""
        twin = Converter(library, self.resources, self.confinement)
        twin._constants, twin.lock = self._constants, self.lock
        return twin

    def convert(self, region: Region, steps: list[Step], results: list[Output], targets: Sequence[Step] = ()) -> None:
        """Append the nodes for `steps` to a region, which must already have a value for each `Given`."""
        steps, results = split_many_way_switches(steps, results)
        aliases = Aliases(steps, self.library, self.resources)
        steps = group_loops(steps, [*(step for step, _ in results), *targets])
        guards = Guards(steps)
        outer, self._aliases = self._aliases, aliases
        try:
            with region.function:
                self._convert_steps(region, guards, steps, _with_predicates(guards, results))
                with aliases.refresh(region, results):
                    region.function.outputs = [
                        region.as_tensor(_require_value(region, guards, each)) for each in results
                    ]
        finally:
            self._aliases = outer

    def function(self, callee: Callee, call: Step | None = None) -> TracedFunction:
        if callee not in self._functions:
            body, region = self.library.body(callee), Region(callee.name)
            for argument, dtype in body.arguments.items():
                region.values[argument, 0] = region.function.parameter(unknown(dtype), argument.name)
            caller = self._inside
            self._inside = Invocation(callee, body, call, caller)
            try:
                self.convert(region, body.steps, body.results, body.effects)
            finally:
                self._inside = caller
            self._functions[callee] = region.function
        return self._functions[callee]

    def _convert_on_demand(self, name: str) -> TracedFunction:
        """Convert a function that no fetch calls, such as a custom gradient."""
        with self.lock:
            callee = self.library.callee(name, {})
            refuse_missing(self.library.needs([Step(name, name)]).missing)
            return self.function(callee)

    def _convert_steps(self, region: Region, guards: Guards, steps: list[Step], wanted: Iterable[Output]) -> None:
        """Convert steps in order. Those that depend on a predicate are put off, to join one `If` when one is needed."""
        users: dict[Step, list[tuple[Step | None, int]]] = collections.defaultdict(list)
        put_off: dict[Output, list[Step]] = {}
        waiting: dict[Step, Output] = {}

        def choose(predicate: Output) -> None:
            if not users:
                for user, outputs in ((None, wanted), *((s, s.inputs + guards.predicates(s)) for s in steps)):
                    for source, index in outputs:
                        users[source].append((user, index))
            group = put_off.pop(predicate)
            inside = set(group)
            used = {(step, index): None for step in group for user, index in users[step] if user not in inside}
            for step in group:
                del waiting[step]
            self._convert_branches(region, guards, predicate, group, list(used))

        for step in steps:
            predicate = _find_untested_predicate(region, guards, step)
            if predicate is _NEVER:
                continue
            for earlier in step.earlier if waiting else ():
                if waiting.get(earlier, predicate) != predicate:
                    choose(waiting[earlier])
            if predicate is None:
                self._convert_step(region, guards, step)
            else:
                put_off.setdefault(predicate, []).append(step)
                waiting[step] = predicate
        while put_off:
            choose(next(iter(put_off)))

    def _convert_step(self, region: Region, guards: Guards, step: Step) -> None:
        try:
            with self._aliases.before(region, step):
                values = self._compute(region, guards, step)
        except KERNEL_ERRORS as error:
            raise in_context(error, str(step)) from None
        for index, value in enumerate(values):
            region.values[step, index] = value

    def _compute(self, region: Region, guards: Guards, step: Step) -> Sequence[Value]:
        if isinstance(step, Loop):
            return self._convert_loop(region, step)
        if step.op in MERGES:
            return _convert_merge(region, guards, step)
        values = self._convert_node(region, step)
        if self.library.has_custom_gradient(step) and _are_computed(step, values):
            self.has_met_custom_gradient = True
            if self.library.for_gradients:
                return self._gradients.attach(region, step, values, self._inside)
        return values

    def _convert_node(self, region: Region, step: Step) -> Sequence[Value]:
        op = self.library.op(step.op)
        if op is CONST:
            key = (self._inside.callee if self._inside else None, step.name)
            if key not in self._constants:
                self._constants[key] = read_constant(step)
            return add_constant(region, self._constants[key], step.name)
        if op in _FAMILIES or step.op in self.library.functions:
            return self._convert_call(region, step, CALLS if op is None else _FAMILIES[op])
        if self.library.makes_resource(step.op):
            resource = self.resources.of(step, op)
            return [resource if op is None else region[resource]]
        if op is not None:
            return self._convert_op(region, step, op)
        if step.op not in CONSTRUCTS:
            raise ValueError("nothing feeds it" if step.op in PLACEHOLDERS else "it must have one input, in a loop")
        return CONSTRUCTS[step.op](region, step)

    def _convert_op(self, region: Region, step: Step, op: Op) -> Sequence[Value]:
        operands = values = [region[output] for output in step.inputs]
        attrs = parameters_of(op, step.attrs)
        for attr in op.parameters:
            if "function" in attr.type and attr.keyword in attrs:
                attrs[attr.keyword] = self._convert_function_attr(attrs[attr.keyword])
        is_on_reference = self.library.is_on_reference(step.op)
        if is_on_reference:
            if step.op == "Assign":  # Its default differs from that of `AssignVariableOp`.
                attrs.setdefault("validate_shape", True)
            if not values or not isinstance(values[0], Reference):
                raise TypeError("its first input must be a variable")
            pairs = zip(nested(op, values, step.attrs), op.inputs, strict=True)
            operands = [region[v] if a.type == "resource" and isinstance(v, Reference) else v for v, a in pairs]
        inputs = nested(op, list(map(region.as_tensor, operands)), step.attrs)
        results = region.add(op, self.confinement.confine_inputs(region, op, inputs), attrs, step.name)
        return values[:1] if is_on_reference and not results else results

    def _convert_function_attr(self, reference: Any) -> Any:
        if type(reference) is tuple:
            return tuple(map(self._convert_function_attr, reference))
        return self.function(self.library.callee(reference.name, reference.attr))

    def _convert_call(self, region: Region, step: Step, family: tuple[Op, Op]) -> list[Tensor]:
        arguments, functions = region.operands(step), tuple(self.function(f, step) for f in self.library.callees(step))
        if family is not CASES and len(functions) != (1 if family is CALLS else 2):
            raise ValueError("it lacks an attr that names a function")
        selector = arguments.pop(0) if family is IFS or family is CASES else None
        return region.control(Control(family, selector, arguments, functions), step.name)

    def _convert_branches(
        self, region: Region, guards: Guards, predicate: Output, steps: list[Step], used: list[Output]
    ) -> None:
        """Append the `If` that runs `steps`. Where only one side computes a value, the other returns a filler."""
        name = next((step.name for step in steps if step.op in MERGES), steps[0].name)
        sides = [Region(f"{name}_{side}", region) for side in ("then", "else")]
        for side, truth in zip(sides, (True, False), strict=True):
            side.assumed[predicate] = truth
            with side.function:
                self._convert_steps(side, guards, steps, used)
                side.finish()
        returned = []
        keys: list[Key] = [*used, *dict.fromkeys(slot for side in sides for slot in side.changed_slots())]
        for key in keys:
            values = [side.find(key) if isinstance(key, Slot) else side.values.get(key) for side in sides]
            outer = [
                _find_in_parent(side, value) for side, value in zip(sides, values, strict=True) if value is not None
            ]
            if outer and outer[0] is not None and all(each is outer[0] for each in outer):
                region.values[key] = outer[0]
            elif outer:
                tensors = [None if v is None else side.as_tensor(v) for side, v in zip(sides, values, strict=True)]
                dtype = next(tensor.dtype for tensor in tensors if tensor is not None)
                for side, tensor in zip(sides, tensors, strict=True):
                    side.function.outputs.append(side.blank(dtype) if tensor is None else tensor)
                returned.append(key)
        arguments = list(region.share(sides).values())
        call = Control(IFS, region.as_tensor(region[predicate]), arguments, tuple(side.function for side in sides))
        region.values.update(zip(returned, region.control(call, f"{name}/If"), strict=True))

    def _convert_loop(self, region: Region, loop: Loop) -> list[Value]:
        check_size(3**region.loop_depth)  # The passes visit a body several times for each loop around it.
        guards, condition = Guards(loop.steps), loop.condition
        for enter in loop.enters:
            region.values[enter, 0] = forward_value(region, enter, region[enter.inputs[0]])
        changing: dict[Key, Output] = {}
        for merge, first, following in loop.variables:
            value = forward_value(region, merge, region[first])
            if not isinstance(value, (Slot, Reference)):
                value, changing[merge, 0] = region.as_tensor(value), following
            region.values[merge, 0] = value

        def compute(inner: Region, outputs: list[Output], truth: bool | None) -> list[Value]:
            """Convert what these outputs need, given the value of the condition if that is known there."""
            if truth is not None:
                inner.assumed[condition, 0], inner.values[condition, 0] = truth, np.array(truth)
            steps = needed_by((step for step, _ in outputs), loop.steps, () if truth is None else {condition})
            self._convert_steps(inner, guards, steps, _with_predicates(guards, outputs))
            return [_require_value(inner, guards, output) for output in outputs]

        def part(name: str, outputs: list[Output], truth: bool | None) -> tuple[Region, list[Value]]:
            inner = Region(f"{loop.name}_{name}", region, is_loop=True)
            inner.values.update((key, inner.parameter(key, region[key])) for key in changing)
            with inner.function:
                values = compute(inner, outputs, truth)
                inner.finish()
            return inner, values

        test, [holds] = part("cond", [(condition, 0)], None)
        test.function.outputs = [test.as_tensor(holds)]
        if not test.parameters.keys().isdisjoint(test.changed_slots()):
            raise ValueError("its condition changes a TensorArray or Stack, which is not supported")
        body, values = part("body", [variable.next for variable in loop.variables], True)
        following_values: dict[Key, Value] = {key: body.values[key] for key in body.changed_slots()}
        for (merge, _, _), value in zip(loop.variables, values, strict=True):
            if (merge, 0) in changing:
                following_values[merge, 0] = body.as_tensor(value)
            elif value is not region[merge, 0]:
                raise ValueError(f"{merge} stands for more than one variable or TensorArray, which is not supported")
        arguments = region.share([test, body], changing)
        body.function.outputs = [following_values.get(key, body.parameters[key]) for key in arguments]
        call = Control(LOOPS, None, list(arguments.values()), (test.function, body.function))
        results = zip(arguments, region.control(call, loop.name), strict=True)
        region.values.update((key, tensor) for key, tensor in results if key in following_values)
        return compute(region, loop.results, False)


_NEVER: Output = (Step("never"), 0)


def _are_computed(step: Step, values: Sequence[Value]) -> bool:
    return bool(step.inputs and values) and all(isinstance(value, Tensor) for value in values)


def _find_untested_predicate(region: Region, guards: Guards, step: Step) -> Output | None:
    """Return the next predicate to test before `step` can run here: `None` if there is none, or `_NEVER`."""
    guard, assumed = guards.of_step(step), region.assumed
    if guard is None or (guard and contradicts(guard, assumed)):
        return _NEVER
    if step.op in MERGES and guard.keys() <= assumed.keys():
        cases = [case for case in map(guards.of, step.inputs) if case is not None and not contradicts(case, assumed)]
        guard = {} if not cases or any(case.keys() <= assumed.keys() for case in cases) else cases[0]
    return next((predicate for predicate in guard if predicate not in assumed), None) if guard else None


def _convert_merge(region: Region, guards: Guards, step: Step) -> list[Value]:
    for index, output in enumerate(step.inputs):
        if (guard := guards.of(output)) is not None and guard.items() <= region.assumed.items():
            region.assumed[step, ALIVE], region.values[step, ALIVE] = True, np.array(True)
            return [forward_value(region, step, region[output]), np.array(index, np.int32)]
    region.assumed[step, ALIVE], region.values[step, ALIVE] = False, np.array(False)
    return []


def _with_predicates(guards: Guards, outputs: list[Output]) -> list[Output]:
    return outputs + [predicate for output in outputs for predicate in guards.of(output) or ()]


def _require_value(region: Region, guards: Guards, output: Output) -> Value:
    """Return the value of `output`, adding a check that the branch that computes it was taken."""
    guard = guards.of(output)
    message = f"{output[0].name!r} has no value, since its branch was not taken"
    if guard is None or contradicts(guard, region.assumed):
        raise ValueError(message)
    for predicate, truth in guard.items():
        if predicate not in region.assumed:
            [holds] = region.emit(raw.Equal, region[predicate], np.array(truth))
            region.emit(raw.Assert, holds, [np.array(message.encode(), object)])
    return region[output]


def _find_in_parent(side: Region, value: Value) -> Value | None:
    """Return the same value in the region around a branch, or `None` if the branch itself computes it."""
    if not isinstance(value, Tensor):
        return value
    if value.node.op is CONST:
        return value.constant
    key = next((key for key, parameter in side.parameters.items() if parameter is value), None)
    return side.parent[key] if side.parent and key is not None else None

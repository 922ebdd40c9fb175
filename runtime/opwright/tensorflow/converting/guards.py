"""TensorFlow 1's conditionals: which predicates decide whether a step runs.

A Switch makes one of its outputs dead, a step with a dead input is dead, and a Merge passes on the input that is not.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from opwright.core.errors import OpValueError
from opwright.tensorflow.converting.limits import check_depth
from opwright.tensorflow.converting.steps import ENTERS, IDENTITIES, MERGES, SWITCHES, Output, Step

Guard: TypeAlias = dict[Output, bool] | None
"""The value that each predicate must have for a step to run, or `None` if it never does.

The order matters: a predicate is computed only if those before it have the listed values.
"""

ALIVE = -1
"""The index of an extra output of a Merge whose inputs may all be dead. It says whether any of them is alive."""

_ALWAYS: dict[Output, bool] = {}


class Guards:
    """The guards of the steps of one frame, given that the frame runs."""

    def __init__(self, steps: list[Step]) -> None:
        self._of_steps: dict[Step, Guard] = {}
        self._of_outputs: dict[Output, Guard] = {}
        self._originals: dict[Step, Output] = {}
        self._entered: dict[Output, Output] = {}
        if any(step.op in SWITCHES for step in steps):
            for step in steps:
                self._add(step)

    def of_step(self, step: Step) -> Guard:
        return self._of_steps.get(step, _ALWAYS)

    def of(self, output: Output) -> Guard:
        return self._of_outputs[output] if output in self._of_outputs else self.of_step(output[0])

    def predicates(self, step: Step) -> list[Output]:
        """Return all the predicates that may have to be tested to run this step."""
        guards = map(self.of, step.inputs) if step.op in MERGES else [self.of_step(step)]
        return [predicate for guard in guards for predicate in guard or ()]

    def _add(self, step: Step) -> None:
        guard: Guard = _ALWAYS
        if step.op in MERGES:
            cases = _simplify_alternatives(map(self.of, step.inputs))
            guard = cases[0] if cases else None
            if len(cases) > 1:
                guard = {key: value for key, value in cases[0].items() if all(c.get(key) is value for c in cases)}
                self._of_outputs[step, 0] = self._of_outputs[step, 1] = guard | {(step, ALIVE): True}
        elif step.op != "ControlTrigger":
            for other in (*map(self.of, step.inputs), *map(self._after, step.control)):
                guard = _conjoin(guard, other)
        self._of_steps[step] = guard
        if (step.op in SWITCHES or step.op in IDENTITIES) and step.inputs:
            self._originals[step] = self._find_original(step.inputs[0])
        if step.op in SWITCHES:
            if len(step.inputs) != 2:
                raise OpValueError(f"{step} has {len(step.inputs)} inputs, but takes 2")
            check_depth(len(guard or ()))
            for index in (0, 1):
                self._of_outputs[step, index] = _conjoin(guard, {self._find_original(step.inputs[1]): bool(index)})

    def _after(self, step: Step) -> Guard:
        """The guard that a control edge from this step passes on."""
        return self.of((step, 0)) if step.op in MERGES else self.of_step(step)

    def _find_original(self, output: Output) -> Output:
        """Return one output that stands for all the copies of a predicate."""
        step = output[0]
        if step.op in ENTERS and step.inputs:
            return self._entered.setdefault(step.inputs[0], output)
        # A copy of a variable is its value at one moment.
        is_copy = step in self._originals and not self._originals[step][0].op.startswith(("Variable", "Assign"))
        return self._originals[step] if is_copy else output


def _conjoin(first: Guard, second: Guard) -> Guard:
    if first is None or second is None:
        return None
    if first is second or not first or not second:
        return first or second
    return None if contradicts(first, second) else first | second


def contradicts(first: dict[Output, bool], second: dict[Output, bool]) -> bool:
    return any(second.get(predicate, value) is not value for predicate, value in first.items())


def _simplify_alternatives(guards: Iterable[Guard]) -> list[dict[Output, bool]]:
    """Shorten a list of alternative guards, by merging any two neighbours that differ in only one value."""
    cases: list[dict[Output, bool]] = []
    for guard in guards:
        if guard is None:
            continue
        while cases and cases[-1].keys() == guard.keys() and len(cases[-1].items() - guard.items()) <= 1:
            other = cases.pop()
            guard = {predicate: value for predicate, value in guard.items() if other[predicate] is value}
        cases.append(guard)
    return cases

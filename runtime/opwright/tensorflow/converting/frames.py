"""TensorFlow 1's loops: each frame, from its Enter nodes to its Exit nodes, becomes one step of the frame around it."""

from __future__ import annotations

from typing import NamedTuple

from opwright.core.errors import OpValueError
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.steps import (
    ENTERS,
    EXITS,
    MERGES,
    NEXT_ITERATIONS,
    Output,
    Step,
    sort_topologically,
)


class Variable(NamedTuple):
    merge: Step
    """The step whose output is the variable's value during an iteration."""
    first: Output
    next: Output


class Loop(Step):
    """A step that stands for a whole loop. Its inputs are those of `enters`, and its outputs are `results`."""

    __slots__ = ("enters", "parent", "results", "steps", "variables")

    def __init__(self, name: str, parent: Loop | None) -> None:
        super().__init__(name, "the loop")
        self.parent = parent
        self.enters: list[Step] = []
        self.variables: list[Variable] = []
        self.results: list[Output] = []
        self.steps: list[Step] = []

    @property
    def condition(self) -> Step:
        found = [step for step in self.steps if step.op == "LoopCond" and len(step.inputs) == 1]
        if len(found) != 1:
            raise OpValueError(f"it needs one LoopCond node, but has {len(found)}")
        return found[0]


def group_loops(steps: list[Step], roots: list[Step]) -> list[Step]:
    """Return the steps outside all frames, with a `Loop` for each outermost frame. Steps are changed in place."""
    if not any(step.op in ENTERS or step.op in EXITS or step.op in NEXT_ITERATIONS for step in steps):
        return steps
    top = Loop("", None)
    loops: dict[tuple[Loop, str], Loop] = {}
    frames: dict[Step, Loop] = {}
    for step in steps:
        back = [each for each in step.inputs if step.op in MERGES and each[0].op in NEXT_ITERATIONS]
        found = {frames.get(each, top) for each in step.earlier if not (back and each is back[0][0])} or {top}
        if len(found) > 1:
            raise OpValueError(f"{step} has inputs from inside and outside a loop; what is inside cannot be fed")
        frame = found.pop()
        if step.op in ENTERS and len(step.inputs) == 1:
            name = read_attr(step.attrs, "frame_name", "string", "")
            frame = loops.setdefault((frame, name), Loop(name, frame))
            frame.enters.append(step)
            frame.inputs += step.inputs
            frame.control += step.control
        elif frame is top and (back or step.op in EXITS or step.op in NEXT_ITERATIONS):
            raise OpValueError(f"{step} is in no loop")
        elif back:
            if len(step.inputs) != 2 or len(back) != 1 or not any(each.op in ENTERS for each, _ in step.inputs):
                raise OpValueError(f"{step} must join one Enter and one NextIteration")
            frame.variables.append(Variable(step, step.inputs[step.inputs[0] == back[0]], back[0]))
        elif step.op in EXITS and len(step.inputs) == 1 and frame.parent:
            frame.results += step.inputs
            step.op, step.inputs, step.control = "RefIdentity", [(frame, len(frame.results) - 1)], []
            frame.parent.steps += [frame, step] if len(frame.results) == 1 else [step]
            frame = frame.parent
        else:
            frame.steps.append(step)
        frames[step] = frame
    for step in roots:
        if frames.get(step, top) is not top:
            raise OpValueError(f"{step} is inside a loop, so it cannot be fetched")
    for loop in (top, *loops.values()):
        if any(frames[variable.next[0]] is not loop for variable in loop.variables):
            raise OpValueError(f"{loop} takes a variable's next value from another loop")
        loop.steps = sort_topologically(loop.steps)
    return top.steps

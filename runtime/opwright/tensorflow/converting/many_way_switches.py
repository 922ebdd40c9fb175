"""Rewriting `_SwitchN`, which TensorFlow makes of a `Case` when it freezes a graph, as a chain of `Switch` steps."""

from __future__ import annotations

import numpy as np

from opwright.core.errors import OpValueError
from opwright.formats import messages
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.constructs import converts, inputs_of
from opwright.tensorflow.converting.limits import check_depth
from opwright.tensorflow.converting.regions import Region, Value
from opwright.tensorflow.converting.steps import Output, Step
from opwright_ops import raw

MANY_WAY_SWITCH = "_SwitchN"
_IS_CASE = "_IsCase"


@converts(_IS_CASE)
def _is_case(region: Region, step: Step) -> list[Value]:
    case = np.array(read_attr(step.attrs, "case", "int"), np.int32)
    return region.emit(raw.Equal, *inputs_of(region, step, 1), case, name=step.name)


def split_many_way_switches(steps: list[Step], results: list[Output]) -> tuple[list[Step], list[Output]]:
    """Return the steps and results without `_SwitchN`, changing steps in place. A bad index picks the last case."""
    found: list[Step] = []
    tests: dict[tuple[Output, int], Step] = {}
    replaced: dict[Output, Output] = {}

    def add(step: Step, *inputs: Output) -> Step:
        step.inputs = list(inputs)
        found.append(step)
        return step

    for step in steps:
        found.append(step)
        if step.op == MANY_WAY_SWITCH:
            count = read_attr(step.attrs, "num_outs", "int")
            if len(step.inputs) != 2 or count < 1:
                raise OpValueError(f"{step} needs two inputs and an output")
            check_depth(count)
            data, index = step.inputs
            step.op = "NoOp"  # The step stays, so that its control edges do.
            rest: Output = (add(Step(f"{step.name}/data", "Identity"), data), 0)
            rest[0].control = [step]
            for case in range(count - 1):
                if (index, case) not in tests:
                    test = Step(f"{step.name}/is_{case}", _IS_CASE, {"case": messages.AttrValue(i=case)})
                    tests[index, case] = add(test, index)
                switch = add(Step(f"{step.name}/{case}", "Switch"), rest, (tests[index, case], 0))
                replaced[step, case], rest = (switch, 1), (switch, 0)
            replaced[step, count - 1] = rest
    for step in found if replaced else ():
        step.inputs = [replaced.get(output, output) for output in step.inputs]
    return found, [replaced.get(output, output) for output in results]

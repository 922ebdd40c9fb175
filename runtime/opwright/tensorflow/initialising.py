"""Restoring a model's variables and running its initialisers, as far as their ops are supported.

What cannot be initialised is an error only for a fetch that uses it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from opwright.core.dtypes import Array, name_of
from opwright.core.errors import OpFileError, OpValueError
from opwright.graph import running
from opwright.graph.control_forms import CALLS
from opwright.kernels.resource_variable.lifecycle import VariableHandle
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.conversion import Converter
from opwright.tensorflow.converting.library import Library
from opwright.tensorflow.converting.limits import MAX_NODES
from opwright.tensorflow.converting.regions import Region
from opwright.tensorflow.converting.resources import VARIABLES
from opwright.tensorflow.converting.steps import SWITCHES, Output, Step, needed_by, origin

if TYPE_CHECKING:
    from opwright.formats.checkpoint_reading import CheckpointReader

INITIALISER = "initialize_state"
"""In a graph that `save` wrote, the node that gives variables and tables what they held then."""


def initialise(
    converter: Converter, steps: list[Step], given: Mapping[Output, Array], checkpoint: Callable[[], CheckpointReader]
) -> None:
    library, resources = converter.library, converter.resources
    library.needs(steps)  # This refuses recursion, which inlining would follow for ever.
    steps = _inline_calls(library, steps, {})
    stored = _CheckpointValues(checkpoint)
    lacking: dict[Step, set[str]] = {}
    targets = []
    for step in steps:
        if step.op in ("RestoreV2", "Const", "NoOp"):
            continue
        sources = [origin(output) for output in step.inputs]
        used = [
            resources.of(each, library.op(each.op)).handle for each, _ in sources if library.makes_resource(each.op)
        ]
        missing = set(library.needs([step]).missing).union(
            *(lacking.get(source, ()) for source, _ in step.inputs), *(resources.lacking.get(each, ()) for each in used)
        )
        if missing:
            lacking[step] = missing
            resources.lacking.update(dict.fromkeys(used, missing))
        elif step.op in ("Assign", "AssignVariableOp") and _is_plain_restore(sources):
            restore(used[0], stored.read(*sources[1]))
            resources.restored[stored.key(*sources[1])] = used[0]
            step.op, step.inputs = "RefIdentity", step.inputs[:1]
        elif step.inputs and library.has_effects(step.op):
            targets.append(step)
    if not targets:
        return
    steps = needed_by(targets, steps, {step for step in steps if step in lacking or step.op == "RestoreV2"})
    region = Region("initialise")
    region.values.update(given.items())
    for step in steps:
        region.values.update((each, stored.read(*each)) for each in step.inputs if each[0].op == "RestoreV2")
    converter.convert(region, steps, [], targets)
    running.interpret(region.function, [])


def restore(variable: object, value: Array) -> None:
    """Give a variable an array that nothing else holds."""
    assert isinstance(variable, VariableHandle)
    if value.dtype != variable.contents.dtype:
        raise OpFileError(f"{variable.label} is {variable.contents}, but is {name_of(value.dtype)} in the checkpoint")
    try:
        variable.check_shape(value, variable.contents.shape)
    except ValueError as error:
        raise OpFileError(f"the checkpoint does not fit the graph: {error}") from None
    variable.adopt(value if value.base is None else value.copy())


def _is_plain_restore(sources: list[Output]) -> bool:
    return len(sources) == 2 and sources[0][0].op in VARIABLES and sources[1][0].op == "RestoreV2"


class _CheckpointValues:
    """The outputs of RestoreV2 steps, read one by one from the model's own checkpoint."""

    def __init__(self, checkpoint: Callable[[], CheckpointReader]) -> None:
        self._checkpoint = functools.cache(checkpoint)
        self._listed = functools.cache(self._list)

    def read(self, step: Step, index: int) -> Array:
        from opwright.formats.slices import Part

        if index >= len(self._listed(step)):
            raise OpValueError(f"{step} has no output {index}")
        name, part = self._listed(step)[index]
        return self._checkpoint().read(name, Part.parse(part) if part else None)

    def key(self, step: Step, index: int) -> str:
        return self._listed(step)[index][0]

    @staticmethod
    def _list(step: Step) -> list[tuple[str, ...]]:
        constants = [origin(output)[0] for output in step.inputs[1:]]
        arrays = [read_attr(each.attrs, "value", "tensor").ravel() for each in constants if each.op == "Const"]
        if len(arrays) != 2 or any(not array.dtype.hasobject or array.size > MAX_NODES for array in arrays):
            raise OpValueError(f"{step} must take its tensors' names and slices from two string constants")
        return [tuple(text.decode(errors="surrogateescape") for text in pair) for pair in zip(*arrays, strict=False)]


def _inline_calls(library: Library, steps: list[Step], replaced: dict[Output, Output], prefix: str = "") -> list[Step]:
    """Replace each call by the steps of its function, so that each step can be run or left out by itself."""
    has_branches = any(step.op in SWITCHES for step in steps)
    found = []
    for step in steps:
        step.inputs = [replaced.get(output, output) for output in step.inputs]
        if step.op == "Const":  # Constants are cached by name, so each copy needs its own.
            step.name = prefix + step.name
        is_call = not has_branches and (step.op in library.functions or library.op(step.op) in CALLS)
        for callee in library.callees(step) if is_call else ():
            body = library.body(callee)
            if len(body.arguments) != len(step.inputs):
                raise OpValueError(f"the inputs of {step} are not those that the function {callee.name!r} takes")
            replaced.update(zip(((argument, 0) for argument in body.arguments), step.inputs, strict=True))
            found += _inline_calls(library, body.steps, replaced, f"{prefix}{step.name}:")
            replaced.update(((step, index), replaced.get(each, each)) for index, each in enumerate(body.results))
            step.op, step.inputs = "NoOp", []
        found.append(step)
    return found

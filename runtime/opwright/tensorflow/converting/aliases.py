"""Tensors that share their memory with a TensorFlow 1 variable, as `w/read` does.

Such a tensor changes when the variable is updated. So a step that comes after an update reads the variable again.
A step that no edge puts after one would race with it in TensorFlow, and here keeps the first value.
"""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from opwright.core import shapes
from opwright.graph.ir import Tensor
from opwright.tensorflow.converting.frames import Loop
from opwright.tensorflow.converting.library import Library
from opwright.tensorflow.converting.regions import Reference, Region
from opwright.tensorflow.converting.resources import REFERENCE_VARIABLES, Resources
from opwright.tensorflow.converting.steps import ENTERS, IDENTITIES, NEXT_ITERATIONS, SWITCHES, Output, Step
from opwright_ops import raw

_FORWARDS = IDENTITIES | SWITCHES | ENTERS | {"RefExit", "StopGradient"}
_RESHAPES = frozenset(("ExpandDims", "Reshape", "Squeeze"))


class _Alias(NamedTuple):
    variable: Reference
    is_reshaped: bool = False
    stops_gradient: bool = False


class Aliases:
    """The aliases of variables among some steps, which must be in order and not yet grouped into loops."""

    def __init__(self, steps: list[Step], library: Library, resources: Resources) -> None:
        updates = {step for step in steps if library.is_on_reference(step.op) and library.has_effects(step.op)}
        self._after_update = _find_descendants(updates, steps) if updates else set()
        self._by_step: dict[Step, _Alias] = {}
        for step in steps if updates else ():
            if step.op in REFERENCE_VARIABLES:
                self._by_step[step] = _Alias(resources.of(step))
            elif alias := self._by_step.get(_find_source(step, step in updates)):
                self._by_step[step] = _Alias(
                    alias.variable,
                    alias.is_reshaped or step.op in _RESHAPES,
                    alias.stops_gradient or step.op == "StopGradient",
                )

    def before(self, region: Region, step: Step) -> contextlib.AbstractContextManager[None]:
        """Return a context in which the inputs of `step` reflect the updates that it waits for."""
        users = step.enters if isinstance(step, Loop) else [step]
        stale = [output for user in users if user in self._after_update for output in user.inputs]
        return self.refresh(region, stale) if stale else contextlib.nullcontext()

    @contextlib.contextmanager
    def refresh(self, region: Region, outputs: Iterable[Output]) -> Iterator[None]:
        """Within the block, make these outputs reflect every update so far."""
        found = {output: region.find(output) for output in outputs if output[0] in self._by_step}
        first = {output: value for output, value in found.items() if isinstance(value, Tensor)}
        for output, tensor in first.items():
            region.values[output] = _read_again(region, self._by_step[output[0]], tensor)
        yield
        region.values.update(first.items())


def _find_source(step: Step, is_update: bool) -> Step:
    """Return the step whose output has the same memory as that of `step`, or else `step` itself."""
    sources = [source for source, _ in step.inputs if source.op not in NEXT_ITERATIONS]
    is_loop_variable = step.op == "RefMerge" and len(sources) < len(step.inputs)
    passes_on = is_update or is_loop_variable or step.op in _FORWARDS or step.op in _RESHAPES
    return sources[0] if passes_on and sources else step


def _find_descendants(roots: Iterable[Step], steps: list[Step]) -> set[Step]:
    users = collections.defaultdict(list)
    for step in steps:
        for earlier in step.earlier:
            users[earlier].append(step)
    found: set[Step] = set()
    pending = list(roots)
    while pending:
        fresh = set(users[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found


def _read_again(region: Region, alias: _Alias, first: Tensor) -> Tensor:
    value = region.as_tensor(alias.variable)
    can_resize = not shapes.is_known(alias.variable.handle.contents.shape)
    if can_resize:
        # A value of another size gets new memory, and leaves the old to its aliases.
        old, new = (region.emit(raw.Reshape, each, np.array([-1], np.int32))[0] for each in (first, value))
        old_size, new_size = (region.emit(raw.Shape, each)[0] for each in (old, new))
        [is_same_size] = region.emit(raw.Equal, old_size, new_size)
        [start] = region.emit(raw.SelectV2, is_same_size, old_size, np.int32(0))
        [both] = region.emit(raw.ConcatV2, [old, new], np.int32(0))
        [value] = region.emit(raw.Slice, both, start, old_size)
    if can_resize or alias.is_reshaped:
        [value] = region.emit(raw.Reshape, value, *region.emit(raw.Shape, first))
    return region.emit(raw.StopGradient, value)[0] if alias.stops_gradient else value

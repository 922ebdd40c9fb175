"""A model's variables and tables. Each is made once and belongs to that model, whatever its `shared_name` says."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from opwright.core.op import Op
from opwright.core.tracers import Handle
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright.dispatch.execution import run
from opwright.graph.named_graph import split_name
from opwright.kernels.resource_variable.lifecycle import ANONYMOUS, open_handle
from opwright.tensorflow.converting.attrs import parameters_of, read_attr
from opwright.tensorflow.converting.regions import Reference
from opwright.tensorflow.converting.steps import Step

REFERENCE_VARIABLES = frozenset(("Variable", "VariableV2"))
VARIABLES = REFERENCE_VARIABLES | {"VarHandleOp"}

ON_RESOURCES = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
    "IsVariableInitialized": "VarIsInitializedOp",
}
"""For ops on reference variables, their counterparts on resource variables, where that is not `Resource` + the name."""


def makes_resource(op: Op) -> bool:
    is_source = not op.inputs and [output.type for output in op.outputs] == ["resource"]
    return is_source and any(attr.name == "shared_name" for attr in op.attrs)


class Resources:
    def __init__(self, nodes: Mapping[str, Any]) -> None:
        self.nodes = nodes
        self.made: dict[tuple[bool, str, str], Reference] = {}
        self.lacking: dict[Handle, set[str]] = {}
        """For each resource that could not be initialised, the unsupported ops that its initialiser needs."""
        self.restored: dict[str, Handle] = {}
        """The variables that have come from a checkpoint, by their key in it."""

    def of(self, step: Step, op: Op | None = None) -> Reference:
        """Return the variable or table that `step` stands for, making it on first use. `op` is not needed for a
        variable.
        """
        shared = read_attr(step.attrs, "shared_name", "string", "")
        container = read_attr(step.attrs, "container", "string", "")
        key = (step.op in VARIABLES, container, step.name if shared in ("", ANONYMOUS) else shared)
        if key not in self.made:
            self.made[key] = Reference(
                self._make_handle(step, op) if op and not key[0] else self._make_variable(step), step.name
            )
        return self.made[key]

    def _make_variable(self, step: Step) -> Handle:
        shape = read_attr(step.attrs, "shape", "shape", None)
        # The oldest op writes an unknown shape as a scalar's.
        if step.op in REFERENCE_VARIABLES and (step.name in self._reshaped or (step.op, shape) == ("Variable", ())):
            shape = None
        return open_handle(read_attr(step.attrs, "dtype", "dtype"), shape, "", "", step.name)

    @functools.cached_property
    def _reshaped(self) -> set[str]:
        assignments = (node for node in self.nodes.values() if node.op == "Assign" and node.input)
        return {split_name(n.input[0])[0] for n in assignments if not read_attr(n.attr, "validate_shape", "bool", True)}

    def _make_handle(self, step: Step, op: Op) -> Handle:
        attrs = with_defaults(op, parameters_of(op, step.attrs)) | {"shared_name": ""}
        if "use_node_name_sharing" in attrs:
            attrs["use_node_name_sharing"] = False
        check_attrs(op, attrs, ())
        handle: Handle = run(op, (), attrs)
        return handle

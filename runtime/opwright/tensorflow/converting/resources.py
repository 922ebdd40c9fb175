"""A model's variables and tables. Each is made once and belongs to that model, whatever its `shared_name` says."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from opwright.core.dtypes import Array
from opwright.core.op import Op
from opwright.core.tracers import Handle
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright.dispatch.execution import run
from opwright.graph.named_graph import split_name
from opwright.kernels.resource_variable.lifecycle import ANONYMOUS, open_handle
from opwright.tensorflow.converting.attrs import parameters_of, read_attr
from opwright.tensorflow.converting.regions import Reference
from opwright.tensorflow.converting.steps import Linker, Step, origin

REFERENCE_VARIABLES = frozenset(("Variable", "VariableV2"))
VARIABLES = REFERENCE_VARIABLES | {"VarHandleOp"}


class Resources:
    def __init__(self, nodes: Mapping[str, Any]) -> None:
        self.nodes = nodes
        self.made: dict[tuple[bool, str, str], Reference] = {}
        self.lacking: dict[Handle, set[str]] = {}
        """For each resource that could not be initialised, the unsupported ops that its initialiser needs."""
        self.restored: dict[str, Handle] = {}
        """The variables that have come from a checkpoint, by their key in it."""

    def of(self, step: Step, op: Op | None = None) -> Reference:
        """Return the variable or table that `step` stands for, making it on first use. Only a table needs its `op`."""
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
        inputs = tuple(self._read_constant_inputs(step)) if op.inputs else ()
        if len(inputs) != len(op.inputs):
            raise ValueError(f"it has {len(inputs)} inputs, but the op takes {len(op.inputs)}")
        check_attrs(op, attrs, inputs)
        handle: Handle = run(op, inputs, attrs)
        return handle

    def _read_constant_inputs(self, step: Step) -> Iterator[Array]:
        """A resource is made before anything runs, so what it is made from has to be constant."""
        if not step.inputs and step.name in self.nodes:
            linker = Linker(self.nodes, {})
            step = linker.target(step.name)
            linker.steps()
        for output in step.inputs:
            source = origin(output)[0]
            if source.op != "Const":
                raise ValueError(f"its inputs must be constants, but one comes from {source}")
            yield read_attr(source.attrs, "value", "tensor")

"""What a model's file says about its custom gradients: which function is each one's, and what that function takes."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.steps import Step, locate_tensor

_OVERRIDE = "_gradient_op_type"
_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


class Captured(NamedTuple):
    """A tensor of the forward pass that a gradient function reads."""

    function: str
    node: str
    output: int


class SavedGradients:
    def __init__(self, library: Any, objects: Any) -> None:
        self._objects = objects
        self.by_override = {each.registered_op_type: each.gradient_func for each in library.registered_gradients}
        """A SavedModel's gradient functions. Each takes a cotangent per input of the node, then its captures."""
        self.by_function = {each.function_name: each.gradient_func for each in library.gradient}
        """TensorFlow 1's gradient functions. Each takes a function's arguments, then a cotangent per result."""

    @staticmethod
    def override(op: str, attrs: Mapping[str, Any]) -> str:
        """The name of the gradient that replaces a node's own, if one does."""
        if _OVERRIDE not in attrs:
            return ""
        name: str = read_attr(attrs, _OVERRIDE, "string")
        # Some versions label each call, although its gradient is the ordinary one.
        return "" if name == op or name.startswith("PartitionedCall") else name

    def described(self, step: Step) -> Any:
        """The `SavedConcreteFunction` of a step's gradient, if the file has one."""
        name = self.by_override.get(self.override(step.op, step.attrs), "")
        return self._objects.concrete_functions.get(name)

    def bound(self, step: Step) -> dict[int, Any]:
        """The `SavedObject`s that a step's gradient function may have captured, by number."""
        numbers, nodes = described.bound_inputs if (described := self.described(step)) else (), self._objects.nodes
        return {number: nodes[number] for number in numbers if 0 <= number < len(nodes)}

    def captured(self, step: Step, function: str, functions: Mapping[str, Any]) -> dict[int, Captured]:
        """Return the forward tensors that a step's gradient function reads, by object number."""
        if _OVERRIDE not in step.attrs:
            return {}

        @functools.cache
        def owner(name: str) -> str:
            """Map a copy of `function` to `function`. The file lists captures for only one of the copies."""
            nodes = functions[name].node_def if name != function and name in functions else ()
            twins = (self.override(node.op, node.attr) for node in nodes if node.name == step.name)
            return function if self.override(step.op, step.attrs) in twins else name

        tensors = {n: each.captured_tensor for n, each in self.bound(step).items() if each.HasField("captured_tensor")}
        return {n: Captured(owner(each.concrete_function), *locate_tensor(each.name)) for n, each in tensors.items()}

    def checkpoint_key(self, number: int, keys: Iterable[str]) -> str | None:
        """The one of `keys` that stores this object's value. A key is a path from the root object."""
        return next((key for key in keys if self._follow_path(key.removesuffix(_VALUE_SUFFIX)) == number), None)

    def _follow_path(self, path: str) -> int:
        number, nodes = 0, self._objects.nodes
        for part in path.split("/"):
            name = re.sub(r"\.([.S])", lambda escape: "/" if escape[1] == "S" else ".", part)
            children = nodes[number].children if 0 <= number < len(nodes) else ()
            number = next((child.node_id for child in children if child.local_name == name), -1)
        return number

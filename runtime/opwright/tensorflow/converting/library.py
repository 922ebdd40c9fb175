"""Resolving the op names in one model: each is one of the model's functions, a construct, an op, or unsupported."""

from __future__ import annotations

import collections
import contextlib
import importlib
from collections.abc import Collection, Iterable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from opwright.core.dtypes import DType
from opwright.core.errors import MissingKernelError, OpTypeError, OpValueError
from opwright.core.op import Argument, Op, op_of
from opwright.formats import messages
from opwright.formats.tensors import dtype_from_enum
from opwright.tensorflow.converting.attrs import length_of, read_attr
from opwright.tensorflow.converting.constructs import CONSTRUCTS
from opwright.tensorflow.converting.limits import check_depth, check_size
from opwright.tensorflow.converting.many_way_switches import MANY_WAY_SWITCH
from opwright.tensorflow.converting.resources import REFERENCE_VARIABLES
from opwright.tensorflow.converting.saved_gradients import SavedGradients
from opwright.tensorflow.converting.steps import (
    ENTERS,
    EXITS,
    MERGES,
    PLACEHOLDERS,
    Given,
    Linker,
    Output,
    Step,
    by_name,
)
from opwright_ops import raw

_STANDARD_OPS = frozenset(vars(raw)["__all__"])
_STRUCTURAL = ENTERS | EXITS | MERGES | REFERENCE_VARIABLES | PLACEHOLDERS | {MANY_WAY_SWITCH}
# The counterparts on resource variables of ops on reference variables, where that is not `Resource` + the name.
_ON_RESOURCES = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
    "IsVariableInitialized": "VarIsInitializedOp",
}
_CHANGING_REFERENCES = ("Apply", "Scatter", "SparseApply", "StridedSliceAssign")
_XLA_PROGRAM = "XlaCallModule"
_SECOND_OUTPUTS = frozenset(("output_true", "value_index", "flow", "lengths"))
# The constructs whose one output is a list, and so has a length that their attrs give.
_LIST_OUTPUTS = {
    MANY_WAY_SWITCH: Argument("outputs", "T", length="num_outs"),
    "OptionalGetValue": Argument("components", "output_types", length="output_types"),
}


class Callee(NamedTuple):
    """A function of the model, with values for the attrs that it leaves to its callers."""

    name: str
    attrs: tuple[tuple[str, bytes], ...] = ()


class Body(NamedTuple):
    arguments: dict[Given, DType]
    steps: list[Step]
    results: list[Output]
    effects: list[Step]


class Needs(NamedTuple):
    """What running some steps takes: the unsupported ops, the number of nodes, and how deeply calls are nested."""

    missing: frozenset[str]
    size: int
    depth: int


class Library:
    def __init__(
        self, functions: Iterable[Any], packages: Iterable[ModuleType], gradients: SavedGradients, for_gradients: bool
    ) -> None:
        self.gradients = gradients
        self.for_gradients = for_gradients
        """Whether a function's body also has the steps that only its custom gradients read."""
        self.functions = {function.signature.name: function for function in functions}
        self._supplied = collections.ChainMap(*map(_ops_of, packages))
        self._ops: dict[str, Op | None] = {}
        self._bodies: dict[Callee, Body] = {}
        self._needs: dict[Callee, Needs] = {}
        self._open: list[Callee] = []

    def op(self, name: str) -> Op | None:
        """Return the op for nodes of this type, if any. The caller's libraries come before the standard one."""
        if name not in self._ops:
            if name.startswith(("TensorArray", "Stack")):
                importlib.import_module("opwright.tensorflow.converting.tensor_arrays")  # It registers constructs.
            is_plain = name not in CONSTRUCTS and name not in _STRUCTURAL and name not in self.functions
            self._ops[name] = self._find(name) if is_plain else None
        return self._ops[name]

    def _find(self, name: str) -> Op | None:
        # An op that was defined without `tensorflow_name` has to leave out the `>` of a namespace.
        if supplied := self._supplied.get(name) or self._supplied.get(name.replace(">", "")):
            return supplied
        spelling = _resource_counterpart(name) or name
        return op_of(getattr(raw, spelling)) if spelling in _STANDARD_OPS else None

    def is_on_reference(self, name: str) -> bool:
        """Whether a node takes a reference variable, and is computed by the op that does its job on a resource."""
        return name not in self._supplied and _resource_counterpart(name) is not None and self.op(name) is not None

    def makes_resource(self, name: str) -> bool:
        """Whether a node stands for one of the model's variables or tables."""
        if (op := self.op(name)) is None:
            return name in REFERENCE_VARIABLES
        return [each.type for each in op.outputs] == ["resource"] and any(a.name == "shared_name" for a in op.attrs)

    def is_supported(self, name: str) -> bool:
        op = self.op(name)
        if op is None:
            return name in CONSTRUCTS or name in _STRUCTURAL or name in self.functions
        return bool(op.kernel or op.decomposition or op.bindings.kernels)

    def callee(self, name: str, attrs: Mapping[str, Any]) -> Callee:
        if name not in self.functions:
            raise OpValueError(f"the function {name!r} is called, but the model does not define it")
        given = [(attr.name, attrs.get(attr.name, attr.default_value)) for attr in self.functions[name].signature.attr]
        return Callee(name, tuple((key, value.SerializeToString(deterministic=True)) for key, value in given))

    def callees(self, step: Step) -> list[Callee]:
        """The functions that a step may run, in the order of its op's attrs."""
        if step.op in self.functions:
            return [self.callee(step.op, step.attrs)]
        op = self.op(step.op)
        references: list[Any] = []
        for attr in op.parameters if op else ():
            if attr.type.endswith(("function", "function]")) and attr.name in step.attrs:
                value = read_attr(step.attrs, attr.name, attr.type)
                references += value if type(value) is tuple else [value]
        return [self.callee(reference.name, reference.attr) for reference in references]

    def needs(self, steps: Iterable[Step]) -> Needs:
        """Return the needs of these steps and all that they call. Raise if they are beyond the limits."""
        missing: set[str] = set()
        size = depth = 0
        for step in steps:
            size += 1
            if not self.is_supported(step.op):
                missing.add(step.op)
            for callee in self.callees(step):
                inner = self._needs_of(callee)
                missing |= inner.missing
                # The passes go over a loop's body several times, for each loop around it.
                size += inner.size * (3 if step.op.endswith("While") else 1)
                depth = max(depth, inner.depth + 1)
        check_size(size)
        check_depth(depth)
        return Needs(frozenset(missing), size, depth)

    def _needs_of(self, callee: Callee) -> Needs:
        if callee not in self._needs:
            if any(callee.name == caller.name for caller in self._open):
                raise OpValueError(f"the function {callee.name!r} calls itself, and recursion is not supported")
            check_depth(len(self._open))
            callers = self._open
            try:
                self._open = [*callers, callee]
                self._bodies[callee] = body = self._read(callee)
                self._needs[callee] = self.needs(body.steps)
            finally:
                self._open = callers
        return self._needs[callee]

    def body(self, callee: Callee) -> Body:
        """Return a function's steps, which the caller may keep or change."""
        return self._bodies.pop(callee, None) or self._read(callee)

    def _read(self, callee: Callee) -> Body:
        function = self.functions[callee.name]
        signature, nodes = function.signature, by_name(function.node_def)
        bound = {name: messages.AttrValue.FromString(value) for name, value in callee.attrs}
        if bound:
            nodes = {name: _bind_attrs(node, bound) for name, node in nodes.items()}
        if any(each.number_attr or each.type_list_attr for each in (*signature.input_arg, *signature.output_arg)):
            raise OpValueError(f"the function {callee.name!r} takes or returns a list, which is not supported")
        arguments = {
            Given(each.name): dtype_from_enum(bound[each.type_attr].type if each.type_attr in bound else each.type)
            for each in signature.input_arg
        }
        linker = Linker(nodes, {(each.name, 0): each for each in arguments}, lambda text: self._locate(text, nodes))
        results = [linker.output(function.ret.get(each.name, each.name)) for each in signature.output_arg]
        effects = list(function.control_ret.values())
        if signature.is_stateful and not effects:  # Old files do not list a function's effects.
            effects = [name for name, node in nodes.items() if self.has_effects(node.op)]
        targets = list(map(linker.target, effects))
        return Body(arguments, self._add_captured_steps(linker, callee.name, nodes), results, targets)

    def _add_captured_steps(self, linker: Linker, function: str, nodes: Mapping[str, Any]) -> list[Step]:
        """Return the steps, adding those that their custom gradients read, unless that would stop the model running."""
        steps = linker.steps()
        added: dict[Step, list[Step]] = {}
        for step in steps if self.for_gradients and self.gradients.by_override else ():
            if captured := self.gradients.captured(step, function, self.functions).values():
                added[step] = [linker.target(c.node) for c in captured if c.function == function and c.node in nodes]
                step.control += added[step]
        places = {step: place for place, step in enumerate(steps)} if added else {}
        if all(places.get(each, len(steps)) < places[step] for step, read in added.items() for each in read):
            return steps
        with contextlib.suppress(OpValueError):
            extended = linker.steps()
            if not self.needs(step for step in extended if step not in places).missing:
                return extended
        for step, read in added.items():
            del step.control[len(step.control) - len(read) :]
        return steps

    def has_custom_gradient(self, step: Step) -> bool:
        return bool(self.gradients.override(step.op, step.attrs)) or self.called_with_gradient(step) is not None

    def called_with_gradient(self, step: Step) -> str | None:
        """The gradient function of the function that a step calls, if TensorFlow 1 gave it one."""
        is_call = self.gradients.by_function and (step.op in self.functions or step.op.endswith("PartitionedCall"))
        return next((self.gradients.by_function.get(f.name) for f in self.callees(step)), None) if is_call else None

    def has_effects(self, name: str) -> bool:
        if name in self.functions:
            return bool(self.functions[name].signature.is_stateful)
        op = self.op(name)
        return op is not None and op.is_stateful and "reads_state" not in op.traits

    def _locate(self, text: str, nodes: Mapping[str, Any]) -> list[tuple[str, int]]:
        """Inside a function an input is `argument`, `node:output` for a whole list, or `node:output:index`."""
        name, _, rest = text.partition(":")
        output, _, number = rest.partition(":")
        if not output or name not in nodes:
            return [(name, 0)]
        if number and not (number.isdecimal() and len(number) < 10):
            raise OpValueError(f"{text!r} must end in an index")
        start, length = self._find_output(nodes[name], output)
        if number:
            return [(name, start + int(number))]
        check_size(length)
        return [(name, start + index) for index in range(length)]

    def _find_output(self, node: Any, output: str) -> tuple[int, int]:
        """Where an output starts among a node's tensors, and how many it stands for."""
        op = self.op(node.op)
        if node.op in self.functions:
            lengths = {each.name: 1 for each in self.functions[node.op].signature.output_arg}
        elif node.op in _LIST_OUTPUTS:
            return 0, length_of(_LIST_OUTPUTS[node.op], node.attr)
        elif op is None or not op.outputs:
            return int(output in _SECOND_OUTPUTS or (output, node.op) == ("flow_out", "TensorArrayGradV3")), 1
        elif len(op.outputs) == 1:
            return 0, length_of(op.outputs[0], node.attr)
        else:
            lengths = {each.name: length_of(each, node.attr) for each in op.outputs}
        if output not in lengths:
            raise OpValueError(f"{node.op} {node.name!r} has no output {output!r}")
        return sum(list(lengths.values())[: list(lengths).index(output)]), lengths[output]


def refuse_missing(ops: Collection[str]) -> None:
    if names := ", ".join(sorted(ops)):
        advice = "Feed the tensors that they make, or supply them with `libraries=`"
        if _XLA_PROGRAM in ops:
            advice = f"{_XLA_PROGRAM} holds a StableHLO program, as JAX exports it; run the model with TensorFlow's XLA"
        raise MissingKernelError(f"these ops are not supported: {names}. {advice}")


def _bind_attrs(node: Any, bound: Mapping[str, Any]) -> Any:
    """A copy of a node, with the caller's value for each attr that is a placeholder."""
    copy = messages.NodeDef()
    copy.CopyFrom(node)
    pending = list(copy.attr.values())
    while pending:
        value = pending.pop()
        if value.placeholder in bound:
            value.CopyFrom(bound[value.placeholder])
        else:
            pending += [inner for reference in (value.func, *value.list.func) for inner in reference.attr.values()]
    return copy


def _resource_counterpart(name: str) -> str | None:
    counterpart = _ON_RESOURCES.get(name) or (f"Resource{name}" if name.startswith(_CHANGING_REFERENCES) else None)
    return counterpart if counterpart and name not in _STANDARD_OPS else None


def _ops_of(package: ModuleType) -> dict[str, Op]:
    """A package's ops, by each name that a graph may have for them."""
    if not isinstance(package, ModuleType) or not hasattr(package, "raw"):
        raise OpTypeError(f"`libraries` takes generated packages, as imported; got {package!r}")
    ops = {name: op_of(getattr(package.raw, name)) for name in package.raw.__all__}
    return ops | {op.tensorflow_name: op for op in ops.values() if op.tensorflow_name}

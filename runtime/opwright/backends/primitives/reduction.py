"""From calls of ops to primitives."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.arrays.tracer import ArrayTracer
from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import guard_whole
from opwright.backends.primitives.elementwise import reduce_kernel
from opwright.backends.primitives.program import Block, IrreducibleError, ItemType, Value, attempt
from opwright.core import shapes
from opwright.core.dtypes import VARIANT, DType, name_of, widened
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.symbolic_sizes import hide_symbols
from opwright.core.tracers import Handle, Trace, flatten, unflatten
from opwright.dispatch.kernels import is_default_device
from opwright.graph.ir import Function, Node, Tensor

Rule = TypeVar("Rule", bound=Callable[..., Any])

_RULES: dict[Op, Callable[..., Any]] = {}


def reduces(*ops: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register a function that writes calls of these ops in primitives.

    It is called with the `Spec` of the result (or a list of them), then a `Value` for each input, then the attrs by
    keyword, and returns a `Value` for each result. It may raise `IrreducibleError`, to leave the call to the kernel.
    """

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(map(op_of, ops), rule))
        return rule

    return register


def reduce_function(function: Function, check: Callable[[Value], None]) -> Block:
    """The program of a graph function whose shapes are known. `check` refuses what the back end lacks."""
    block = Block(check)
    parameters = [add_parameter(block, tensor.spec) for tensor in function.inputs]
    block.results = block.build(reduce_nodes, function, parameters)
    return block


def add_parameter(block: Block, spec: Spec) -> Value:
    if spec.dtype != VARIANT:
        return block.add_parameter(spec.dtype, _require_known(spec))
    items = ItemType()
    if spec.contents and not spec.contents.dtype.names and shapes.is_known(spec.contents.shape):
        items.admit(item := Value("parameter", (), spec.contents.dtype, _require_known(spec.contents)))
        block.check(item)
    return block.add_parameter(VARIANT, (), items)


def _require_known(spec: Spec) -> Any:
    if not shapes.is_known(spec.shape):
        raise IrreducibleError("a size depends on the data")
    return spec.shape


def reduce_nodes(function: Function, arguments: Sequence[Value]) -> list[Value]:
    """Add the nodes of `function` to the open block, and return its results."""
    values: dict[Tensor, Value] = dict(zip(function.inputs, arguments, strict=True))
    for node in function.nodes:
        results = reduce_node(node, [values[tensor] for tensor in node.operands])
        values.update(zip(node.results, results, strict=True))
    return [values[tensor] for tensor in function.outputs]


def reduce_node(node: Node, operands: Sequence[Value]) -> list[Value]:
    if not is_default_device(node.device):
        raise IrreducibleError(f"it is placed on the device {node.device!r}")
    # A model may declare shapes that are wrong, and what was checked for those does not hold for the true ones.
    is_as_declared = all(shapes.compatible(x.shape, t.shape) for x, t in zip(operands, node.operands, strict=True))
    specs = unflatten([t.spec for t in node.results], node.outputs) if node.is_checked and is_as_declared else None
    return reduce_call(node.op, unflatten(operands, node.inputs), node.attrs, specs)


def reduce_call(op: Op, inputs: Inputs, attrs: Attrs, specs: Sequence[Any] | None = None) -> list[Value]:
    """Add one call to the open block, and return its results, flattened.

    `specs` are those of its outputs, if they have been inferred already.
    """
    if op.bindings.kernels.keys() - {"cuda"}:
        raise IrreducibleError(f"{op.name} has a registered kernel")
    if op.is_stateful and not op.tracing:
        raise IrreducibleError(f"{op.name} is stateful")
    if specs is None or not all(shapes.is_known(spec.shape) for spec in flatten(specs)):
        specs = _infer_specs(op, inputs, attrs)
    if _is_size_arithmetic(op, flatten(inputs), flatten(specs)):
        with contextlib.suppress(*KERNEL_ERRORS):  # The error is raised when the program runs, if it gets here.
            found = op.function(*unflatten([x.constant for x in flatten(inputs)], inputs), **attrs)
            return list(map(build.constant, flatten(op.split(found))))
    results = attempt(lambda: _reduce_by_first_route(op, inputs, attrs, specs))
    results = [x if x.items else build.cast(x, spec.dtype) for x, spec in zip(results, flatten(specs), strict=True)]
    return _guard_domain(op, inputs, attrs, results)


def _infer_specs(op: Op, inputs: Inputs, attrs: Attrs) -> Sequence[Any]:
    return attempt(lambda: infer(op, unflatten(map(get_spec, flatten(inputs)), inputs), attrs))


def _is_size_arithmetic(op: Op, operands: list[Value], specs: list[Spec]) -> bool:
    """Whether a call computes a few integers from constants. It is run at once, as a later call may need a shape."""
    if op.tracing or not operands or any(x.constant is None for x in operands):
        return False
    return all(s.dtype.kind == "i" and shapes.is_known(s.shape) and shapes.product(s.shape) <= 64 for s in specs)


def _reduce_by_first_route(op: Op, inputs: Inputs, attrs: Attrs, specs: Sequence[Any]) -> list[Value]:
    if "widen" in op.traits:
        inputs = unflatten([build.cast(x, widened(x.dtype)) for x in flatten(inputs)], inputs)
    if op in _RULES:
        return flatten(op.split(_RULES[op](op.join(specs), *inputs, **attrs)))
    if not (op.is_elementwise and op.kernel):
        return decompose(op, inputs, attrs)
    try:
        return attempt(lambda: reduce_kernel(op, inputs, attrs, [spec.dtype for spec in flatten(specs)]))
    except IrreducibleError:
        with contextlib.suppress(IrreducibleError):  # If both fail, the kernel's reason is the one to report.
            return decompose(op, inputs, attrs)
        raise


def get_spec(value: Value) -> Spec:
    item = value.items and value.items.example
    return Spec(value.dtype, value.shape, value.elements, get_spec(item) if item else None)


def decompose(op: Op, inputs: Inputs, attrs: Attrs) -> list[Value]:
    """Add the decomposition of one call to the open block, and return its results, flattened."""
    if not op.decomposition:
        raise IrreducibleError(f"{op.name} has no decomposition")
    if op.kernel and "validates" in op.traits:
        raise IrreducibleError(f"{op.name} validates its inputs in its kernel")
    return _trace_formula(op.decomposition, op, inputs, attrs, op.split)


def _guard_domain(op: Op, inputs: Inputs, attrs: Attrs, results: list[Value]) -> list[Value]:
    for condition in op.domain:
        [is_broken] = _trace_formula(condition.is_broken, op, inputs, attrs, lambda flags: [flags])
        is_valid = build.ufunc(np.logical_not, is_broken)
        results = [(build.guard if op.is_elementwise else guard_whole)(result, is_valid) for result in results]
    return results


def _trace_formula(formula: Callable[..., Any], op: Op, inputs: Inputs, attrs: Attrs, split: Any) -> list[Value]:
    """Reduce the ops that a formula of `op` calls. `split` makes a sequence of outputs from what it returns."""
    statics = flatten(value for value, argument in zip(inputs, op.inputs, strict=True) if argument.static)
    if any(value.elements is None for value in statics):
        raise IrreducibleError("an axis or a size depends on the data")
    with _Reduction() as trace:
        arguments = [
            x.constant if x in statics and x.constant is not None else _ReducedTracer(trace, x) for x in flatten(inputs)
        ]
        try:
            return list(map(trace.get_value, flatten(split(formula(*unflatten(arguments, inputs), **attrs)))))
        except KERNEL_ERRORS as error:
            raise IrreducibleError(f"a formula of {op.name} cannot be traced: {error}") from error


class _ReducedTracer(ArrayTracer):
    __slots__ = ("owner", "value")

    def __init__(self, owner: Trace, value: Value) -> None:
        self.owner, self.value = owner, value

    @property
    def dtype(self) -> DType:
        return self.value.dtype

    @property
    def shape(self) -> Any:
        return hide_symbols(self.value.shape)

    @property
    def constant(self) -> Any:
        return self.value.constant

    @property
    def contents(self) -> Spec | None:
        return get_spec(self.value).contents

    def __bool__(self) -> bool:
        raise IrreducibleError("its decomposition branches on a value")


class _Reduction(Trace):
    """Reduces each op that a decomposition calls."""

    has_mutable_arrays = False

    def get_value(self, operand: Any) -> Value:
        if isinstance(operand, _ReducedTracer):
            return operand.value
        if isinstance(operand, Handle):
            raise IrreducibleError(f"its decomposition makes a {name_of(operand.dtype)}")
        return build.constant(np.asarray(operand))

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        inputs = unflatten(map(self.get_value, flatten(inputs)), inputs)
        specs = _infer_specs(op, inputs, attrs)
        results = reduce_call(op, inputs, attrs, specs)
        return op.join(unflatten([_ReducedTracer(self, value) for value in results], specs))

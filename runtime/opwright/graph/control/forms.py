"""The control-flow ops in three forms, a call, a choice and a loop, so that other code need not know each op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opwright.core.dtypes import DType, name_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.graph.ir import Function, Node, Tensor, spec_of
from opwright.graph.specs import covers, joined, without_value
from opwright.graph.tracing import trace
from opwright_ops import raw

CALLS = (op_of(raw.PartitionedCall), op_of(raw.StatefulPartitionedCall))
IFS = (op_of(raw.StatelessIf), op_of(raw.If))
CASES = (op_of(raw.StatelessCase), op_of(raw.Case))
LOOPS = (op_of(raw.StatelessWhile), op_of(raw.While))


def is_control(op: Op) -> bool:
    """Whether `op` is a call, a choice or a loop. A user's op may have `tracing` without being one."""
    return op.tracing is not None and any(op in family for family in (CALLS, IFS, CASES, LOOPS))


class Control(NamedTuple):
    """A call of a control-flow op."""

    family: tuple[Op, Op]
    """Its stateless and its stateful op."""
    selector: Any
    """The predicate or index of a choice."""
    arguments: list[Any]
    functions: tuple[Any, ...]
    """The callee; the branches; or the loop's condition and body."""

    @staticmethod
    def of(op: Op, inputs: Inputs, attrs: Attrs) -> Control:
        family = next(family for family in (CALLS, IFS, CASES, LOOPS) if op in family)
        functions = tuple(attrs[attr.keyword] for attr in op.parameters if attr.type == "function")
        return Control(family, inputs[0] if len(inputs) > 1 else None, inputs[-1], functions or attrs["branches"])

    @staticmethod
    def at(node: Node) -> Control | None:
        return Control.of(node.op, node.inputs, node.attrs) if is_control(node.op) else None

    def spelt(self) -> tuple[Op, Inputs, Attrs]:
        """The inverse of `of`, for graph functions."""
        op = self.family[any(function.is_stateful for function in self.functions)]
        keywords = [attr.keyword for attr in op.parameters if attr.type == "function"]
        attrs: Attrs = dict(zip(keywords, self.functions, strict=True)) if keywords else {"branches": self.functions}
        if self.family is not LOOPS:
            attrs["Tout"] = tuple(tensor.dtype for tensor in self.functions[0].outputs)
        return op, (self.arguments,) if self.selector is None else (self.selector, self.arguments), attrs

    def run(self, name: str | None = None, device: str | None = None) -> list[Any]:
        op, inputs, attrs = self.spelt()
        results: list[Any] = op.function(*inputs, **attrs, name=name, device=device)
        return results

    def staged(self) -> Control:
        """The same call with graph functions, and with what they use from outside as further arguments."""
        specs = list(map(spec_of, self.arguments))
        if self.family is LOOPS:
            body = _loop_body(self.functions[1], self.arguments)
            specs = [tensor.spec for tensor in body.inputs[: len(specs)]]
            functions = [_fitted(self.functions[0], self.arguments, specs), body]
        else:
            functions = [_fitted(function, self.arguments, specs) for function in self.functions]
        captured = list({id(value): value for function in functions for value in function.captured}.values())
        if captured:
            functions = [f.copy() if f is given else f for f, given in zip(functions, self.functions, strict=True)]
            for function in functions:
                function.share_captures(captured)
            if self.family is LOOPS:
                functions[1].outputs += functions[1].inputs[len(specs) :]
        return self._replace(arguments=[*self.arguments, *captured], functions=tuple(functions))


def _fitted(function: Callable[..., Any], arguments: Sequence[Any], specs: list[Spec]) -> Function:
    """A graph function that takes arguments like `specs`: the one given if it does, or else a new trace."""
    if isinstance(function, Function) and not function.captured and len(function.inputs) == len(specs):
        known = [
            value.spec if isinstance(value, Tensor) else spec for value, spec in zip(arguments, specs, strict=True)
        ]
        parameters = [tensor.spec for tensor in function.inputs]
        if all(map(covers, parameters, known)) and all(map(covers, map(without_value, parameters), specs)):
            return function
    return trace(function, specs)


def _loop_body(body: Callable[..., Any], arguments: Sequence[Any]) -> Function:
    """Trace the body until its parameters cover what it returns."""
    specs = list(map(spec_of, arguments))
    while True:
        traced = _fitted(body, arguments, specs)
        check_dtypes(traced.outputs, [spec.dtype for spec in specs], "the loop's body")
        specs = [without_value(tensor.spec) for tensor in traced.inputs[: len(specs)]]
        widened = [joined(spec, tensor.spec) for spec, tensor in zip(specs, traced.outputs, strict=True)]
        if widened == specs:
            return traced
        specs = widened


def check_dtypes(results: Sequence[Tensor], dtypes: Sequence[DType], what: str) -> None:
    found = [tensor.dtype for tensor in results]
    if found != list(dtypes):
        got, wanted = (", ".join(map(name_of, each)) for each in (found, dtypes))
        raise OpTypeError(f"{what} returns [{got}], but must return [{wanted}]")


def result_specs(op: Op, inputs: Inputs, attrs: Attrs) -> list[Spec]:
    family, _, _, functions = Control.of(op, inputs, attrs)
    if family is LOOPS:
        if len(functions[0].outputs) != 1:
            raise OpTypeError(f"the loop's condition must return one value, got {len(functions[0].outputs)}")
        return [tensor.spec for tensor in functions[1].inputs]
    for function in functions:
        check_dtypes(function.outputs, attrs["Tout"], f"function {function.name!r}")
    by_result = zip(*(function.outputs for function in functions), strict=True)
    return [functools.reduce(joined, (tensor.spec for tensor in tensors)) for tensors in by_result]


def is_invariant(body: Function, place: int) -> bool:
    return body.outputs[place] is body.inputs[place]

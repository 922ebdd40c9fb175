"""One view of all the control-flow ops, as a call, a choice or a loop, so that other code need not know each op."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from opwright.core.dtypes import DType, name_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.specs import join_specs
from opwright_ops import raw

CALLS = (op_of(raw.PartitionedCall), op_of(raw.StatefulPartitionedCall))
IFS = (op_of(raw.StatelessIf), op_of(raw.If))
CASES = (op_of(raw.StatelessCase), op_of(raw.Case))
LOOPS = (op_of(raw.StatelessWhile), op_of(raw.While))
FAMILIES = {op: family for family in (CALLS, IFS, CASES, LOOPS) for op in family}
"""The control-flow ops. A user's op may have `tracing` without being one."""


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
        """Return the view of a call of a control-flow op."""
        functions = tuple(attrs[attr.keyword] for attr in op.parameters if attr.type == "function")
        return Control(FAMILIES[op], inputs[0] if len(inputs) > 1 else None, inputs[-1], functions or attrs["branches"])

    @staticmethod
    def at(node: Node) -> Control | None:
        """Return the view of a node, or `None` if the node is not control flow."""
        return Control.of(node.op, node.inputs, node.attrs) if node.op in FAMILIES else None

    def to_op_call(self) -> tuple[Op, Inputs, Attrs]:
        """Return the op, inputs and attrs that make this call. The functions must be graph functions."""
        op = self.family[any(function.is_stateful for function in self.functions)]
        keywords = [attr.keyword for attr in op.parameters if attr.type == "function"]
        attrs: Attrs = dict(zip(keywords, self.functions, strict=True)) if keywords else {"branches": self.functions}
        if self.family is not LOOPS:
            attrs["Tout"] = tuple(tensor.dtype for tensor in self.functions[0].outputs)
        return op, (self.arguments,) if self.selector is None else (self.selector, self.arguments), attrs

    def run(self, name: str | None = None, device: str | None = None) -> list[Any]:
        op, inputs, attrs = self.to_op_call()
        results: list[Any] = op.function(*inputs, **attrs, name=name, device=device)
        return results


def check_dtypes(results: Sequence[Tensor], dtypes: Sequence[DType], what: str) -> None:
    found = [tensor.dtype for tensor in results]
    if found != list(dtypes):
        got, wanted = (", ".join(map(name_of, each)) for each in (found, dtypes))
        raise OpTypeError(f"{what} returns [{got}], but must return [{wanted}]")


def result_specs(op: Op, inputs: Inputs, attrs: Attrs) -> list[Spec]:
    """Return what is known of the results, whichever branch runs or however often the loop does."""
    family, _, _, functions = Control.of(op, inputs, attrs)
    if family is LOOPS:
        if len(functions[0].outputs) != 1:
            raise OpTypeError(f"the loop's condition must return one value, got {len(functions[0].outputs)}")
        return [tensor.spec for tensor in functions[1].inputs]
    for function in functions:
        check_dtypes(function.outputs, attrs["Tout"], f"function {function.name!r}")
    by_result = zip(*(function.outputs for function in functions), strict=True)
    return [functools.reduce(join_specs, (tensor.spec for tensor in tensors)) for tensors in by_result]


def is_invariant(body: Function, place: int) -> bool:
    """Whether a loop's body returns the variable at this position unchanged."""
    return body.outputs[place] is body.inputs[place]

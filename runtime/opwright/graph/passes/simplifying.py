"""Algebraic simplification that changes no result, not even a NaN, an infinity or the sign of a zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from opwright.core import shapes
from opwright.core.op import Op, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.rewriting import Visitor, avoid_registered_kernels, rewrite
from opwright_ops import raw

Rule = TypeVar("Rule", bound=Visitor)

_rules: dict[Op, list[Visitor]] = {}
_MAX_INSPECTED_ELEMENTS = 4096


def simplifies(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Return a decorator that registers a rewrite for `simplify` to try on the nodes of these ops.

    The rewrite takes a `Node`. It returns `None` to keep it, or else a value for each of its results.
    """

    def register(rule: Rule) -> Rule:
        for function in op_functions:
            _rules.setdefault(op_of(function), []).append(rule)
        return rule

    return register


def simplify(function: Function) -> None:
    """Apply algebraic rewrites that change no result, and any that were registered with `simplifies`.

    Only nodes that are `is_rewritable` are visited, and a rewrite that would bring in a registered kernel is dropped.
    """

    def simplified(node: Node) -> Any:
        if not node.is_rewritable:
            return None
        for rule in _rules.get(node.op, ()):
            if (results := rule(node)) is not None:
                return results
        return _drop_broadcasts(node) if node.op.is_elementwise else None

    rewrite(function, avoid_registered_kernels(simplified))


def forget_gradients(function: Function) -> None:
    """Drop the nodes of ops with the trait `gradient_only`, such as `StopGradient`.

    The function then gives the same values but other gradients, so this is for a function that will only be run.
    """

    def skip(node: Node) -> list[Tensor] | None:
        is_dropped = "gradient_only" in node.op.traits and not node.op.bindings.kernels
        return flatten(node.inputs[:1]) if is_dropped and (node.is_checked or not node.op.requires) else None

    rewrite(function, skip)


def made_by(tensor: Tensor, op_function: Callable[..., Any]) -> Node | None:
    """Return the node that computes `tensor` if it is a rewritable call of this op, and otherwise `None`."""
    node = tensor.node
    return node if node.op is op_of(op_function) and node.is_rewritable else None


def _keeps_shape(node: Node, operand: Tensor) -> bool:
    return shapes.is_known(operand.shape) and operand.shape == node.results[0].shape


@simplifies(raw.Identity, raw.IdentityN, raw.Snapshot, raw.PlaceholderWithDefault, raw.EnsureShape)
def _drop_identity(node: Node) -> list[Tensor]:
    return node.operands


@simplifies(raw.Reshape, raw.BroadcastTo, raw.Squeeze, raw.Tile, raw.Slice)
def _drop_if_same_shape(node: Node) -> list[Tensor] | None:
    return node.operands[:1] if _keeps_shape(node, node.inputs[0]) else None


@simplifies(raw.Reshape, raw.Squeeze, raw.ExpandDims)
def _merge_reshapes(node: Node) -> list[Any] | None:
    source, shape = node.inputs[0], node.results[0].shape
    earlier = made_by(source, raw.Reshape) or made_by(source, raw.Squeeze) or made_by(source, raw.ExpandDims)
    if earlier is None or not shapes.is_known(shape):
        return None
    return [earlier.inputs[0] if earlier.inputs[0].shape == shape else raw.Reshape(earlier.inputs[0], shape)]


@simplifies(raw.Cast)
def _drop_if_same_dtype(node: Node) -> list[Tensor] | None:
    return node.operands if node.inputs[0].dtype == node.results[0].dtype else None


@simplifies(raw.AssignVariableOp)
def _keep_declared_shape(node: Node) -> list[Tensor] | None:
    """Check the shape of an assigned value, since the graph assumes the declared shape of a variable that it makes."""
    handle, value = node.inputs
    if made_by(handle, raw.VarHandleOp) is None or not can_reshape_variable(node):
        return None
    raw.AssignVariableOp(handle, raw.EnsureShape(value, handle.node.attrs["shape"]), **node.attrs)
    return []


def can_reshape_variable(node: Node) -> bool:
    """Whether this node may give a variable a value that does not fit what is known of its shape."""
    if node.op is not op_of(raw.AssignVariableOp) or node.attrs["validate_shape"]:
        return False
    handle, value = node.inputs
    return handle.contents is None or shapes.common(handle.contents.shape, value.shape) != handle.contents.shape


@simplifies(raw.Neg, raw.Conj, raw.LogicalNot)
def _cancel_involution(node: Node) -> list[Tensor] | None:
    earlier = made_by(node.inputs[0], node.op.function)
    return earlier.operands if earlier else None


# The operand that leaves the other as it is. Adding +0.0 would turn -0.0 into 0.0.
_NEUTRAL = {raw.Mul: 1, raw.Div: 1, raw.RealDiv: 1, raw.Pow: 1, raw.AddV2: -0.0, raw.Sub: 0.0}


@simplifies(*_NEUTRAL)
def _drop_neutral_operand(node: Node) -> list[Tensor] | None:
    x, y = node.inputs
    if x.dtype.kind not in "fiu":  # A complex infinity times one has a NaN part.
        return None
    neutral = np.array(_NEUTRAL[node.op.function], x.dtype).tobytes()
    for kept, other in ((x, y), (y, x)) if "commutative" in node.op.traits else ((x, y),):
        value = other.constant
        is_neutral = (
            value is not None and value.size <= _MAX_INSPECTED_ELEMENTS and value.tobytes() == neutral * value.size
        )
        if is_neutral and (other.shape == () or _keeps_shape(node, kept)):
            return [kept]
    return None


@simplifies(raw.Transpose)
def merge_transposes(node: Node) -> list[Any] | None:
    source, order = node.inputs[0], node.inputs[1].constant
    if earlier := made_by(source, raw.Transpose):
        source, order = earlier.inputs[0], earlier.inputs[1].constant[order]
    if (order % max(len(order), 1) == np.arange(len(order))).all():
        return [source]
    return [raw.Transpose(source, order)] if earlier else None


def _drop_broadcasts(node: Node) -> list[Any] | None:
    """An elementwise op broadcasts by itself, as long as one operand still has the whole shape."""
    operands = node.operands
    sources = [earlier.inputs[0] if (earlier := made_by(tensor, raw.BroadcastTo)) else tensor for tensor in operands]
    if node.op.requires or all(a is b for a, b in zip(sources, operands, strict=True)):
        return None
    if not any(_keeps_shape(node, source) for source in sources):
        return None
    return flatten(node.op.split(node.op.function(*unflatten(sources, node.inputs), **node.attrs)))

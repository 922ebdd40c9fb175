"""Quicker calls for nodes whose shapes and static inputs are known, so that those are decoded only once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array
from opwright.core.op import Op, op_of
from opwright.core.tracers import flatten
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Node, Tensor
from opwright.kernels.array import joining, slicing
from opwright.kernels.math import matmul, reductions
from opwright.kernels.nn.bias import other_axes
from opwright.kernels.shared.axes import listed
from opwright.kernels.shared.constants import ONE, ZERO
from opwright_ops import raw

Shortcut: TypeAlias = tuple[Any, ...]
"""A function, then its arguments: the node's tensors (alone, `Transposed` or in lists), its functions, or values."""

Rule = TypeVar("Rule", bound=Callable[[Node], Shortcut | None])

_rules: dict[Op, Callable[[Node], Shortcut | None]] = {}
_TRUTHS = ZERO[np.dtype(bool)], ONE[np.dtype(bool)]
_OPERATORS: dict[Any, np.ufunc] = {operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply}
_ON_INTEGERS: dict[Any, Callable[[Any, Any], bool]] = {
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
}


class Transposed(NamedTuple):
    tensor: Tensor


def shortcut(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register what compiled code may call in place of these ops' kernels. The rule returns `None` to pass.

    It is given valid nodes whose static inputs are constants. What the call returns is not converted, so it has to
    be an array of the declared dtype, or for several results a flat sequence of them.
    """

    def register(rule: Rule) -> Rule:
        _rules.update(dict.fromkeys(map(op_of, op_functions), rule))
        return rule

    return register


def shortcut_for(node: Node) -> Shortcut | None:
    op = node.op
    if not node.is_rewritable:
        return None
    if op in _rules:
        statics = (value for value, argument in zip(node.inputs, op.inputs, strict=True) if argument.static)
        return _rules[op](node) if all(t.constant is not None for t in flatten(statics)) else None
    return _ufunc(node, op.kernel) if op.returns_one_value else None


def _ufunc(node: Node, kernel: Any) -> Shortcut | None:
    """If the kernel is a ufunc, or the operator for one."""
    if not isinstance(ufunc := _OPERATORS.get(kernel, kernel), np.ufunc):
        return None
    operands, result = node.operands, node.results[0]
    dtypes = [tensor.dtype for tensor in operands]
    if result.shape == () and len(operands) == 2 and all(dtype.kind in "biu" for dtype in dtypes):
        if ufunc is np.logical_and and result.dtype == bool:
            return _both, *operands
        if ufunc in _ON_INTEGERS and result.dtype == bool:
            return _compared, _ON_INTEGERS[ufunc], *operands
    loop = f"{''.join(dtype.char for dtype in dtypes)}->{result.dtype.char}"
    is_plain = result.dtype.kind in "biufc" and result.dtype != np.float16 and loop in ufunc.types
    # Without axes, a ufunc returns a scalar.
    return (kernel, *operands) if is_plain and result.shape and shapes.is_known(result.shape) else None


def _both(x: Array, y: Array) -> Array:
    return _TRUTHS[1 if x and y else 0]


def _compared(compare: Callable[[Any, Any], bool], x: Array, y: Array) -> Array:
    return _TRUTHS[compare(x.item(), y.item())]


def _has_known_shapes(node: Node) -> bool:
    return all(shapes.is_known(tensor.shape) and not tensor.dtype.names for tensor in (*node.operands, *node.results))


@shortcut(raw.Reshape, raw.Squeeze, raw.ExpandDims)
def _reshape(node: Node) -> Shortcut | None:
    return (np.ndarray.reshape, node.inputs[0], node.results[0].shape) if _has_known_shapes(node) else None


@shortcut(raw.StridedSlice)
def _strided_slice(node: Node) -> Shortcut | None:
    x, *bounds = node.inputs
    index = slicing.strided_index(*(tensor.constant for tensor in bounds), *node.attrs.values())
    return (operator.getitem, x, index) if _has_known_shapes(node) else None


@shortcut(raw.Split, raw.SplitV)
def _split(node: Node) -> Shortcut | None:
    axis, x = node.inputs if node.op is op_of(raw.Split) else (node.inputs[2], node.inputs[0])
    if len(node.results) < 2 or not _has_known_shapes(node):
        return None
    sizes = tuple(tensor.shape[axis.constant.item()] for tensor in node.results)
    return operator.itemgetter(*joining.pieces(x.shape, axis.constant.item(), sizes, len(sizes))), x


@shortcut(raw.ConcatV2)
def _concatenate(node: Node) -> Shortcut | None:
    values, axis = node.inputs
    return (np.concatenate, values, axis.constant.item()) if _has_known_shapes(node) else None


@shortcut(raw.MatMul)
def _product(node: Node) -> Shortcut | None:
    a, b = node.inputs
    if a.dtype.char not in "fd" or not _has_known_shapes(node):
        return None
    flips_a, flips_b = node.attrs["transpose_a"], node.attrs["transpose_b"]
    multiply = matmul.multiplier(a.shape[:: -1 if flips_a else 1], b.shape[:: -1 if flips_b else 1])
    return multiply, Transposed(a) if flips_a else a, Transposed(b) if flips_b else b


@shortcut(raw.BiasAdd)
def _bias_of_rows(node: Node) -> Shortcut | None:
    return _ufunc(node, operator.add) if len(node.inputs[0].shape or ()) == 2 else None


@shortcut(raw.Sum, raw.BiasAddGrad)
def _sum_of_rows(node: Node) -> Shortcut | None:
    x = node.inputs[0]
    if not _has_known_shapes(node):
        return None
    if node.op is op_of(raw.Sum):
        product = reductions.as_product(x.shape, listed(node.inputs[1].constant), node.attrs["keep_dims"], x.dtype)
    else:
        product = reductions.as_product(x.shape, other_axes(len(x.shape), node.attrs["data_format"]), False, x.dtype)
    return (np.ndarray.dot, product[0], x) if product and product[1] is None else None


@shortcut(raw.While, raw.StatelessWhile, raw.If, raw.StatelessIf)
def _control(node: Node) -> Shortcut | None:
    """Compiled functions return what they declare, so nothing has to be checked at each iteration."""
    call = Control.of(node.op, node.inputs, node.attrs)
    is_loop = call.family is LOOPS
    if (call.functions[0].outputs[0] if is_loop else call.selector).shape != ():
        return None
    return (
        (_loop, *call.functions, call.arguments)
        if is_loop
        else (_choice, call.selector, *call.functions, call.arguments)
    )


def _loop(condition: Callable[..., Any], body: Callable[..., Any], state: list[Any]) -> list[Any]:
    while condition(*state)[0]:
        state = body(*state)
    return state


def _choice(holds: Array, then: Callable[..., Any], otherwise: Callable[..., Any], arguments: list[Any]) -> Any:
    return then(*arguments) if holds else otherwise(*arguments)

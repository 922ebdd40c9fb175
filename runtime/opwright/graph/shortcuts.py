"""Calls that compiled code makes in place of a kernel, having decoded the shapes and static inputs once.

The shortcuts for ufuncs, reshapes and slices each save under 15%, but small models and compiled gradients take up to
19% longer without all three.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array
from opwright.core.op import Op, op_of, register_in
from opwright.core.tracers import flatten
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Node, Tensor
from opwright.kernels.array import joining, slicing
from opwright.kernels.math import matmul
from opwright_ops import raw

Shortcut: TypeAlias = tuple[Any, ...]
"""A function, then its arguments: the node's tensors (alone, `Transposed` or in lists), its functions, or values."""

Rule = TypeVar("Rule", bound=Callable[[Node], Shortcut | None])

_rules: dict[Op, Callable[[Node], Shortcut | None]] = {}
_OPERATORS: dict[Any, np.ufunc] = {operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply}


class Transposed(NamedTuple):
    """An argument of a shortcut that stands for `tensor.T`."""

    tensor: Tensor


def shortcut(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register what compiled code may call in place of the kernels of these ops.

    Args:
        op_functions: The ops that the rule is for.

    Returns:
        A decorator for the rule. The rule takes a valid node whose static inputs are constants, and returns a
        `Shortcut`, or `None` to use the kernel. The call's result is not converted, so it must be an array of the
        declared dtype, or a flat sequence of them for several results.
    """
    return register_in(_rules, op_functions)


def shortcut_for(node: Node) -> Shortcut | None:
    """Return the call that may replace this node's kernel, if its op has a shortcut that applies."""
    if not node.is_rewritable:
        return None
    if node.op not in _rules:
        return _ufunc(node, node.op.kernel) if node.op.returns_one_value else None
    statics = (value for value, argument in zip(node.inputs, node.op.inputs, strict=True) if argument.static)
    return _rules[node.op](node) if all(tensor.constant is not None for tensor in flatten(statics)) else None


def _ufunc(node: Node, kernel: Any) -> Shortcut | None:
    """Call a ufunc without converting its result."""
    if not isinstance(ufunc := _OPERATORS.get(kernel, kernel), np.ufunc):
        return None
    operands, result = node.operands, node.results[0]
    dtypes = [tensor.dtype for tensor in operands]
    loop = f"{''.join(dtype.char for dtype in dtypes)}->{result.dtype.char}"
    is_plain = result.dtype.kind in "biufc" and result.dtype != np.float16 and loop in ufunc.types
    # Without axes, a ufunc returns a scalar.
    return (kernel, *operands) if is_plain and result.shape and shapes.is_known(result.shape) else None


def _has_known_shapes(node: Node) -> bool:
    return all(shapes.is_known(tensor.shape) and not tensor.dtype.names for tensor in (*node.operands, *node.results))


@shortcut(raw.Reshape, raw.Squeeze, raw.ExpandDims)
def _reshape(node: Node) -> Shortcut | None:
    return (np.ndarray.reshape, node.inputs[0], node.results[0].shape) if _has_known_shapes(node) else None


@shortcut(raw.StridedSlice)
def _strided_slice(node: Node) -> Shortcut | None:
    x, *bounds = node.inputs
    index = slicing.make_strided_index(*(tensor.constant for tensor in bounds), *node.attrs.values())
    return (operator.getitem, x, index) if _has_known_shapes(node) else None


@shortcut(raw.Split, raw.SplitV)
def _split(node: Node) -> Shortcut | None:
    """Work out the slices once. Without this, a small unrolled LSTM model takes 30% longer."""
    axis, x = node.inputs if node.op is op_of(raw.Split) else (node.inputs[2], node.inputs[0])
    if len(node.results) < 2 or not _has_known_shapes(node):
        return None
    sizes = tuple(tensor.shape[axis.constant.item()] for tensor in node.results)
    return operator.itemgetter(*joining.index_pieces(x.shape, axis.constant.item(), sizes, len(sizes))), x


@shortcut(raw.MatMul)
def _matmul(node: Node) -> Shortcut | None:
    """Choose the NumPy function once. Without this, the compiled gradient of a small RNN takes 20% longer."""
    a, b = node.inputs
    if a.dtype.char not in "fd" or not _has_known_shapes(node):
        return None
    flips_a, flips_b = node.attrs["transpose_a"], node.attrs["transpose_b"]
    multiply = matmul.multiplier(a.shape[:: -1 if flips_a else 1], b.shape[:: -1 if flips_b else 1])
    return multiply, Transposed(a) if flips_a else a, Transposed(b) if flips_b else b


@shortcut(raw.BiasAdd)
def _add_bias(node: Node) -> Shortcut | None:
    return _ufunc(node, operator.add) if node.attrs["data_format"] == "NHWC" else None


@shortcut(raw.BiasAddGrad, raw.Sum)
def _sum_rows(node: Node) -> Shortcut | None:
    """Sum a few rows as a product. Without the shortcuts for biases, small training steps take 10 to 15% longer."""
    x, *axes = node.inputs
    if axes and (axes[0].constant.ravel().tolist() != [0] or node.attrs["keep_dims"]):
        return None
    is_short = _has_known_shapes(node) and len(x.shape) == 2 and 1 < x.shape[0] <= 256
    return (np.ndarray.dot, np.ones(x.shape[0], x.dtype), x) if is_short and x.dtype.char in "fd" else None


@shortcut(raw.While, raw.StatelessWhile, raw.If, raw.StatelessIf)
def _control(node: Node) -> Shortcut | None:
    """Skip the checks of what compiled functions return. With them, a model of nested loops takes 43% longer."""
    call = Control.of(node.op, node.inputs, node.attrs)
    if call.family is LOOPS:
        return (_run_loop, *call.functions, call.arguments) if call.functions[0].outputs[0].shape == () else None
    return (_run_branch, call.selector, *call.functions, call.arguments) if call.selector.shape == () else None


def _run_loop(condition: Callable[..., Any], body: Callable[..., Any], state: list[Any]) -> list[Any]:
    while condition(*state)[0]:
        state = body(*state)
    return state


def _run_branch(holds: Array, then: Callable[..., Any], otherwise: Callable[..., Any], arguments: list[Any]) -> Any:
    return then(*arguments) if holds else otherwise(*arguments)

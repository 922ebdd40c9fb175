"""Gradients of matrix products."""

from __future__ import annotations

import math
from typing import Any

from opwright.rules import formulas
from opwright_ops import raw


def left_gradient(grad: Any, x: Any, y: Any, adj_x: bool, adj_y: bool) -> Any:
    if adj_x:
        return _multiply_and_unbroadcast(y, grad, adj_y, True, x)
    return _multiply_and_unbroadcast(grad, y, False, not adj_y, x)


def right_gradient(grad: Any, x: Any, y: Any, adj_x: bool, adj_y: bool) -> Any:
    if adj_y:
        return _multiply_and_unbroadcast(grad, x, True, adj_x, y)
    return _multiply_and_unbroadcast(x, grad, not adj_x, False, y)


def _multiply_and_unbroadcast(x: Any, y: Any, adj_x: bool, adj_y: bool, like: Any) -> Any:
    """Multiply two stacks, and sum over the batch axes along which `like` was broadcast."""
    is_shared = like.shape is not None and all(size == 1 for size in like.shape[:-2])
    if is_shared and x.shape is not None and y.shape is not None and max(len(x.shape), len(y.shape)) > 2:
        # Merging the batch axes into the inner axis sums over them, without holding a product for each example.
        product = raw.MatMul(
            _join_rows(formulas.conj(x) if adj_x else x, not adj_x),
            _join_rows(formulas.conj(y) if adj_y else y, adj_y),
            True,
        )
        return product if len(like.shape) == 2 else raw.Reshape(product, formulas.shape(like))
    return formulas.unbroadcast(raw.BatchMatMulV2(x, y, adj_x, adj_y), like)


def _join_rows(stack: Any, transposed: bool) -> Any:
    """Join the rows of all the matrices, or their columns, into one matrix."""
    rank = len(stack.shape)
    if transposed:
        stack = raw.Transpose(stack, [*range(rank - 2), rank - 1, rank - 2])
    *lead, width = formulas.shape(stack)
    return raw.Reshape(stack, [math.prod(lead), width])

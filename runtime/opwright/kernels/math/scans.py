"""Running totals along one axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import SHORT_SUM, accumulator_dtype

_BLOCK = 1024


def accumulate(ufunc: np.ufunc, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    result = np.empty(x.shape, x.dtype)
    source, target = x.swapaxes(0, axis), result.swapaxes(0, axis)
    if reverse:
        source, target = source[::-1], target[::-1]
    if exclusive:
        target[:1] = ufunc.identity
        source, target = source[:-1], target[1:]
    if len(source) > SHORT_SUM and ufunc is not np.multiply and x.dtype.char in "fF":
        _accumulate_in_blocks(ufunc, source, target)
    else:
        ufunc.accumulate(source, 0, x.dtype, target)
    return result


def _accumulate_in_blocks(ufunc: np.ufunc, source: Array, target: Array) -> None:
    """Accumulate each block from zero and add the carries after, so that a large total does not swallow small terms."""
    whole = len(source) - len(source) % _BLOCK
    blocks = target[:whole].reshape(-1, _BLOCK, *target.shape[1:])
    ufunc.accumulate(source[:whole].reshape(blocks.shape), 1, None, blocks)
    ufunc.accumulate(source[whole:], 0, None, target[whole:])
    carried = ufunc.accumulate(blocks[:, -1:], 0, accumulator_dtype(source.dtype)).astype(source.dtype)
    ufunc(blocks[1:], carried[:-1], blocks[1:])
    ufunc(target[whole:], carried[-1], target[whole:])


def linear_recurrence(factors: Array, terms: Array, axis: int, reverse: bool) -> Array:
    result = np.zeros(terms.shape, terms.dtype)
    step = -1 if reverse else 1
    factors, terms, target = (array.swapaxes(0, axis)[::step] for array in (factors, terms, result))
    solve_recurrence(factors[:-1], terms[:-1], target[1:])
    return result


def solve_recurrence(factors: Any, terms: Any, target: Any) -> None:
    """Set `target[i] = factors[i] * target[i - 1] + terms[i]`, by joining the steps in pairs to halve the problem."""
    target[:1] = terms[:1]
    if len(terms) > 1:
        odd = factors[1::2]
        solve_recurrence(odd * factors[:-1:2], odd * terms[:-1:2] + terms[1::2], target[1::2])
        np.add(factors[2::2] * target[1:-1:2], terms[2::2], target[2::2])

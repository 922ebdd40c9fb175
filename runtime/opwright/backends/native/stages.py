"""The stages from a graph function to LLVM text. The result of each can be printed."""

from __future__ import annotations

import numpy as np

from opwright.backends.native.bounds import check_bounds
from opwright.backends.native.expansion import check_routine, complex_numbers, expand
from opwright.backends.native.llvm.processor import Processor
from opwright.backends.native.llvm.ufuncs import find_emitter
from opwright.backends.native.loops import Schedule
from opwright.backends.native.memory import plan_workspace
from opwright.backends.native.ordering import reorder
from opwright.backends.native.scheduling import make_schedule
from opwright.backends.native.tiling import tile_kernels
from opwright.backends.primitives import Block, IrreducibleError, Value, reduce_function
from opwright.core.dtypes import VARIANT, DType, name_of
from opwright.graph.ir import Function

_DTYPES = frozenset({*map(np.dtype, "?bhiqBHIQfdFD"), VARIANT})
_MOST_ELEMENTS = 2**40
"""With no more in any array or any product, no address can overflow."""
_BLAS_WORK = 2**27
"""From this many multiplications on, BLAS's blocking for the caches wins over packing nothing."""


def check_support(value: Value) -> None:
    """Raise for a value that this back end cannot compute, or should not."""
    if value.dtype not in _DTYPES or (value.dtype == VARIANT and not (value.items or value.blocks)):
        raise IrreducibleError(f"machine code has no {name_of(value.dtype)}")
    check_bounds(value)
    if max(value.size, *value.shape, 0) > _MOST_ELEMENTS:
        raise IrreducibleError("an array is too large")
    check_routine(value)
    if function := value.params.get("function"):
        dtypes = {operand.dtype for operand in value.operands[: function.nin if value.primitive == "ufunc" else 1]}
        if len(dtypes) > 1 or not _has_function(value, function, *dtypes):
            raise IrreducibleError(f"machine code has no {function.__name__} of {' and '.join(map(name_of, dtypes))}")
    if value.primitive == "convolve":
        channels, (*_, read, written) = value.operands[0].shape[-1], value.operands[1].shape
        if read != channels and (read, written) != (1, channels):
            raise IrreducibleError("machine code has no convolution in groups, but for one channel to each")
    if value.primitive == "matmul" and value.dtype.kind in "fc" and value.operands[1].constant is None:
        sizes = (*value.shape[-2:], value.operands[0].shape[-1])
        if min(sizes) >= 128 and np.prod(sizes, dtype=float) >= _BLAS_WORK:
            raise IrreducibleError("BLAS is quicker for a product of this size")


def _has_function(value: Value, function: np.ufunc, dtype: DType) -> bool:
    return complex_numbers.can_split(value, function) if dtype.kind == "c" else bool(find_emitter(function, dtype))


def to_primitives(function: Function) -> Block:
    return reduce_function(function, check_support)


def to_loops(program: Block, processor: Processor) -> Schedule:
    """Expand the primitives, fuse them into kernels, tile those for the processor, and plan their memory."""
    expand(program)
    reorder(program)
    schedule = make_schedule(program)
    tile_kernels(schedule, processor)
    plan_workspace(schedule)
    return schedule

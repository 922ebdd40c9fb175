"""Gradients and batching rules of the ops that reshape, transpose and repeat."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.tracers import Tracer
from opwright.kernels.array.shapes import reshape_shape, squeeze_shape
from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright_ops import raw


def invert_permutation(perm: Any) -> Any:
    perm = index_arrays.as_int64(perm)
    if isinstance(perm, Tracer):
        return raw.InvertPermutation(raw.FloorMod(perm, raw.Size(perm, np.int64)))
    axes = [axis % perm.size for axis in perm.tolist()]
    return sorted(range(perm.size), key=axes.__getitem__)


def tile_gradient(grad: Any, input: Any, multiples: Any) -> Any:
    copies_apart = raw.Reshape(raw.Pack([index_arrays.as_int64(multiples), index_arrays.shape_of(input)], 1), [-1])
    rank = formulas.rank(input)
    axes = list(range(0, 2 * rank, 2)) if isinstance(rank, int) else raw.Range(0, 2 * rank, 2)
    return raw.Sum(raw.Reshape(grad, copies_apart), axes)


def batched_reshape(tensor: Any, shape: Any) -> Any:
    size, *example = formulas.shape(tensor)
    wanted: Any = raw.Reshape(index_arrays.as_int64(shape), [-1])
    if not isinstance(wanted, Tracer) and shapes.is_known(tensor.shape[1:]):
        # A size of -1 is worked out for one example, since an empty batch would not determine it.
        wanted = reshape_shape(tuple(example), tuple(wanted.tolist()))
    return raw.Reshape(tensor, index_arrays.prepend(size, wanted))


def batched_squeeze(input: Any, axes: tuple[int, ...]) -> Any:
    if axes:
        return raw.Squeeze(input, formulas.shifted(axes))
    size, *example = formulas.shape(input)
    return raw.Reshape(input, index_arrays.as_int64([size, *squeeze_shape(tuple(example), ())]))

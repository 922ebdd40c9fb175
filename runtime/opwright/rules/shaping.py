"""Rules of the ops that reshape and reorder."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.kernels.shaping import reshaped
from opwright.rules import formulas
from opwright_ops import raw


def inverse_permutation(perm: Any) -> Any:
    axes = np.array(formulas.value(perm), np.int64)
    return np.argsort(axes % max(len(axes), 1))


def batched_reshape(tensor: Any, shape: Any) -> Any:
    size, *example = formulas.shape(tensor)
    wanted = shapes.flat(formulas.value(shape))
    return raw.Reshape(tensor, [size, *(reshaped(shapes.product(example), wanted) if size == 0 else wanted)])


def batched_broadcast(batch: Any, shape: Any) -> Any:
    size, *example = formulas.shape(batch)
    wanted = formulas.value(shape)
    return raw.BroadcastTo(raw.Reshape(batch, [size, *[1] * (len(wanted) - len(example)), *example]), [size, *wanted])

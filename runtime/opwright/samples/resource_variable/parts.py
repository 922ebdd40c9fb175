"""Sample calls of the ops in `opdefs/resource_variable/parts.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.samples.shared.tabulation import array, in_turn, the_dtype
from opwright.samples.shared.variables import MATRIX_VARIABLE

gather = in_turn(
    resource=MATRIX_VARIABLE,
    indices=([3, 0], [2, 0, 1, 1], np.array(1, np.int32)),
    dtype=the_dtype,
    batch_dims=(0, 1),
    validate_indices=(True, False),
)
gather_nd = in_turn(resource=MATRIX_VARIABLE, indices=([[3], [0]], np.array([1, 2], np.int32)), dtype=the_dtype)
scatter = in_turn(resource=MATRIX_VARIABLE, indices=([3, 0, 3], np.array(1, np.int32)), updates=(array(3, 3), array()))
scatter_nd = in_turn(
    ref=MATRIX_VARIABLE,
    indices=([[3], [0]], np.array([[1, 2]], np.int32), [[3], [3]], [[9, 0]]),
    updates=(array(2, 3), array(1)),
    use_locking=(True, False),
    bad_indices_policy=("", "DEFAULT", "ERROR", "IGNORE"),
)

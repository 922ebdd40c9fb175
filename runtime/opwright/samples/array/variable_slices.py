"""Sample calls of the ops in `opdefs/array/variable_slices.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.samples.shared.tabulation import array, in_turn
from opwright.samples.shared.variables import MATRIX_VARIABLE

_BOUNDS = {name: ([at], np.array([at], np.int32)) for name, at in {"begin": 3, "end": 0, "strides": -2}.items()}
slice_assign = in_turn(ref=MATRIX_VARIABLE, **_BOUNDS, value=(array(2, 3), array()))

"""Numbers as bit patterns."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared import direct
from opwright.kernels.shared.constants import ZERO, Constant

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_LAST_PLACE = {size: Constant(8 * size - 1) for size in (1, 2, 4, 8)}


def places(shift: Any) -> Any:
    return direct.clip(shift, ZERO[shift.dtype], _LAST_PLACE[shift.itemsize][shift.dtype])


def unsigned(x: Any) -> Any:
    return x.view(_UNSIGNED[x.itemsize])

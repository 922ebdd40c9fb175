"""Numbers as bit patterns."""

from __future__ import annotations

from typing import Any

import numpy as np


def places(shift: Any) -> Any:
    return np.minimum(np.maximum(shift, 0), 8 * shift.itemsize - 1)


def unsigned(x: Any) -> Any:
    return x.view(f"u{x.itemsize}")

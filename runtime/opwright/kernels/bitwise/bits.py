"""Numbers as bit patterns."""

from __future__ import annotations

from typing import Any

import numpy as np


def clip_shift(shift: Any) -> Any:
    """Limit a shift to between zero and one less than the width of its dtype."""
    return np.minimum(np.maximum(shift, 0), 8 * shift.itemsize - 1)


def view_as_unsigned(x: Any) -> Any:
    return x.view(f"u{x.itemsize}")

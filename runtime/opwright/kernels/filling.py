"""Arrays of one repeated value."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import STRING


def zeros_like(x: Any) -> Any:
    return np.full(x.shape, b"", STRING) if x.dtype == STRING else np.zeros(x.shape, x.dtype)

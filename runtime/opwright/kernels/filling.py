"""Arrays of one repeated value."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import STRING
from opwright.core.values import Handle


def zeros_like(x: Any) -> Any:
    if isinstance(x, Handle):
        return x.zeros_like()
    return np.full(x.shape, b"", STRING) if x.dtype == STRING else np.zeros(x.shape, x.dtype)

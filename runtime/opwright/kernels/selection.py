"""Clipping."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.arithmetic import from_parts


def clip(x: Any, low: Any, high: Any) -> Any:
    if x.dtype.kind == "c":
        return from_parts(clip(x.real, low.real, high.real), clip(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)

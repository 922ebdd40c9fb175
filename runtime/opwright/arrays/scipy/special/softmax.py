"""Sums of exponentials, computed without overflow."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import strip_derivatives
from opwright.arrays.scipy.table import implements
from opwright.dispatch.conversion import as_operand


@implements("special.softmax")
def softmax(x: Any, axis: Any = None) -> Any:
    x = as_operand(x)
    exponentials = np.exp(x - np.max(strip_derivatives(x), axis, keepdims=True))
    return exponentials / np.sum(exponentials, axis, keepdims=True)

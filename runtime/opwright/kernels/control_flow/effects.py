"""Assertions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np


def summarize_arrays(data: Sequence[Any], most: int) -> str:
    """Show the first `most` elements of each array, in brackets. A negative count shows all."""
    shown = (np.ravel(item)[: most if most >= 0 else None].tolist() for item in data)
    texts = (" ".join(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in item) for item in shown)
    return " ".join(f"[{text}]" for text in texts)


def check_condition(condition: Any, data: Sequence[Any], summarize: int) -> None:
    if not condition:
        raise ValueError(f"assertion failed: {summarize_arrays(data, summarize)}")

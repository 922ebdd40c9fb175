"""What the derivative and the decomposition of `LogAddExp` share."""

from __future__ import annotations

from typing import Any

from opwright_ops import raw


def subtract_allowing_ties(x: Any, y: Any) -> Any:
    """Compute `x - y`, but give zero for two equal infinities."""
    is_tied = raw.LogicalAnd(raw.IsInf(x), raw.Equal(x, y))
    return raw.Sub(raw.SelectV2(is_tied, 0, x), raw.SelectV2(is_tied, 0, y))

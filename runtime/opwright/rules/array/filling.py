"""The batching rule of `OneHot`."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.shared import batching
from opwright_ops import raw


def batched_one_hot(indices: Any, depth: Any, on_value: Any, off_value: Any, axis: int) -> Any:
    rank = len(indices.shape) + 1
    is_hot = raw.OneHot(indices, depth, True, False, formulas.shifted(axis))
    return raw.SelectV2(is_hot, batching.align_rank(on_value, rank), batching.align_rank(off_value, rank))

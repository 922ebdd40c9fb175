"""Testing the result of a comparison. On a few elements, NumPy's own ways take as long as comparing did."""

from __future__ import annotations

from typing import Any

_FEW = 2**14


def anywhere(mask: Any) -> Any:
    if not mask.ndim:
        return mask
    return 1 in mask.tobytes() if mask.size < _FEW else mask.any()


def everywhere(mask: Any) -> Any:
    if not mask.ndim:
        return mask
    return 0 not in mask.tobytes() if mask.size < _FEW else mask.all()

"""Comparing arrays whose shapes may not broadcast."""

from __future__ import annotations

from typing import Any


def can_broadcast(first: Any, second: Any) -> bool:
    """Tell whether two shapes broadcast. Unlike `shapes.broadcasts`, this is undecided if unknown sizes could clash."""
    return all(m == 1 or n == 1 or m == n for m, n in zip(first[::-1], second[::-1], strict=False))

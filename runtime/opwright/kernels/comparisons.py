"""Comparing arrays whose shapes may not broadcast."""

from __future__ import annotations

from typing import Any


def line_up(first: Any, second: Any) -> bool:
    """Whether two shapes broadcast. Unlike `shapes.broadcasts`, it is undecided if an unknown size could clash."""
    return all(m == 1 or n == 1 or m == n for m, n in zip(first[::-1], second[::-1], strict=False))

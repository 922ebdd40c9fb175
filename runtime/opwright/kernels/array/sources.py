"""The kernels of ops whose values come from outside the graph."""

from __future__ import annotations


def refuse_missing_feed() -> None:
    raise ValueError("a placeholder has no value of its own; make it with Scope.placeholder, and feed it")

"""Giving the Python numbers that branches and loops return a dtype on which all their paths agree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core import trees
from opwright.core.conversion import as_operand, from_literal, is_literal
from opwright.core.dtypes import DType
from opwright.core.errors import OpValueError
from opwright.graph.ir import spec_of
from opwright.graph.tracing import trace

_UNSEEN: Any = object()


class Settling:
    """A function that returns a flat list, in which Python numbers can be told what dtype to take."""

    def __init__(self, function: Callable[..., Any], structure: trees.Structure = _UNSEEN) -> None:
        self._function, self.structure = function, structure
        self.dtypes: list[DType] = []
        self.numbers: set[int] = set()
        """The places at which the last call returned a Python number."""
        self.wanted: dict[int, DType] = {}

    def __call__(self, *arguments: Any) -> list[Any]:
        result = self._function(*arguments)
        if self.structure is _UNSEEN:
            self.structure = trees.flatten(result)[1]
        leaves = trees.leaves_like(self.structure, result, "the result of every branch or step")
        if any(map(trees.is_container, leaves)):
            raise OpValueError(
                f"the result of every branch or step must be nested like {trees.describe(self.structure)}"
            )
        self.numbers = {place for place, leaf in enumerate(leaves) if is_literal(leaf)}
        values = [
            from_literal(leaf, self.wanted[place])
            if place in self.numbers and place in self.wanted
            else as_operand(leaf)
            for place, leaf in enumerate(leaves)
        ]
        self.dtypes = [value.dtype for value in values]
        return values

    def settle_on(self, other: Settling) -> bool:
        """Make numbers take the dtype that `other` returns in their place. Says whether any has to change."""
        self.wanted = {
            place: other.dtypes[place]
            for place in self.numbers
            if self.dtypes[place] != other.dtypes[place]
            and (place not in other.numbers or self.dtypes[place].kind == "i")
        }
        return bool(self.wanted)


def settled_state(body: Settling, leaves: list[Any]) -> list[Any]:
    """The initial state, with each Python number in the dtype that the body gives it."""
    values = list(map(as_operand, leaves))
    numbers = {place for place, leaf in enumerate(leaves) if is_literal(leaf)}
    while True:
        body.wanted = {place: value.dtype for place, value in enumerate(values) if place not in numbers}
        if not numbers:
            return values
        trace(body, list(map(spec_of, values)), numbers=numbers)
        changed = {place for place in numbers if body.dtypes[place] != values[place].dtype}
        if not changed and numbers <= body.numbers:
            return values
        for place in changed:
            values[place] = from_literal(leaves[place], body.dtypes[place])
        numbers = {place for place in numbers & body.numbers if place not in changed or values[place].dtype.kind != "i"}

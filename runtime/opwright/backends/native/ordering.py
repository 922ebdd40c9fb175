"""Putting the values of a program in a good order, and dropping those that nothing uses."""

from __future__ import annotations

from opwright.backends.primitives import Block, Value

_UPDATES = frozenset({"set_item", "scatter", "embed"})
_MAY_FAIL = frozenset({"guard", "loop", "branch", "result", "get_item", "stack_list"})


def find_uses(value: Value) -> list[Value]:
    """Its operands, and all that the values and results of its blocks use."""
    uses = list(value.operands)
    for block in value.blocks:
        uses += [used for inner in block.values for used in find_uses(inner)] + block.results
    return uses


def reorder(block: Block) -> None:
    for value in block.values:
        for inner in value.blocks:
            reorder(inner)
    values = []
    for value in block.values:
        for inner in value.blocks if value.primitive == "loop" else ():
            values += _take_invariants(inner)
        values.append(value)
    block.values = _delay_updates(_drop_unused(values, block.results))


def _take_invariants(block: Block) -> list[Value]:
    """Remove the values that are the same in every pass of a loop, and can be computed even if there is no pass."""
    varying, invariants = set(block.parameters), []
    for value in block.values:
        if value.items or value.primitive in _MAY_FAIL or not varying.isdisjoint(value.operands):
            varying.add(value)
        else:
            invariants.append(value)
    block.values = [value for value in block.values if value in varying]
    return invariants


def _drop_unused(values: list[Value], results: list[Value]) -> list[Value]:
    needed, kept = set(results), []
    for value in reversed(values):
        # A guard stays even if only the shape of its result was used, because the call that made it would raise.
        if value in needed or value.primitive in ("guard", "loop", "branch"):
            needed.update(find_uses(value))
            kept.append(value)
    return kept[::-1]


def _delay_updates(values: list[Value]) -> list[Value]:
    """Put off each update until it is needed. What else reads the old array is then done, so it can be overwritten."""
    ordered: list[Value] = []
    delayed: dict[Value, None] = {}
    for value in values:
        for used in find_uses(value) if delayed else ():
            if used in delayed:
                del delayed[used]
                ordered.append(used)
        if value.primitive in _UPDATES:
            delayed[value] = None
        else:
            ordered.append(value)
    return ordered + list(delayed)

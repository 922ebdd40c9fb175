"""Finding the lists that can be written to in place, because nothing else can see their items.

Pushing needs no such care: a list's memory records how much of it is in use, and a push that does not come at the
end of that copies. Only setting an item changes what another list could see.
"""

from __future__ import annotations

import collections

import numpy as np

from opwright.backends.primitives import Block, Value

_READS = frozenset({"get_item", "list_length", "stack_list"})
_FRESH = frozenset({"new_list", "split_list", "set_item"})


class ListOwnership:
    def __init__(self, program: Block) -> None:
        self._takers: dict[Value, list[Value | Block]] = collections.defaultdict(list)
        """By list, each value or block that does more than read it, once for each time that it does."""
        self._last_users: dict[Value, Value | Block] = {}
        self._homes: dict[Value | Block, Block] = {}
        self._loop_state: set[Value] = set()
        self._visit(program)
        self._set_types = [value.items for value in program.walk() if value.primitive == "set_item" and value.items]
        self.capacities: dict[Value, int] = {}
        """For a list that one loop fills from empty, and for the push that does so, how long the list will be.

        Without this, such lists grow by doubling, and the gradient of a `scan` takes up to 70% longer.
        """
        for loop in program.walk():
            if loop.primitive == "loop" and (passes := _count_passes(loop)):
                self._note_capacities(loop, passes)

    def _note_capacities(self, loop: Value, passes: int) -> None:
        body = loop.blocks[1]
        for initial, parameter, result in zip(loop.operands, body.parameters, body.results, strict=True):
            is_empty = initial.primitive == "new_list" and initial.operands[0].constant == 0
            is_filled = result.primitive == "push_item" and result.operands[0] is parameter
            if is_empty and is_filled and self.can_take(initial, loop) and self._takers[parameter] == [result]:
                self.capacities[initial] = self.capacities[result] = passes

    def stays_unchanged(self, values: Value) -> bool:
        """Whether no item of this list is ever set, so that its items can be read where they lie."""
        assert values.items
        return all(items.example is not values.items.example for items in self._set_types)

    def _visit(self, block: Block) -> None:
        self._homes.update(dict.fromkeys([block, *block.parameters, *block.values], block))
        users: list[Value | Block] = [*block.values, block]
        for user in users:
            for operand in user.operands if isinstance(user, Value) else user.results:
                if operand.items:
                    self._last_users[operand] = user
                    if not (isinstance(user, Value) and user.primitive in _READS):
                        self._takers[operand].append(user)
            for inner in user.blocks if isinstance(user, Value) else ():
                self._visit(inner)
            if isinstance(user, Value) and user.primitive == "loop":  # The condition only borrows the state.
                self._loop_state.update(user.blocks[1].parameters)

    def is_written(self, values: Value) -> bool:
        """Whether an item of this list is set. A loop owns each list of its state for which that holds."""
        for taker in self._takers[values]:
            if isinstance(taker, Block):
                continue
            if taker.primitive == "loop":
                if self.is_written(taker.blocks[1].parameters[taker.operands.index(values)]):
                    return True
            elif (taker.primitive == "set_item" and taker.operands[0] is values) or (
                taker.primitive == "guard" and self.is_written(taker)
            ):
                return True
        return False

    def can_take(self, values: Value, user: Value | Block) -> bool:
        """Whether `user` may write to the list without copying it."""
        if self._takers[values] != [user] or self._last_users[values] is not user:
            return False
        if self._homes[values] is not self._homes[user]:
            return False
        if values.primitive == "guard":
            return self.can_take(values.operands[0], values)
        if values.primitive == "result" and values.operands[0].primitive == "loop":
            return self.is_written(values.operands[0].blocks[1].parameters[values.params["place"]])
        return values.primitive in _FRESH or (values in self._loop_state and self.is_written(values))


def _count_passes(loop: Value) -> int | None:
    """How often a loop runs, if it counts up by one from a constant to a constant."""
    (condition, body), [test] = loop.blocks, loop.blocks[0].results
    if test.params.get("function") is not np.less or test.operands[0] not in condition.parameters:
        return None
    place = condition.parameters.index(test.operands[0])
    start, stop, step = loop.operands[place].constant, test.operands[1].constant, body.results[place]
    while step.primitive == "guard":
        step = step.operands[0]
    if start is None or stop is None or start.dtype.kind != "i" or step.params.get("function") is not np.add:
        return None
    counts_by_one = step.operands[0] is body.parameters[place] and step.operands[1].constant == 1
    return max(int(stop) - int(start), 0) if counts_by_one else None

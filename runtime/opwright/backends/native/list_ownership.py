"""Finding the lists that can be written to in place, because nothing else can see their items.

Pushing needs no such care: a list's memory records how much of it is in use, and a push that does not come at the
end of that copies. Only setting an item changes what another list could see.
"""

from __future__ import annotations

import collections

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
                self._loop_state.update(inner.parameters)
                self._visit(inner)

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

    def keeps_no_new_list(self, loop: Value) -> bool:
        """Whether no list that a pass of this loop makes can be reached from the next pass."""
        body = loop.blocks[1]
        for parameter, values in zip(body.parameters, body.results, strict=True):
            user: Value | Block = body
            while values.items and values is not parameter:
                if values.primitive not in ("guard", "set_item", "drop_item") or (
                    values.operands[-1].items and (values.primitive == "set_item")
                ):
                    return False
                if self.is_written(parameter) and not self.can_take(values, user):
                    return False
                if values.primitive == "set_item" and not self.can_take(values.operands[0], values):
                    return False
                user, values = values, values.operands[0]
            if values.items and self.is_written(parameter) and not self.can_take(parameter, user):
                return False
        return True

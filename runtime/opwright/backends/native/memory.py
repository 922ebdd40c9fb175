"""Planning memory: removing copies whose two sides can be one buffer, and laying the rest out in one workspace."""

from __future__ import annotations

from collections.abc import Sequence

from opwright.backends.native.loops import (
    SMALL,
    Buffer,
    Copy,
    Loop,
    Schedule,
    Statement,
    find_buffers,
    get_bodies,
    walk,
)

ALIGNMENT = 64


def share_buffers(statements: list[Statement], local: set[Buffer]) -> list[Statement]:
    """The statements of a block without the large copies that are not needed. `local` are its own buffers."""
    copies = [each for each in statements if isinstance(each, Copy) and each.source.size > SMALL]
    if not copies:
        return statements
    first_uses: dict[Buffer, int] = {}
    last_uses: dict[Buffer, int] = {}
    for place, statement in enumerate(statements):
        for buffer in (buffer.root for inner in walk([statement]) for buffer in find_buffers(inner)):
            first_uses.setdefault(buffer, place)
            last_uses[buffer] = place
    # A loop's results are pointers to these buffers, so they are read after the last statement that names them.
    alternating = {a.first.root for each in statements if isinstance(each, Loop) for a in each.alternations}
    kept = []
    for place, statement in enumerate(statements):
        if isinstance(statement, Copy) and statement.source.size > SMALL:
            source, target = statement.source.root, statement.target.root
            if source in local and target in local and last_uses[source] == place and target not in alternating:
                # Nothing reads the source again, so the target is updated in its place.
                target.same_as, last_uses[source] = source, last_uses[target]
                continue
            is_fresh = source in local and source.kind == "temporary" and source not in alternating
            is_untouched = target not in local and first_uses[target] == place
            if is_fresh and is_untouched and not _is_set_late(target, statements):
                # Nothing else uses the target, so the source is computed straight into it.
                source.same_as = target
                continue
        kept.append(statement)
    return kept


def _is_set_late(target: Buffer, statements: list[Statement]) -> bool:
    """Whether `target` is a pointer that one of these statements sets, so that earlier ones cannot write through it."""
    return target.kind == "pointer" and any(getattr(each, "items", None) is target for each in statements)


def plan_workspace(schedule: Schedule) -> None:
    """Give each large temporary an offset. Two that are never needed at the same time may overlap."""
    lives = _Lives()
    lives.visit(schedule.statements)
    live: list[tuple[int, int, int]] = []
    for buffer, (start, end) in sorted(lives.spans.items(), key=lambda item: item[1][0]):
        if buffer.kind != "temporary" or buffer.size <= SMALL:
            continue
        live = sorted(block for block in live if block[2] >= start)
        offset, size = 0, -(-buffer.nbytes // ALIGNMENT) * ALIGNMENT
        for low, high, _ in live:
            if offset + size <= low:
                break
            offset = max(offset, high)
        buffer.offset = offset
        live.append((offset, offset + size, end))
        schedule.workspace_bytes = max(schedule.workspace_bytes, offset + size)


class _Lives:
    """From when to when each buffer is needed, counted in statements."""

    def __init__(self) -> None:
        self.spans: dict[Buffer, tuple[int, int]] = {}
        self._behind_pointers: dict[Buffer, list[Buffer]] = {}
        self._time = 0

    def _use(self, buffers: Sequence[Buffer]) -> None:
        for buffer in buffers:
            self.spans[buffer.root] = self.spans.get(buffer.root, (self._time,))[0], self._time
            self._use(self._behind_pointers.get(buffer.root, ()))

    def visit(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            self._time = start = self._time + 1
            for each in statement.alternations if isinstance(statement, Loop) else ():
                self._behind_pointers[each.present] = [each.first, each.second]
            self._use(find_buffers(statement))
            for body in get_bodies(statement):
                self.visit(body)
            if isinstance(statement, Loop):  # What was there before the loop is needed in every pass.
                self._use([buffer for buffer, (first, last) in self.spans.items() if first <= start <= last])

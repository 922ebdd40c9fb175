"""A schedule as text, for people to read."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opwright.backends.native.loops import (
    Axis,
    Buffer,
    Expression,
    Index,
    Kernel,
    Schedule,
    Statement,
    TilePart,
    get_bodies,
)


def format_schedule(schedule: Schedule) -> str:
    printer = _Printer()
    header = f"program({', '.join(map(printer.format, schedule.arguments))}), workspace {schedule.workspace_bytes}:"
    return "\n".join([header, *printer.format_statements(schedule.statements, "  ")])


class _Printer:
    def __init__(self) -> None:
        self._names: dict[Any, str] = {}
        self._counts = collections.Counter[str]()

    def _name(self, thing: Any, stem: str) -> str:
        if thing not in self._names:
            self._names[thing] = f"{stem}{self._counts[stem]}"
            self._counts[stem] += 1
        return self._names[thing]

    def format(self, thing: Any) -> str:
        match thing:
            case Buffer():
                return self._name(thing.root, thing.root.kind[0])
            case Axis():
                return self._name(thing, "i")
            case TilePart():
                return f"{self.format(thing.axis)}.{'tile' if thing.is_number else 'offset'}"
            case Expression():
                return str(thing.detail) if thing.kind == "literal" else self._name(thing, "e")
            case Index():
                terms = [f"{factor}*" * (factor != 1) + self.format(term) for term, factor in thing.terms]
                return " + ".join([*terms, *[str(thing.constant)] * bool(thing.constant or not terms)])
        return thing.__name__ if isinstance(thing, np.ufunc) else str(thing)

    def format_statements(self, statements: Sequence[Statement], indent: str) -> Iterator[str]:
        for statement in statements:
            if isinstance(statement, Kernel):
                yield from self._format_kernel(statement, indent)
                continue
            fields = {k: v for k, v in vars(statement).items() if v is not None and not isinstance(v, list)}
            yield f"{indent}{type(statement).__name__.lower()} " + " ".join(
                f"{name}={self.format(value)}" for name, value in fields.items()
            )
            for body in get_bodies(statement):
                yield f"{indent}  block:"
                yield from self.format_statements(body, indent + "    ")

    def _format_axes(self, axes: Sequence[Axis]) -> str:
        tiles = (f" by {axis.copies}x{axis.lanes}" * (axis.tile > 1) for axis in axes)
        return ", ".join(f"{self.format(axis)} < {axis.extent}{tile}" for axis, tile in zip(axes, tiles, strict=True))

    def _format_kernel(self, kernel: Kernel, indent: str) -> Iterator[str]:
        yield f"{indent}{'shared ' * bool(kernel.shared_axes)}kernel {self._format_axes(kernel.axes)}".rstrip() + ":"
        for store in kernel.stores:
            for root in (*store.index.expressions, store.value):
                yield from self._define(root, indent + "  ")
            sign = f"{self.format(store.combine)}=" if store.combine else "="
            yield f"{indent}  {self.format(store.buffer)}[{self.format(store.index)}] {sign} {self.format(store.value)}"

    def _define(self, expression: Expression, indent: str) -> Iterator[str]:
        if expression in self._names or expression.kind == "literal":
            return
        for operand in (*expression.index.expressions, *expression.operands):
            yield from self._define(operand, indent)
        operands, detail = ", ".join(map(self.format, expression.operands)), expression.detail
        match expression.kind:
            case "load":
                text = f"{self.format(detail)}[{self.format(expression.index)}]" + f" if {operands}" * bool(operands)
            case "index":
                text = self.format(expression.index)
            case "within":
                text = f"0 <= {self.format(expression.index)} < {detail}"
            case "reduce":
                name = "dot" if detail.is_product else f"{detail.function.__name__}.reduce"
                text = f"{name}({operands})" + f" over {self._format_axes(detail.axes)}" * bool(detail.axes)
            case kind:
                text = f"{self.format(detail or (expression.dtype if kind == 'cast' else kind))}({operands})"
        yield f"{indent}{self.format(expression)} = {text}"

"""Writing LLVM's text form. An instruction is placed outside every loop that it does not depend on, and only once."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from opwright.core.dtypes import DType


class Operand(NamedTuple):
    element: str
    """The type of one lane, such as `double` or `i1`."""
    name: str
    lanes: int = 1
    depth: int = 0
    """How many of the open loops it depends on."""

    @property
    def type(self) -> str:
        return spell_type(self.element, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def spell_type(element: str, lanes: int) -> str:
    return element if lanes == 1 else f"<{lanes} x {element}>"


def get_element_type(dtype: DType, in_memory: bool = False) -> str:
    if dtype.kind == "f":
        return "float" if dtype.itemsize == 4 else "double"
    return "i1" if dtype.kind == "b" and not in_memory else f"i{8 * dtype.itemsize}"


def mangle(operand: Operand) -> str:
    """The suffix that names an intrinsic's overload."""
    element = {"float": "f32", "double": "f64", "ptr": "p0"}.get(operand.element, operand.element)
    return element if operand.lanes == 1 else f"v{operand.lanes}{element}"


def make_constant(element: str, value: Any, lanes: int = 1) -> Operand:
    if element in ("float", "double"):
        number = struct.unpack("f", struct.pack("f", value))[0] if element == "float" else value
        text = f"0x{struct.pack('>d', number).hex()}"
    else:
        text = str(int(value))
    return Operand(element, text if lanes == 1 else f"splat ({element} {text})", lanes)


def make_ramp(element: str, lanes: int, step: int = 1, start: int = 0) -> Operand:
    return Operand(element, f"<{', '.join(f'{element} {start + lane * step}' for lane in range(lanes))}>", lanes)


@dataclasses.dataclass
class _Scope:
    lines: list[str] = dataclasses.field(default_factory=list)
    known: dict[str, Operand] = dataclasses.field(default_factory=dict)
    """By their text, the instructions that it holds."""


class Builder:
    """The body of one function. `definitions` gathers what the module has to declare or define for it."""

    def __init__(self, definitions: dict[str, str]) -> None:
        self.definitions = definitions
        self._entry: list[str] = []
        self._scopes = [_Scope()]
        self._numbers = itertools.count()

    @property
    def depth(self) -> int:
        return len(self._scopes) - 1

    def finish(self, header: str) -> str:
        return "\n".join([f"define {header} nounwind {{", "entry:", *self._entry, *self._scopes[0].lines, "}"])

    def make_name(self) -> str:
        return f"%v{next(self._numbers)}"

    def write(self, *lines: str) -> None:
        """Add lines here, whatever they depend on."""
        self._scopes[-1].lines += lines

    def run(self, element: str, text: str, lanes: int = 1) -> Operand:
        """Add an instruction here, whatever it depends on."""
        self.write(f"{(name := self.make_name())} = {text}")
        return Operand(element, name, lanes, self.depth)

    def compute(self, element: str, lanes: int, text: str, *operands: Operand) -> Operand:
        """Add an instruction whose result depends on `operands` alone."""
        scope = self._scopes[depth := max([operand.depth for operand in operands], default=0)]
        if text not in scope.known:
            scope.known[text] = result = Operand(element, self.make_name(), lanes, depth)
            scope.lines.append(f"{result.name} = {text}")
        return scope.known[text]

    def forget(self) -> None:
        """Stop reusing earlier instructions, because memory has changed or they are in another branch."""
        self._scopes[-1].known = {}

    def allocate(self, type: str) -> Operand:
        """Memory on the stack, which LLVM turns into registers where it can."""
        self._entry.append(f"{(name := self.make_name())} = alloca {type}")
        return Operand("ptr", name)

    @contextlib.contextmanager
    def loop(self, start: Any, stop: Any) -> Iterator[Operand]:
        """A loop of at least one pass over int64s. Inside it, that is the deepest scope."""
        start, stop = (make_constant("i64", end) if isinstance(end, int) else end for end in (start, stop))
        counter, following = self.make_name(), self.make_name()
        before, head, last, after = (f"{counter[1:]}.{part}" for part in ("before", "head", "last", "after"))
        self._scopes.append(scope := _Scope())
        yield Operand("i64", counter, 1, self.depth)
        self._scopes.pop()
        self.write(f"br label %{before}", f"{before}:", f"br label %{head}", f"{head}:")
        self.write(f"{counter} = phi i64 [{start.name}, %{before}], [{following}, %{last}]", *scope.lines)
        self.write(f"br label %{last}", f"{last}:", f"{following} = add nuw nsw i64 {counter}, 1")
        self.write(f"br {self.run('i1', f'icmp slt i64 {following}, {stop.name}')}, label %{head}, label %{after}")
        self.write(f"{after}:")

    @contextlib.contextmanager
    def outside_loops(self, depth: int) -> Iterator[None]:
        """A block whose instructions go before the loops that are deeper than `depth`."""
        inner = self._scopes[depth + 1 :]
        del self._scopes[depth + 1 :]
        yield
        self._scopes += inner

    def splat(self, value: Operand, lanes: int) -> Operand:
        if value.lanes == lanes:
            return value
        if not value.name.startswith("%"):
            return Operand(value.element, f"splat ({value})", lanes)
        type = spell_type(value.element, lanes)
        first = self.compute(value.element, lanes, f"insertelement {type} poison, {value}, i32 0", value)
        text = f"shufflevector {first}, {type} poison, <{lanes} x i32> zeroinitializer"
        return self.compute(value.element, lanes, text, first)

    def match(self, *values: Any) -> list[Operand]:
        """Operands with one number of lanes. A Python number takes the type of the last operand."""
        operands = [value for value in values if isinstance(value, Operand)]
        lanes, element = max(operand.lanes for operand in operands), operands[-1].element
        return [self.splat(v, lanes) if isinstance(v, Operand) else make_constant(element, v, lanes) for v in values]

    def binary(self, instruction: str, first: Any, second: Any) -> Operand:
        a, b = self.match(first, second)
        return self.compute("i1" if "cmp" in instruction else a.element, a.lanes, f"{instruction} {a}, {b.name}", a, b)

    def select(self, condition: Operand, chosen: Any, other: Any) -> Operand:
        flag, a, b = self.match(condition, chosen, other)
        return self.compute(a.element, a.lanes, f"select {flag}, {a}, {b}", flag, a, b)

    def convert(self, instruction: str, value: Operand, element: str) -> Operand:
        return self.compute(element, value.lanes, f"{instruction} {value} to {spell_type(element, value.lanes)}", value)

    def shuffle(self, value: Operand, step: int, start: int, lanes: int) -> Operand:
        if lanes == 1:
            return self.compute(value.element, 1, f"extractelement {value}, i32 {start}", value)
        text = f"shufflevector {value}, {value.type} poison, {make_ramp('i32', lanes, step, start)}"
        return self.compute(value.element, lanes, text, value)

    def declare(self, result: str, name: str, *operands: Operand) -> str:
        """The text of a call, whose function is declared unless the module defines it."""
        self.definitions.setdefault(name, f"declare {result} @{name}({', '.join(x.type for x in operands)})")
        return f"call {result} @{name}({', '.join(map(str, operands))})"

    def call(self, name: str, *values: Any) -> Operand:
        """Call a function without effects, whose result has the type of its operands."""
        operands = self.match(*values)
        first = operands[0]
        return self.compute(first.element, first.lanes, self.declare(first.type, name, *operands), *operands)

    def intrinsic(self, name: str, *values: Any) -> Operand:
        return self.call(f"llvm.{name}.{mangle(self.match(*values)[0])}", *values)

    def offset(self, pointer: Operand, element: str, count: Any) -> Operand:
        count = make_constant("i64", count) if isinstance(count, int) else count
        if count.name == "0":
            return pointer
        return self.compute("ptr", count.lanes, f"getelementptr {element}, {pointer}, {count}", pointer, count)

"""A program of primitives: values in blocks. `build.py` makes each primitive, and says what it means."""

from __future__ import annotations

import contextvars
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.core.dtypes import Array, DType, name_of
from opwright.core.errors import KERNEL_ERRORS

Result = TypeVar("Result")


class IrreducibleError(Exception):
    """A call cannot be written in the primitives that the back end has. The message says why."""


class ItemType:
    """What the items of a list are. An empty list does not know that until it is used."""

    def __init__(self) -> None:
        self._same_as: ItemType | None = None
        self._example: Value | None = None

    def _root(self) -> ItemType:
        root = self
        while root._same_as:
            root = root._same_as
        return root

    @property
    def example(self) -> Value | None:
        """A value that has the type of the items."""
        return self._root()._example

    def admit(self, item: Value) -> None:
        if example := self.example:
            unify(example, item)
        else:
            self._root()._example = item

    def merge(self, other: ItemType) -> None:
        root, other = self._root(), other._root()
        if root is not other:
            other._same_as = root
            if other._example:
                root.admit(other._example)


class Value:
    """The result of one primitive: an array, or a list if it has `items`."""

    __slots__ = ("dtype", "items", "operands", "params", "primitive", "shape")

    def __init__(
        self,
        primitive: str,
        operands: Sequence[Value],
        dtype: DType,
        shape: tuple[int, ...],
        items: ItemType | None = None,
        **params: Any,
    ) -> None:
        self.primitive, self.operands, self.params = primitive, tuple(operands), params
        self.dtype, self.shape, self.items = dtype, shape, items

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def constant(self) -> Array | None:
        return self.params["value"] if self.primitive == "constant" else None

    @property
    def elements(self) -> Array | None:
        """Its elements if they are known before it runs. Those of the primitive `sizes` are objects, some symbolic."""
        return self.params["value"] if self.primitive in ("constant", "sizes") else None

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The blocks of a loop or a branch. Any other value has none."""
        blocks: tuple[Block, ...] = self.params.get("blocks", ())
        return blocks

    def describe_type(self) -> str:
        if self.items:
            return f"list[{self.items.example.describe_type() if self.items.example else '?'}]"
        return f"{name_of(self.dtype)}{list(self.shape)}"


def unify(first: Value, second: Value) -> None:
    """Require that two values can stand in one place, such as a loop's state."""
    if first.items and second.items:
        first.items.merge(second.items)
    elif first.items or second.items or (first.dtype, first.shape) != (second.dtype, second.shape):
        raise IrreducibleError(f"a value is now {first.describe_type()} and now {second.describe_type()}")


_open_block = contextvars.ContextVar["Block"]("open_block")


class Block:
    """Values in the order in which they are computed. One in a loop or a branch may use those of outer blocks.

    Args:
        check: Raises `IrreducibleError` for a value that the back end cannot compute. By default, the outer block's.
    """

    def __init__(self, check: Callable[[Value], None] | None = None) -> None:
        self.check: Callable[[Value], None] = check or _open_block.get().check
        self.parameters: list[Value] = []
        self.values: list[Value] = []
        self.results: list[Value] = []

    def add_parameter(self, dtype: DType, shape: tuple[int, ...], items: ItemType | None = None) -> Value:
        self.parameters.append(parameter := Value("parameter", (), dtype, shape, items))
        self.check(parameter)
        return parameter

    def build(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call `function`, and add the values that it makes to this block."""
        context = contextvars.copy_context()
        context.run(_open_block.set, self)
        return context.run(function, *arguments)

    def walk(self) -> Iterator[Value]:
        """Its values and those of its inner blocks, each after all that it uses."""
        for value in self.values:
            for block in value.blocks:
                yield from block.walk()
            yield value

    def __str__(self) -> str:
        return "\n".join(_format_block(self, {}, ""))


def add(value: Value) -> Value:
    """Append `value` to the block that is being built."""
    block = _open_block.get()
    block.check(value)
    block.values.append(value)
    return value


def attempt(function: Callable[[], Result]) -> Result:
    """Call `function`, but leave the open block as it was if that fails.

    An error such as a kernel raises becomes an `IrreducibleError`, so that the kernel raises it if the call is reached.
    """
    values = _open_block.get().values
    count = len(values)
    try:
        return function()
    except IrreducibleError:
        del values[count:]
        raise
    except KERNEL_ERRORS as error:
        del values[count:]
        raise IrreducibleError(f"the call is not valid: {error}") from error


def _format_block(block: Block, names: dict[Value, str], indent: str) -> Iterator[str]:
    def name(value: Value) -> str:
        return names.setdefault(value, f"v{len(names)}")

    yield f"{indent}block({', '.join(f'{name(p)}: {p.describe_type()}' for p in block.parameters)}):"
    for value in block.values:
        params = [f"{key}={_format_param(item)}" for key, item in value.params.items() if key != "blocks"]
        call = f"{value.primitive}({', '.join([*map(name, value.operands), *params])})"
        yield f"{indent}  {name(value)}{'' if value.blocks else f': {value.describe_type()}'} = {call}"
        for inner in value.blocks:
            yield from _format_block(inner, names, indent + "    ")
    yield f"{indent}  return {', '.join(map(name, block.results))}"


def _format_param(param: Any) -> str:
    if isinstance(param, np.ndarray):
        return str(param.tolist()) if param.size <= 4 else "..."
    return param.__name__ if isinstance(param, np.ufunc) else str(param)

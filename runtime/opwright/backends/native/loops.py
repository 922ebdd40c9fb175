"""The loop representation: statements that fill buffers, element by element, from scalar expressions."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType

SMALL = 16
"""An array of at most this many elements is kept in registers, and computed without a loop."""

BufferKind: TypeAlias = Literal["temporary", "argument", "constant", "pointer"]


@dataclasses.dataclass(eq=False, slots=True)
class Buffer:
    """Memory for one array in C order. A list is two int64s: the address of its items, and how many there are."""

    dtype: DType
    size: int
    kind: BufferKind = "temporary"
    """A `pointer` is set while the program runs, to memory that another buffer or a list owns."""
    array: Array | None = None
    """The elements of a constant."""
    same_as: Buffer | None = None
    """Another buffer, whose memory it has been found that this one can use."""
    offset: int | None = None
    """Where a large temporary lies in the workspace."""

    @property
    def root(self) -> Buffer:
        root = self
        while root.same_as:
            root = root.same_as
        return root

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize


@dataclasses.dataclass(eq=False, slots=True)
class Axis:
    """The variable of a loop. Each pass covers a tile of `copies` vectors of `lanes` elements.

    If the tiles do not divide the extent, the last one starts early and overlaps the one before it.
    """

    extent: int
    lanes: int = 1
    copies: int = 1

    @property
    def tile(self) -> int:
        return self.lanes * self.copies

    @property
    def passes(self) -> int:
        return -(-self.extent // self.tile)


@dataclasses.dataclass(frozen=True, slots=True)
class TilePart:
    """The number of the present tile of an axis, or the position within that tile."""

    axis: Axis
    is_number: bool


Term: TypeAlias = "Axis | TilePart | Expression"


@dataclasses.dataclass(frozen=True, slots=True)
class Index:
    """A constant plus multiples of loop variables, and of int64 expressions."""

    constant: int = 0
    terms: tuple[tuple[Term, int], ...] = ()

    @staticmethod
    def of(term: Term) -> Index:
        return Index() if isinstance(term, Axis) and term.extent == 1 else Index(0, ((term, 1),))

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.constant + other, self.terms)
        terms = dict(self.terms)
        for term, factor in other.terms:
            terms[term] = terms.get(term, 0) + factor
        return Index(self.constant + other.constant, tuple([item for item in terms.items() if item[1]]))

    def __mul__(self, factor: int) -> Index:
        return Index(self.constant * factor, tuple([(term, own * factor) for term, own in self.terms if factor]))

    def get_factor(self, axis: Axis) -> int:
        """How far it moves from one position in a tile of `axis` to the next, leaving aside its expressions."""
        return sum(factor for term, factor in self.terms if term is axis or term == TilePart(axis, False))

    @property
    def expressions(self) -> list[Expression]:
        return [term for term, _ in self.terms if isinstance(term, Expression)]

    @property
    def axes(self) -> frozenset[Axis]:
        groups = (
            t.axes if isinstance(t, Expression) else [t if isinstance(t, Axis) else t.axis] for t, _ in self.terms
        )
        return frozenset().union(*groups)

    def find_bounds(self) -> tuple[float, float]:
        """Return the least and the greatest value that the index can take."""
        if not all(isinstance(term, Axis) for term, _ in self.terms):
            return -math.inf, math.inf
        reaches = [factor * (term.extent - 1) for term, factor in self.terms if isinstance(term, Axis)]
        return self.constant + sum(min(r, 0) for r in reaches), self.constant + sum(max(r, 0) for r in reaches)


def flatten_index(index: Sequence[Index], shape: Sequence[int]) -> Index:
    """The position of an element in C order."""
    position = Index()
    for each, size in zip(index, shape, strict=True):
        position = position * size + each
    return position


class Expression:
    """The value of one element.

    | `kind` | Is |
    |---|---|
    | `literal` | `detail` |
    | `index` | The value of `index` |
    | `within` | Whether `0 <= index < detail` |
    | `load` | The element of the buffer `detail` at `index`; if it has an operand, only where that holds |
    | `ufunc`, `select`, `cast` | The primitive, of its operands; `detail` is the ufunc |
    | `reduce` | The `Reduction` `detail` of all its operands, at every value of that one's axes |
    """

    __slots__ = ("axes", "detail", "dtype", "index", "kind", "operands")

    def __init__(
        self, kind: str, dtype: DType, operands: Sequence[Expression] = (), detail: Any = None, index: Index = Index()
    ) -> None:
        self.kind, self.dtype, self.operands, self.detail, self.index = kind, dtype, tuple(operands), detail, index
        self.axes: frozenset[Axis] = index.axes.union(*[operand.axes for operand in operands])
        """The loop variables that it depends on."""
        if kind == "reduce":
            self.axes -= set(detail.axes)


@dataclasses.dataclass
class Reduction:
    function: np.ufunc
    axes: list[Axis]
    is_product: bool = False
    """Whether the operands are pairs of factors, whose products are added up."""


@dataclasses.dataclass(eq=False)
class Store:
    buffer: Buffer
    index: Index
    value: Expression
    combine: np.ufunc | None = None
    """What joins the value to the one that is there already."""


@dataclasses.dataclass(eq=False)
class Kernel:
    """A nest of loops. In each pass, every value is computed before any is stored."""

    axes: list[Axis]
    stores: list[Store]
    is_ordered: bool = False
    """Whether a pass depends on earlier ones, so that none may run twice or out of turn."""
    recurrence: Axis | None = None
    """A loop in which each element is computed from the one before it. The other loops are in no order."""
    shared_axes: int = 0
    """How many of the outermost loops are shared among threads."""
    work: int = 0
    """Roughly how many instructions it runs."""

    def walk(self) -> list[Expression]:
        """Each of its expressions, once."""
        found: dict[Expression, None] = {}
        pending = [root for store in self.stores for root in (store.value, *store.index.expressions)]
        while pending:
            if (expression := pending.pop()) not in found:
                found[expression] = None
                pending += (*expression.operands, *expression.index.expressions)
        return list(found)

    @property
    def has_inner_loops(self) -> bool:
        return any(expression.kind == "reduce" and expression.detail.axes for expression in self.walk())


@dataclasses.dataclass(eq=False)
class Copy:
    target: Buffer
    source: Buffer


@dataclasses.dataclass(eq=False)
class Check:
    """The program fails unless the boolean in `flag` holds."""

    flag: Buffer


@dataclasses.dataclass(eq=False)
class ListAction:
    """A step of a primitive on lists.

    | `action` | Gives |
    |---|---|
    | `new`, `copy` | A list of `number` zeros; a copy of `source` |
    | `reserve`, `append` | An empty list with room for `number` items; one that is longer by one, within that room |
    | `push`, `drop` | A list that is longer or shorter by one |
    | `locate`, `head` | The address of item `number`; that of the first `number` items |
    """

    action: str
    item_bytes: int
    source: Buffer | None
    number: Buffer | int | None
    """An index or a length."""
    target: Buffer
    """The list that results."""
    items: Buffer | None = None
    """A pointer, which is set to the items concerned."""


@dataclasses.dataclass(eq=False)
class Alternation:
    """A loop's large state. The body reads one buffer and fills the other, and then the two change places."""

    first: Buffer
    second: Buffer
    present: Buffer
    next: Buffer


@dataclasses.dataclass(eq=False)
class Loop:
    """Run `test`, and unless it leaves `flag` false, run `body` and start again."""

    test: list[Statement]
    flag: Buffer
    body: list[Statement]
    alternations: list[Alternation]
    lists: list[Buffer] | None
    """The lists in the state, or `None` if one holds lists. Any other list that a pass makes is dead when it ends."""


@dataclasses.dataclass(eq=False)
class Branch:
    index: Buffer
    cases: list[list[Statement]]


Statement: TypeAlias = Kernel | Copy | Check | ListAction | Loop | Branch


@dataclasses.dataclass
class Schedule:
    """A whole program. Its arguments are the inputs and then the outputs."""

    arguments: list[Buffer]
    statements: list[Statement]
    workspace_bytes: int = 0


def get_bodies(statement: Statement) -> list[list[Statement]]:
    if isinstance(statement, Loop):
        return [statement.test, statement.body]
    return statement.cases if isinstance(statement, Branch) else []


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        for body in get_bodies(statement):
            yield from walk(body)


def find_buffers(statement: Statement) -> list[Buffer]:
    """Return the buffers that a statement reads or writes, leaving aside the statements inside it."""
    if isinstance(statement, Kernel):
        return [store.buffer for store in statement.stores] + [e.detail for e in statement.walk() if e.kind == "load"]
    holders = [statement, *statement.alternations] if isinstance(statement, Loop) else [statement]
    return [field for holder in holders for field in vars(holder).values() if isinstance(field, Buffer)]

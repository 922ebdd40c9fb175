"""What the names and the parts of a formula can stand for."""

from __future__ import annotations

import ast
import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from opwright.core import dtype_names
from opwright_gen import naming
from opwright_gen.formulas.vocabulary import CONSTANTS, PYTHON_TYPES, Builtin, Context
from opwright_gen.model import Argument, Attr, Formula, Op, Reference


class Kind(enum.Enum):
    PLAIN = enum.auto()
    """A number, shape, dtype or any other Python value."""
    ARRAY = enum.auto()
    ARRAYS = enum.auto()
    """A list of arrays."""
    MODULE = enum.auto()
    """An imported module, or something reached through one."""


Type: TypeAlias = "Kind | Op | tuple[Type, ...]"
"""An `Op` is the named tuple of its outputs. A tuple is a sequence whose items are such tuples, as from `zip`."""


@dataclass(frozen=True)
class Output:
    argument: Argument


@dataclass(frozen=True)
class StaticValue:
    """A static input read as Python numbers."""

    argument: Argument


@dataclass(frozen=True)
class Module:
    alias: str
    path: str


class Word(enum.Enum):
    LOCAL = enum.auto()
    COTANGENT = enum.auto()
    CONSTANT = enum.auto()
    DTYPE = enum.auto()
    DTYPE_GROUP = enum.auto()


Meaning: TypeAlias = Argument | Attr | Output | StaticValue | Module | Word | Builtin | Op
Place: TypeAlias = int | str
"""An argument's position or keyword."""


class OpLookup(Protocol):
    def find(self, name: str) -> Op | None: ...

    def is_broken(self, name: str) -> bool: ...

    def names(self) -> Iterable[str]: ...


@dataclass
class Analysis:
    context: Context
    types: dict[ast.AST, Type] = field(default_factory=dict)
    meanings: dict[ast.AST, Meaning] = field(default_factory=dict)
    """For each name."""
    callees: dict[str, Op] = field(default_factory=dict)
    """The ops that it calls by name."""
    reads: set[str] = field(default_factory=set)
    """The inputs whose values it needs."""
    cotangents: set[str] = field(default_factory=set)
    """The outputs whose cotangents it names, as in `grad.output`."""
    numpy_calls: dict[ast.Call, str] = field(default_factory=dict)
    """Among ops, each call of NumPy or SciPy, with the function's full name. An array's method has an empty name."""
    complete_calls: set[ast.AST] = field(default_factory=set)
    """The calls of an op that return its saved outputs too."""
    uses_numpy: bool = False
    """Whether a formula among ops says `np.` or uses an array's method, which makes its operators NumPy's."""
    numbers: set[ast.AST] = field(default_factory=set)
    """The arrays that are made of Python numbers alone."""
    meetings: dict[ast.AST, dict[Place, Place]] = field(default_factory=dict)
    """For a call or an operator, each operand that is to take the dtype of another."""


def names_in_formulas(op: Op, in_gradient: bool) -> dict[str, Meaning]:
    """An op's own names. One that Python or a formula needs for itself takes a trailing underscore."""
    names: dict[str, Meaning] = {alias: Module(alias, path) for alias, path in op.imports.items()}
    declared: list[tuple[str, Meaning]] = [(argument.name, argument) for argument in op.inputs]
    declared += [(attr.name, attr) for attr in op.attrs]
    if in_gradient:
        taken = {name for name, _ in declared}
        declared += [(f"output_{o.name}" if o.name in taken else o.name, Output(o)) for o in op.outputs]
    for name, meaning in declared:
        names[name] = meaning
        if name == "grad" or naming.parameter_name(name) != name:
            names.setdefault(f"{name}_", meaning)
    return names


def formulas_of(op: Op) -> Iterator[tuple[Formula, Context, str]]:
    """Each formula with its context and the field that holds it."""
    if isinstance(op.kernel, Formula):
        yield op.kernel, Context.KERNEL, "kernel"
    if op.decomposition:
        yield op.decomposition, Context.OPS, "decomposition"
    if isinstance(op.batching, Formula):
        yield op.batching, Context.OPS, "batching"
    for requirement in op.requires:
        yield requirement.condition, Context.SHAPE, "requires"
    for condition, _ in op.domain:
        yield condition, Context.KERNEL, "domain"
    for shape in op.shape.values() if isinstance(op.shape, dict) else (op.shape,):
        if isinstance(shape, Formula):
            yield shape, Context.SHAPE, "shape"
    for rule in () if isinstance(op.gradient, Reference) else dict.fromkeys(op.gradient.values()):
        if rule.formula:
            yield rule.formula, Context.OPS, "derivative" if rule.is_derivative else "gradient"


NUMPY = Module("np", "numpy")


def global_meaning(name: str, context: Context) -> Meaning | None:
    if context is Context.KERNEL and name in PYTHON_TYPES:
        return Builtin(name)
    if name in CONSTANTS:
        return Word.CONSTANT
    if name in dtype_names.NAMES:
        return Word.DTYPE
    return Word.DTYPE_GROUP if name in dtype_names.GROUPS else NUMPY if name == "np" else None


def find_dotted_name(node: ast.expr, analysis: Analysis) -> str:
    """The full name of what `node` takes from a module, such as `numpy.linalg.det`, or else an empty string."""
    if isinstance(node, ast.Attribute):
        owner = find_dotted_name(node.value, analysis)
        return owner and f"{owner}.{node.attr}"
    module = analysis.meanings.get(node)
    return module.path if isinstance(module, Module) else ""


def argument_type(argument: Argument) -> Kind:
    return Kind.ARRAYS if argument.length else Kind.ARRAY


def result_type(op: Op) -> Type:
    return op if len(op.outputs) > 1 else argument_type(op.outputs[0]) if op.outputs else Kind.PLAIN


def item_type(container: Type, index: int | None = None) -> Type:
    if isinstance(container, tuple):
        return container[index] if index is not None and index < len(container) else Kind.PLAIN
    if isinstance(container, Op):
        return argument_type(container.outputs[index]) if index in range(len(container.outputs)) else Kind.ARRAY  # type: ignore[index]
    return Kind.ARRAY if container is Kind.ARRAYS else container

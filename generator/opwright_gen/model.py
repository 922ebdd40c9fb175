"""What a definition says, checked and frozen. Nothing here knows how Python spells it."""

from __future__ import annotations

import ast
import enum
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from opwright.core import dtype_names
from opwright_gen import naming
from opwright_gen.diagnostics import Position

TRAITS = {
    "elementwise": "Each output element depends only on the matching input elements, after broadcasting.",
    "costly": "Beside `elementwise`: its kernel takes many times as long as `np.exp`, so threads share smaller calls.",
    "thread_safe": "Its kernel may run on several threads at once. NumPy's and SciPy's own ufuncs need not say so.",
    "contiguous": "Its kernel gets aligned, C-ordered arrays; if it is also `elementwise`, all of one shape.",
    "promotes": "Inputs that share a dtype attr are promoted as in NumPy, then to the nearest allowed dtype.",
    "batchwise": "Leading axes are batch axes: given one more on every non-static input, it returns one more.",
    "broadcasts_batch": "Its batching rule takes an input that all examples share as a batch of one, not repeated.",
    "linear": "It is linear in each differentiable input, so forward mode is the op itself.",
    "discontinuous": "Its result has jumps that its gradient does not show, as a remainder has.",
    "shape_only": "Its results depend on the shapes and dtypes of its inputs, and not on their values.",
    "tracks_usage": "Its gradient asks which elements of its outputs are used.",
    "commutative": "Swapping its two inputs leaves the result unchanged.",
    "absolute_value": "It is `abs(x)` of a real input, so an `even` op of its result keeps its curvature at zero.",
    "even": "Negating all its inputs together leaves the result unchanged.",
    "power": "It raises its first input to the power of its second, and so is even where that is 2.",
    "stateful": "It reads or changes state, so calls are never merged, dropped or reordered.",
    "reads_state": "Beside `stateful`: it changes nothing, so a call may be dropped, or moved past other reads.",
    "reads_value": "Beside `reads_state`: it returns the whole value of the variable that is its only input.",
    "overwrites": "Beside `stateful`: it replaces the whole value of a variable, whatever that was.",
    "accumulates": "Beside `stateful`: it adds to a variable or subtracts from it, so calls may come in any order.",
    "validates": "It exists for the error that it may raise, so a call is kept even if its results go unused.",
    "quiet": "NumPy's floating-point warnings are off in its kernel, or if it has none in its decomposition.",
    "widen": "Its kernel or decomposition is given float32 in place of narrower floats; the result is rounded once.",
    "surrogate_gradient": "Its gradient is deliberately not the true one.",
    "gradient_only": "It returns its first input unchanged, and exists only for its gradient. Compiled code omits it.",
    "moves_elements": "Its outputs are copies of elements of the non-static inputs that have their type.",
    "random": "It draws random numbers, which differ by dtype, so a saved graph never computes it in a wider one.",
    "extension": "TensorFlow has no such op, so a saved graph holds its decomposition.",
}
SCALAR_ATTR_TYPES = ("int", "float", "bool", "string", "dtype", "shape", "tensor", "function")
ATTR_TYPES = (*SCALAR_ATTR_TYPES, *(f"list[{name}]" for name in SCALAR_ATTR_TYPES))
PATH_ACCESSES = ("read", "write")
DERIVED_DTYPE = re.compile(r"(real|complex)\((\w+)\)")
HELD_DTYPE = re.compile(r"contents\((\w+)\)")


class Missing(enum.Enum):
    NO_DEFAULT = enum.auto()


NO_DEFAULT = Missing.NO_DEFAULT


class TypedLiteral(NamedTuple):
    """An array written with its dtype."""

    value: Any
    dtype: str


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    assignments: tuple[ast.Assign, ...]
    result: ast.expr
    locate: Callable[[ast.AST], Position] = field(repr=False)


class Reference(NamedTuple):
    """A hand-written `package.module:function`. The generator never imports it."""

    module: str
    function: str

    def __str__(self) -> str:
        return f"{self.module}:{self.function}"


@dataclass(frozen=True)
class Declaration:
    """An input, an output or an attr."""

    name: str
    position: Position
    type: str
    parameter: str
    """Its name in Python."""
    description: str = ""
    default: Any = NO_DEFAULT


@dataclass(frozen=True)
class Argument(Declaration):
    """An input or an output. Its type is a dtype, a dtype attr, `real(T)`, `complex(T)` or a list-of-dtypes attr."""

    length: str | None = None
    """For a list, the attr that gives its length: an int attr, or the list-of-dtypes attr itself."""
    static: bool = False
    path: str | None = None
    """For an input that names a file, what the op does with that file: one of `PATH_ACCESSES`."""
    saved: bool = False
    """Whether it is an output that gradient rules read and callers never see."""
    differentiable: bool = True
    """False for an output that every transform takes for a constant."""

    @property
    def optional(self) -> bool:
        return self.default is None


@dataclass(frozen=True)
class Attr(Declaration):
    allowed: tuple[Any, ...] = ()
    minimum: int | float | None = None
    inferred: bool = False

    @property
    def is_list(self) -> bool:
        return self.type.startswith("list[")

    @property
    def item_type(self) -> str:
        return self.type[5:-1] if self.is_list else self.type


class Requirement(NamedTuple):
    condition: Formula
    message: str


class Example(NamedTuple):
    """A call, by the names in the definition, with the result of each output; or else a doctest."""

    position: Position
    arguments: Mapping[str, Any]
    returns: Mapping[str, Any]
    doctest: str = ""


class PythonOptions(NamedTuple):
    name: str
    hidden: bool = False
    deprecated_names: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """The names of the inputs and attrs that come first in the function's signature."""


class InputGradient(NamedTuple):
    """The rule for one input: a derivative, a vector-Jacobian product or, with no formula, zero."""

    formula: Formula | None
    is_derivative: bool = False
    joint_inputs: tuple[str, ...] = ()
    """If the formula returns the cotangents of several inputs at once, their names in that order."""


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    position: Position
    category: str
    imports: Mapping[str, str]
    summary: str
    description: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attrs: tuple[Attr, ...]
    python: PythonOptions
    references: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    kernel: Formula | Reference | None = None
    decomposition: Formula | None = None
    requires: tuple[Requirement, ...] = ()
    domain: tuple[Requirement, ...] = ()
    shape: Formula | Reference | Mapping[str, Formula] | None = None
    gradient: Mapping[str, InputGradient] | Reference = field(default_factory=dict)
    batching: Formula | Reference | None = None
    tracing: Reference | None = None
    examples: tuple[Example, ...] = ()
    samples: tuple[Mapping[str, Any], ...] | Reference = ()
    numpy: tuple[str, ...] = ()
    tensorflow_name: str | None = None
    """Its name in TensorFlow's graphs, where that is not `name`."""

    @property
    def location(self) -> str:
        return f"{self.position.source.name}:{self.position.line}"

    @cached_property
    def snake_name(self) -> str:
        return naming.snake_case(self.name)

    @cached_property
    def attr_named(self) -> Mapping[str, Attr]:
        return {attr.name: attr for attr in self.attrs}

    @cached_property
    def given_attrs(self) -> tuple[Attr, ...]:
        """The attrs that callers give, as opposed to those that the inputs determine."""
        return tuple(attr for attr in self.attrs if not attr.inferred)

    @cached_property
    def parameters(self) -> tuple[Argument | Attr, ...]:
        """Those that `python.parameters` lists, then the other inputs, the required attrs and the rest."""
        attrs = sorted(self.given_attrs, key=lambda attr: attr.default is not NO_DEFAULT)
        usual: list[Argument | Attr] = [*self.inputs, *attrs]
        places = {name: place for place, name in enumerate(self.python.parameters)}
        return tuple(sorted(usual, key=lambda item: places.get(item.name, len(places))))

    @cached_property
    def keyword_only_from(self) -> int:
        """The first parameter that cannot go by position: a required one after one that has a default."""
        has_default = [parameter.default is not NO_DEFAULT for parameter in self.parameters]
        return next((i for i in range(1, len(has_default)) if has_default[i - 1] > has_default[i]), len(has_default))

    def dtypes_of(self, argument: Argument) -> tuple[str, ...]:
        """Every dtype that an input or output can have."""
        if DERIVED_DTYPE.fullmatch(argument.type):
            return dtype_names.COMPLEX if argument.type.startswith("complex") else dtype_names.FLOATING
        attr = self.attr_named.get(argument.type)
        return (argument.type,) if attr is None else dtype_names.expand(attr.allowed or dtype_names.NAMES)

    @cached_property
    def visible_outputs(self) -> tuple[Argument, ...]:
        return tuple(output for output in self.outputs if not output.saved)

    @cached_property
    def saved_outputs(self) -> tuple[Argument, ...]:
        return tuple(output for output in self.outputs if output.saved)

    @cached_property
    def without_saved_outputs(self) -> Op:
        """The op as its callers see it."""
        return replace(self, outputs=self.visible_outputs) if self.saved_outputs else self

    def is_continuous(self, argument: Argument) -> bool:
        return not dtype_names.DIFFERENTIABLE.isdisjoint(self.dtypes_of(argument))

    @cached_property
    def differentiable_outputs(self) -> tuple[Argument, ...]:
        return tuple(output for output in self.visible_outputs if output.differentiable and self.is_continuous(output))

    @cached_property
    def differentiable_inputs(self) -> tuple[Argument, ...]:
        return tuple(filter(self.is_continuous, self.inputs)) if self.differentiable_outputs else ()

    @cached_property
    def gradient_stubs(self) -> tuple[Argument, ...]:
        """The differentiable inputs that have no rule."""
        if self.decomposition or self.tracing or isinstance(self.gradient, Reference):
            return ()
        return tuple(argument for argument in self.differentiable_inputs if argument.name not in self.gradient)

"""The Op record: all that the runtime knows about an op. The generator writes one per definition."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from opwright.core.errors import OpTypeError

_Result = TypeVar("_Result")

Inputs: TypeAlias = tuple[Any, ...]
"""One entry per declared input: a value, a list of values, or `None` for an absent optional input."""

Attrs: TypeAlias = dict[str, Any]
"""The attrs that the inputs do not determine, by parameter name."""

Formula: TypeAlias = Callable[..., Any]
"""A compiled formula. It is called as `formula(*inputs, **attrs)`."""


class Argument(NamedTuple):
    """One declared input or output of an op."""

    name: str
    """Its name in the definition."""
    type: str
    """A dtype, a dtype attr, `real(T)`, `complex(T)` or a list-of-dtypes attr."""
    length: str | None = None
    """For a list, the attr that gives its length: an int attr, or the list-of-dtypes attr itself."""
    parameter: str | None = None
    """Its name in Python, where that differs."""
    static: bool = False
    """Whether it is an input, such as an axis, whose value the shape rule and `requires` may read."""
    optional: bool = False
    """Whether it is an input that callers may leave out. It is then `None`."""
    path: str | None = None
    """For an input that names a file, whether the op will `read` or `write` it."""
    saved: bool = False
    """Whether it is an output that gradient rules read and callers never see."""
    constant: bool = False
    """Whether it is an output whose definition says `differentiable: false`."""

    @property
    def keyword(self) -> str:
        """Its name as a parameter of the generated function."""
        return self.parameter or self.name


class _Required:
    def __repr__(self) -> str:
        return "REQUIRED"


REQUIRED: Any = _Required()


class Attr(NamedTuple):
    """One declared attr of an op: a parameter that is not an array, and is fixed for each call."""

    name: str
    """Its name in the definition."""
    type: str
    """Such as `int`, `dtype`, `shape` or `list[int]`."""
    default: Any = REQUIRED
    """Its default value, or `REQUIRED` if it has none."""
    allowed: tuple[Any, ...] = ()
    """The values that it may take; for a dtype, names of dtypes and of groups. Empty means any."""
    minimum: int | float | None = None
    """The least value, or for a list the least length."""
    parameter: str | None = None
    """Its name in Python, where that differs."""
    inferred: bool = False
    """Whether it follows from the inputs, as a dtype or a list's length does, so that callers do not give it."""

    @property
    def keyword(self) -> str:
        """Its name as a parameter of the generated function, and as a key of `Attrs`."""
        return self.parameter or self.name


class Requirement(NamedTuple):
    """One condition under `requires`: the error's message, and a function that tells whether the condition holds."""

    message: str
    holds: Callable[..., Any]
    """Takes, by position, those of the op's inputs and attrs that it names."""

    @property
    def reads(self) -> tuple[str, ...]:
        code = self.holds.__code__
        return code.co_varnames[: code.co_argcount]


class Condition(NamedTuple):
    """One condition of an op's `domain`."""

    message: str
    is_broken: Formula
    """Marks the elements that break it, of arrays or of tracers. It gives a plain `False` where none can."""
    inputs: tuple[int, ...] = ()
    """The positions of the inputs whose elements it reads."""
    bounds: tuple[float, ...] = ()
    """The numbers that it mentions, which tell `verify` where to draw."""


class Example(NamedTuple):
    """A call by keyword with the result of each output, or else a doctest."""

    arguments: Mapping[str, Any] | None = None
    returns: Mapping[str, Any] | None = None
    doctest: str | None = None


class Rule(NamedTuple):
    """How to differentiate with respect to one input. Both functions take `(grad, *inputs, *outputs, **attrs)`."""

    vjp: Formula
    jvp: Formula | None = None
    """Absent where forward mode is derived by transposing `vjp`."""
    reads: tuple[int, ...] = ()
    """The inputs whose values, not just shapes, the rule needs."""
    stub: bool = False
    joint: tuple[int, ...] = ()
    """If `vjp` returns a tuple with the cotangents of several inputs, those inputs."""
    covers: tuple[int, ...] = ()
    """The saved outputs whose cotangents `vjp` reads. Through any other, no derivative can be taken."""
    reads_outputs: bool = True
    """Whether the rule may need the values of the outputs."""


class HandWritten(NamedTuple):
    """A function that takes `grad`, and by keyword the values it names, and returns `{input: cotangent}`."""

    load: Callable[[], Callable[..., Mapping[str, Any]]]


class ByDecomposition(NamedTuple):
    """The derivative is that of the op's decomposition."""


Gradient: TypeAlias = tuple[Rule | HandWritten | ByDecomposition | None, ...]
"""Per input, its rule; `None` where the derivative is zero or the input is discrete."""


class Caller(Protocol):
    """To a type checker, the result has whatever type the calling function declares."""

    def __call__(self, *arguments: Any) -> _Result: ...  # type: ignore[type-var]


class Bindings:
    """The part of an op that changes after generation: what users register, and what dispatch has cached."""

    __slots__ = ("fast_signatures", "function", "gradient", "kernels", "public_function", "rules", "signatures")
    function: Callable[..., Any]
    public_function: Callable[..., Any]

    def __init__(self) -> None:
        self.kernels: dict[str | None, Formula] = {}
        self.gradient: HandWritten | None = None
        self.rules: Any = None
        self.signatures: dict[Any, Any] = {}
        self.fast_signatures: dict[Any, Any] = {}


@dataclasses.dataclass(frozen=True, slots=True, eq=False, repr=False)
class Op:
    """All that the runtime knows about an op: its definition, with the formulas compiled to functions.

    `op_of` gives the record behind a generated function, and hooks such as `Trace.apply` are given one. It is
    immutable, and is compared by identity, so two libraries may each have a `Mul`. Unless a field says otherwise, its
    functions are called as `function(*inputs, **attrs)`.
    """

    name: str
    """Its name in the definition, such as `MatMul`."""
    category: str
    """The category that groups it in the generated modules and docs, such as `math`."""
    location: str
    """The definition's `file:line`, within its source directory."""
    inputs: tuple[Argument, ...] = ()
    """Its inputs, in the order in which its functions take them."""
    outputs: tuple[Argument, ...] = ()
    """Its outputs, in the order in which its functions return them."""
    attrs: tuple[Attr, ...] = ()
    """All its attrs, including those that are inferred from the inputs."""
    traits: tuple[str, ...] = ()
    """The facts that its definition declares, such as `elementwise` or `stateful`."""
    kernel: Formula | None = None
    """Computes it on NumPy arrays; `None` if the definition gives no kernel."""
    decomposition: Formula | None = None
    """Computes it by calling other ops, and so works on tracers too."""
    requires: tuple[Requirement, ...] = ()
    """The conditions on shapes and attrs that every call must meet."""
    domain: tuple[Condition, ...] = ()
    """The conditions on the values of its inputs, outside which its result has no meaning."""
    shape: Formula | tuple[Formula | None, ...] | None = None
    """The shape rule: one for all outputs, or one for each. `None` leaves a shape unknown."""
    gradient: Callable[[], Gradient] | None = None
    """Loads the gradient rule of each input."""
    batching: Formula | None = None
    """Computes it for all the examples of a `vmap` at once."""
    tracing: Callable[[], Callable[..., Any]] | None = None
    """Returns the function that takes over traced calls, as `function(trace, op, inputs, attrs, name, device)`."""
    examples: Callable[[], Sequence[Example]] = tuple
    """Loads the examples of its definition."""
    samples: Callable[[], Any] = tuple
    """Returns the `samples` of the definition: a list of cases, or the function that yields calls."""
    externals: tuple[str, ...] = ()
    """The names that the definition takes from other modules, as `pkgutil.resolve_name` reads them."""
    traced_functions: tuple[str, ...] = ()
    """The functions of NumPy and SciPy that its formulas may give a tracer."""
    result_type: Callable[..., Any] | None = None
    """The named tuple of an op with several outputs."""
    tensorflow_name: str | None = None
    """Its name in TensorFlow's graphs, where that is not `name`."""

    bindings: Bindings = dataclasses.field(default_factory=Bindings, init=False)
    """Its generated functions, and the kernels and gradient that have been registered for it."""
    call: Caller = dataclasses.field(init=False)
    """What the generated function calls: `call(*inputs, *attrs, name, device)`, all by position."""
    parameters: tuple[Attr, ...] = dataclasses.field(init=False)
    """The attrs that callers give, which leaves out the inferred ones."""
    is_stateful: bool = dataclasses.field(init=False)
    """Whether it has the trait `stateful`."""
    is_elementwise: bool = dataclasses.field(init=False)
    """Whether it has the trait `elementwise`."""
    promotes: bool = dataclasses.field(init=False)
    """Whether it has the trait `promotes`."""
    is_binary: bool = dataclasses.field(init=False)
    """Whether it has exactly two inputs, which are arrays of one dtype."""
    takes_lists: bool = dataclasses.field(init=False)
    """Whether any input is a list of arrays."""
    returns_one_value: bool = dataclasses.field(init=False)
    """Whether it has exactly one output, which is not a list."""
    has_auxiliary_outputs: bool = dataclasses.field(init=False)
    """Whether an output is saved or constant."""

    def __post_init__(self) -> None:
        derive = object.__setattr__
        derive(self, "parameters", tuple([attr for attr in self.attrs if not attr.inferred]))
        derive(self, "is_stateful", "stateful" in self.traits)
        derive(self, "is_elementwise", "elementwise" in self.traits)
        derive(self, "promotes", "promotes" in self.traits)
        derive(self, "takes_lists", any([argument.length for argument in self.inputs]))  # noqa: C419
        is_pair = len(self.inputs) == 2 and not self.takes_lists
        derive(self, "is_binary", is_pair and self.inputs[0].type == self.inputs[1].type)
        derive(self, "has_auxiliary_outputs", any([o.saved or o.constant for o in self.outputs]))  # noqa: C419
        derive(self, "returns_one_value", len(self.outputs) == 1 and not self.outputs[0].length)

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        import inspect  # It is slow to import, and only pickling needs it.

        return op_of, (inspect.unwrap(self.function),)

    @property
    def function(self) -> Callable[..., Any]:
        """The generated function, which here takes every input by position, and returns bare tracers."""
        return self.bindings.function

    @property
    def public_function(self) -> Callable[..., Any]:
        """The function that users call. Unlike `function`, it does not return the saved outputs."""
        return self.bindings.public_function

    @property
    def package(self) -> str:
        """The import name of its library."""
        return self.function.__module__.rpartition(".")[0]

    def split(self, result: Any) -> tuple[Any, ...]:
        """Convert what the op's function returned to a tuple with one entry per declared output."""
        return (result,) if len(self.outputs) == 1 else tuple(result) if self.outputs else ()

    def join(self, outputs: Sequence[Any]) -> Any:
        """Convert one entry per declared output to what the op's function returns. It is the inverse of `split`."""
        return self.result_type(*outputs) if self.result_type else outputs[0] if outputs else None


def op_of(function: object) -> Op:
    """Return the record that describes a generated function's op.

    Args:
        function: A generated function, such as `opwright_ops.mul` or `opwright_ops.raw.Mul`. An `Op` is returned as it
            is.

    Returns:
        The `Op`, which is the same object for every spelling of the function.
    """
    op = function if isinstance(function, Op) else getattr(function, "op", None)
    if not isinstance(op, Op):
        raise OpTypeError(f"expected a generated op function such as opwright_ops.mul, got {function!r}")
    return op


def register_in(table: dict[Op, Any], op_functions: Iterable[object]) -> Callable[[_Result], _Result]:
    """Return a decorator that enters its function in `table` for each of these ops."""

    def register(rule: _Result) -> _Result:
        table.update(dict.fromkeys(map(op_of, op_functions), rule))
        return rule

    return register

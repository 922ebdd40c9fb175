"""The graph representation: tensors, nodes, graphs and functions.

Nodes are listed in an order in which they can run, and stateful nodes always run in that order. This module only
holds the data. `tracing.py` has the subclasses that turn op calls into nodes, and that can be printed and called.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, NoReturn, Self, TypeAlias, cast

import numpy as np

from opwright.arrays.snapshots import Snapshots
from opwright.arrays.tracer import ArrayTracer
from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, Array, DType
from opwright.core.errors import OpError, TracerError, in_context
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.tracers import (
    Handle,
    Trace,
    Tracer,
    closes_if_interrupted,
    flatten,
    new_level,
    unflatten,
)
from opwright.core.trees import Structure
from opwright.dispatch.cross_thread import ForeignCall, ThreadMonitor
from opwright.dispatch.kernels import is_default_device
from opwright.system.call_sites import find_call_site
from opwright.system.interrupts import TemporaryChange
from opwright_ops import raw

CONST = op_of(raw.Const)
PLACEHOLDER = op_of(raw.Placeholder)

Compiler: TypeAlias = Callable[["Function"], Callable[..., list[Any]]]
"""A back end: it turns a function into a program, which takes an array for each input and returns the outputs."""


class Tensor(ArrayTracer):
    """A value in a graph: one output of a node, or a parameter of a function.

    Ops and NumPy functions accept it in place of an array, and add nodes to its graph. It has no value until the graph
    runs, so Python cannot branch on it.

    Attributes:
        node: The node that computes it.
        index: Its position among that node's `results`.
        spec: All that is known of it: the dtype, the shape and perhaps the value.
    """

    __slots__ = ("index", "node", "owner", "spec")
    owner: Graph

    def __init__(self, graph: Graph, node: Node, index: int, spec: Spec) -> None:
        self.owner, self.node, self.index, self.spec = graph, node, index, spec

    @property
    def name(self) -> str:
        """The name by which it is fetched and fed: `node:index`, or just the node's for a first result."""
        return f"{self.node.name}:{self.index}" if self.index else self.node.name

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def shape(self) -> Any:
        """Its sizes, with `None` for an unknown one; or `None` in place of the tuple if the rank is unknown."""
        return self.spec.shape

    @property
    def contents(self) -> Spec | None:
        """For a variable or a tensor list, what is known of the arrays that it holds."""
        return self.spec.contents

    @property
    def constant(self) -> Array | None:
        """Its value if every element is known before the graph runs, and otherwise `None`."""
        value = self.spec.value
        return value if value is not None and value.dtype == self.spec.dtype else None

    def __bool__(self) -> NoReturn:
        raise TracerError(
            f"Python cannot branch on {self!r}, which has no value until the graph runs; "
            "use opwright.cond or opwright.while_loop, or make the argument static"
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TracerError(
            f"{self!r} has no value until the graph runs, so it cannot become a plain array or number; "
            "use it in ops and NumPy functions as it is, or make the argument static. "
            "To build arrays from lists or to fill new ones, import opwright.numpy in place of numpy"
        )

    def __getstate__(self) -> Any:
        # With the graph first, pickle meets the nodes in their order, and never follows a chain of them.
        return None, {name: getattr(self, name) for name in ("owner", "node", "index", "spec")}

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} {self.spec}>"


class Node:
    """One call of an op in a graph. Passes, shortcuts and corrections are given nodes.

    Attributes:
        op: The `Op` that is called.
        inputs: One entry for each input of the op: a tensor, a list of tensors, or `None` if it was left out.
        attrs: The value of each attr that is a parameter of the op's function, by keyword.
        outputs: One entry for each output of the op: a tensor or a list of tensors.
        results: The tensors of `outputs`, as a flat list.
        name: A name that is unique in the graph.
        device: The device that was asked for, or `None`.
        control: The nodes that must run first, although it does not use their results.
        origin: The file and line of the user's code that made it, for error messages.
    """

    __slots__ = (
        "attrs",
        "control",
        "device",
        "inputs",
        "is_checked",
        "is_quiet",
        "name",
        "op",
        "origin",
        "outputs",
        "results",
    )
    outputs: tuple[Any, ...]
    results: list[Tensor]

    def __init__(self, op: Op, inputs: Inputs, attrs: Attrs, name: str, context: Context) -> None:
        self.op, self.inputs, self.attrs, self.name = op, inputs, attrs, name
        self.device, self.control, self.origin = context.device, context.control, context.origin
        self.is_quiet = context.is_quiet
        self.is_checked = False
        """Whether the op's `requires` are known to hold, so that its kernel can be called directly."""

    @property
    def operands(self) -> list[Tensor]:
        """The tensors of `inputs`, as a flat list."""
        return flatten(self.inputs)

    @property
    def functions(self) -> list[Function]:
        """The graph functions that it calls, such as the branches of an `If`."""
        values = self.attrs.values() if self.op.tracing else ()
        return [f for value in values for f in (value if type(value) is tuple else (value,)) if isinstance(f, Function)]

    @property
    def is_stateful(self) -> bool:
        """Whether running it reads or changes state. For control flow, that depends on the functions inside."""
        functions = self.op.tracing and self.functions
        return any(function.is_stateful for function in functions) if functions else self.op.is_stateful

    @property
    def runs_own_kernel(self) -> bool:
        """Whether it runs the kernel in the op's definition: it is on the CPU, and no other is registered."""
        return not self.op.bindings.kernels and is_default_device(self.device)

    @property
    def is_rewritable(self) -> bool:
        """Whether a pass may replace it by anything with the same values, as no error or kernel would be lost."""
        return self.is_checked and self.runs_own_kernel and not self.op.domain

    @property
    def makes_resource(self) -> bool:
        """Whether it creates a variable or a table."""
        return (
            not self.inputs and [tensor.dtype for tensor in self.results] == [RESOURCE] and self.op is not PLACEHOLDER
        )

    def map_functions(self, change: Any) -> None:
        """Replace each function that it calls by `change(function)`."""

        def changed(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Function) else value

        if self.op.tracing:
            self.attrs = {keyword: changed(value) for keyword, value in self.attrs.items()}

    def explain(self, error: Exception) -> OpError:
        """Return `error` as an `OpError` whose message names this node and the line that made it."""
        message = error.args[0] if isinstance(error, OpError) and error.args else ""
        if message.startswith(f"{self.op.name}: "):
            error = type(error)(message.removeprefix(f"{self.op.name}: "))
        return in_context(error, f"{self.op.name} {self.name!r}{f' (made at {self.origin})' if self.origin else ''}")

    def __getstate__(self) -> dict[str, Any]:
        # The results come first because they lead pickle to the graph, as in `Tensor`.
        return {name: getattr(self, name) for name in ("results", *self.__slots__)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        for value in self.attrs.values():
            if type(value) is np.ndarray:  # Pickle does not keep the flag.
                value.setflags(write=False)

    def __repr__(self) -> str:
        return f"<Node {self.name!r} {self.op.name}>"


class Context(NamedTuple):
    """The name prefix, device and other labels that new nodes get."""

    prefix: str = ""
    device: str | None = None
    control: tuple[Node, ...] = ()
    origin: str | None = None
    """`None` means the user's current line."""
    is_quiet: bool = False
    """Whether the nodes replace an op with the trait `quiet`, and so must not warn."""


class Graph(Trace):
    """A list of nodes with unique names, in an order in which they can run."""

    sees_stateful_ops = True
    has_mutable_arrays = False
    takes_feeds: ClassVar[bool] = False
    """Whether a run may replace any tensor, even a constant."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.context = Context()
        self._names: dict[str, int] = {}
        self._snapshots = Snapshots()

    def add(
        self,
        op: Op,
        inputs: Inputs,
        attrs: Attrs,
        specs: Sequence[Any],
        name: str | None = None,
        device: str | None = None,
    ) -> Node:
        """Append a node whose outputs have these specs, checking nothing."""
        node = Node(op, inputs, attrs, self.unique_name(self.context.prefix + (name or op.name)), self.context)
        node.device = device or node.device
        node.origin = find_call_site() if node.origin is None else node.origin
        node.results = [Tensor(self, node, index, spec) for index, spec in enumerate(flatten(specs))]
        node.outputs = unflatten(node.results, specs)
        self.nodes.append(node)
        return node

    def adopt(self, node: Node, tensors: dict[Tensor, Tensor]) -> Node:
        """Append a copy of another graph's node. `tensors` maps its operands to ours, and gains its results."""
        context = self.context
        self.context = Context(context.prefix, node.device, (), node.origin, context.is_quiet or node.is_quiet)
        inputs = unflatten([tensors[operand] for operand in node.operands], node.inputs)
        copy = self.add(node.op, inputs, node.attrs, unflatten([t.spec for t in node.results], node.outputs), node.name)
        self.context, copy.is_checked = context, node.is_checked
        tensors.update(zip(node.results, copy.results, strict=True))
        return copy

    def unique_name(self, wanted: str) -> str:
        name = wanted
        while name in self._names:
            self._names[wanted] += 1
            name = f"{wanted}_{self._names[wanted]}"
        self._names[name] = 0
        return name

    def tensor(self, value: Any) -> Tensor:
        """Return `value` as a tensor of this graph, adding a constant for an array."""
        if isinstance(value, Tensor) and value.owner is self:
            return value
        if isinstance(value, Tracer):
            raise TracerError(f"{value!r} belongs to another graph or transform")
        return self.constant(value)

    def constant(self, value: Any, name: str | None = None) -> Tensor:
        value = value if isinstance(value, Handle) else self._freeze(np.asarray(value))
        return self.add(CONST, (), {"value": value, "dtype": value.dtype}, [Spec.of(value)], name).results[0]

    def _freeze(self, array: Array) -> Array:
        kept: Array = self._snapshots.take(array)
        kept.setflags(write=False)
        return kept

    def in_context(self, context: Context) -> TemporaryChange:
        assign = functools.partial(setattr, self, "context")
        return TemporaryChange(functools.partial(assign, context), functools.partial(assign, self.context))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_snapshots": Snapshots()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, level=new_level())


class Function(Graph):
    """A graph with parameters and results, as `jit(f).graph(...)` and `model.function(...)` return.

    All its stateful nodes run, in order, even if no result depends on them. Those that are handed to you can be
    printed, drawn with `to_dot()`, pickled, and called with one array for each parameter, which returns the list of
    outputs.

    Attributes:
        nodes: The nodes, in an order in which they can run.
        inputs: The parameters.
        outputs: The tensors that it returns.
        captured: The tracers and variables that it uses from outside. They are the values of its last parameters.
    """

    stages = True
    monitor: ThreadMonitor | None = None
    """While the user's code is being traced into it."""
    foreign_calls: Sequence[ForeignCall] = ()
    """The stateful ops that other threads ran meanwhile."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self.captured: list[Any] = []
        self.structure: Structure = (list, (), ())
        """How the outputs were nested, if a Python function returned them."""
        self.is_pointwise = False
        """Whether `fuse_pointwise` made it, in which case compiled callers run it block by block."""
        self.compiler: Compiler | None = None
        """The back end that runs it on arrays. Its maker chooses one; without one it is interpreted."""
        self.compiled: Any = None
        self._captures: dict[int, Tensor] = {}
        self._is_stateful: bool | None = None

    def __enter__(self) -> Self:
        """Open it for new nodes, above every trace that is open now."""
        self.level, self.compiled, self._is_stateful = new_level(), None, None
        return super().__enter__()

    @closes_if_interrupted
    def __exit__(self, *exception: object) -> None:
        self._is_stateful, self._snapshots = None, Snapshots()
        super().__exit__(*exception)

    def forget(self) -> None:
        """Drop its compiled code."""
        self.compiled = None

    def parameter(self, spec: Spec, name: str | None = None) -> Tensor:
        """Append a parameter, and return its tensor."""
        with self.in_context(Context(origin="")):
            self.add(PLACEHOLDER, (), {"dtype": spec.dtype, "shape": spec.shape}, [spec], name or "arg")
        self.inputs.append(self.nodes.pop().results[0])
        return self.inputs[-1]

    def tensor(self, value: Any) -> Tensor:
        if self.monitor:
            self.monitor.record_use((value,))
        if isinstance(value, Tensor) and value.owner is self:
            return value
        if isinstance(value, Tensor) and value.constant is not None and not value.owner.takes_feeds:
            value = value.constant
        # A variable stays an argument, so that a tape outside can tell that the function uses it.
        if not isinstance(value, Tracer) and value.dtype != RESOURCE:
            return self.constant(value)
        if id(value) not in self._captures:
            self._captures[id(value)] = self.parameter(spec_of(value), "captured")
            self.captured.append(value)
        return self._captures[id(value)]

    def share_captures(self, values: Sequence[Any]) -> None:
        """Turn the captured values into ordinary last parameters, one for each of `values`, for the caller to pass.

        `values` must include all that it captured. This lets the branches of one choice take the same arguments.
        """
        own = self.inputs[: len(self.inputs) - len(self.captured)]
        shared = list(map(self.tensor, values))
        self.inputs, self.captured, self._captures = own + shared, [], {}

    @property
    def is_stateful(self) -> bool:
        if self._is_stateful is None:
            self._is_stateful = any(node.is_stateful for node in self.nodes)
        return self._is_stateful

    def copy(self, copies: dict[Function, Any] | None = None) -> Self:
        """Return a copy that passes can change. Its callees are copied too, once each however often they are used."""
        copies = {} if copies is None else copies
        if self not in copies:
            copy = copies[self] = type(self)(self.name)
            tensors = {tensor: copy.parameter(tensor.spec, tensor.name) for tensor in self.inputs}
            for node in self.nodes:
                copy.adopt(node, tensors).map_functions(lambda function: function.copy(copies))
            copy.outputs = [tensors[tensor] for tensor in self.outputs]
            copy.captured, copy.structure, copy.active = list(self.captured), self.structure, False
            copy.is_pointwise, copy.compiler = self.is_pointwise, self.compiler
        return cast(Self, copies[self])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"compiled": None, "foreign_calls": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._captures = dict(zip(map(id, reversed(self.captured)), reversed(self.inputs), strict=False))

    def __repr__(self) -> str:
        return f"<Function {self.name!r}>"


def spec_of(value: Any) -> Spec:
    """Return what a parameter may assume of this argument: its dtype and shape, but not its value."""
    if isinstance(value, Handle):
        value.fix_shape()
    contents = getattr(value, "contents", None) if value.dtype.names else None
    return Spec(value.dtype, shapes.with_nones(value.shape), contents=contents)


def every_function(roots: Iterable[Function]) -> list[Function]:
    """Return `roots` and all the functions that they call, once each, with callers before callees."""
    found: dict[Function, None] = {}

    def visit(function: Function) -> None:
        if function not in found:
            for node in function.nodes:
                for callee in node.functions if node.op.tracing else ():
                    visit(callee)
            found[function] = None

    for root in roots:
        visit(root)
    return list(reversed(found))


def every_node(roots: Iterable[Function]) -> Iterator[Node]:
    """Yield the nodes of `roots` and of all the functions that they call."""
    return (node for function in every_function(roots) for node in function.nodes)


def find_last_uses(function: Function) -> dict[Tensor, Node | None]:
    """Return the last node that reads each tensor. An output has `None`, and an unused tensor no entry."""
    return {tensor: node for node in function.nodes for tensor in node.operands} | dict.fromkeys(function.outputs)


def set_compiler(roots: Iterable[Function], compiler: Compiler | None) -> None:
    """Choose the back end for `roots` and their callees, which are called one by one when a root is interpreted."""
    for function in every_function(roots):
        function.compiler = function.compiler or compiler

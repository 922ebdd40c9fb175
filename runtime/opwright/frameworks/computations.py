"""Computations: the pure functions of arrays that an adapter runs. The derivative or the batch of one is another.

That closure is why one rule for each of a framework's transforms serves every op, to any order and in any nesting.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.batching.vmap import vmap
from opwright.autodiff.forward import ForwardTrace, ForwardTracer, push_forward_call
from opwright.autodiff.op_rules import Call, output_declarations
from opwright.autodiff.reverse import pull_back_call, pull_back_through
from opwright.backends.numpy.model_compiler import simplify_model
from opwright.core import shapes, trees
from opwright.core.dtypes import is_differentiable
from opwright.core.errors import KERNEL_ERRORS, MissingKernelError
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.calls import failure
from opwright.dispatch.conversion import as_operand
from opwright.graph import passes
from opwright.graph.ir import Function
from opwright.graph.tracing import trace
from opwright.rules.formulas import instantiate_zeros
from opwright.rules.sparse_cotangents import densify


class Computation:
    """A pure function from a flat list of arrays to another.

    Attributes:
        name: What errors call it.
        constant_outputs: The outputs that have no derivative.
    """

    name: str
    constant_outputs: frozenset[int] = frozenset()

    def run(self, *arrays: Any) -> list[Any]:
        """Compute it on NumPy arrays, or on Opwright's tracers."""
        raise NotImplementedError

    def run_differentiably(self, *arrays: Any) -> list[Any]:
        """Compute it without relying on any saved result, so that its own derivative misses no term."""
        return self.run(*arrays)

    def trace(self, specs: Sequence[Spec]) -> Function:
        """Its graph for inputs like these. Raises whatever the ops' dtypes, `requires` and shape rules refuse."""
        graph = trace(self.run, specs, self.name)
        passes.inline_calls(graph)
        passes.fold_constants(graph)
        passes.remove_dead_code(graph)
        return graph

    def infer(self, specs: Sequence[Spec]) -> list[Spec]:
        """The dtype and shape of each output. A size that depends on the data is `None`."""
        graph = self.trace(specs)
        if not all(shapes.is_known(tensor.shape) for tensor in graph.outputs) and not isinstance(self, OpCall):
            # A loaded model was traced for any batch size, and does not state the shapes of its variables.
            graph, _ = simplify_model(graph)
        return [Spec(tensor.dtype, tensor.shape) for tensor in graph.outputs]

    def pull_back(self, inputs: Sequence[Any], outputs: Any, seeds: Mapping[int, Any], wrt: Sequence[int]) -> list[Any]:
        """The cotangents of the inputs `wrt`, from those of some outputs. `None` is zero.

        `outputs` are its results for these inputs, or `None` if they have to be computed again.
        """

        def compute_seeded(*chosen: Any) -> list[Any]:
            results = self.run_differentiably(*_replace(inputs, wrt, chosen))
            return [results[place] for place in seeds]

        return pull_back_through(compute_seeded, [inputs[place] for place in wrt], list(seeds.values()))

    def push_forward(
        self, inputs: Sequence[Any], outputs: Any, tangents: Mapping[int, Any], wanted: Sequence[int]
    ) -> list[Any]:
        """The tangents of the outputs `wanted`, from those of some inputs. It is otherwise like `pull_back`."""
        with ForwardTrace() as forward:
            tracers = [ForwardTracer(forward, inputs[place], tangent) for place, tangent in tangents.items()]
            results = self.run_differentiably(*_replace(inputs, list(tangents), tracers))
            return [results[place].tangent if forward.owns(results[place]) else None for place in wanted]

    def is_worth_saving_outputs(self, specs: Sequence[Spec]) -> bool:
        """Whether its pullback would have to compute the outputs again if it were not given them."""
        return False

    def pullback(self, count: int, wrt: tuple[int, ...], seeded: tuple[int, ...]) -> Computation:
        """Maps its `count` inputs, its outputs and cotangents of outputs `seeded` to those of inputs `wrt`."""
        return _derive(Pullback, self, count, seeded, wrt)

    def pushforward(self, count: int, wrt: tuple[int, ...], wanted: tuple[int, ...]) -> Computation:
        """Maps its `count` inputs, its outputs and tangents of the inputs `wrt` to those of the outputs `wanted`."""
        return _derive(Pushforward, self, count, wrt, wanted)

    def batched(self, axes: tuple[int | None, ...]) -> Computation:
        """The same for many examples, which lie along `axes` of the inputs and along the first axis of each output."""
        return _derive(Batched, self, axes)

    def __repr__(self) -> str:
        return self.name


@functools.lru_cache(maxsize=4096)
def _derive(kind: Callable[..., Computation], *arguments: Any) -> Computation:
    return kind(*arguments)


def _replace(values: Sequence[Any], places: Sequence[int], replacements: Sequence[Any]) -> list[Any]:
    replaced = list(values)
    for place, value in zip(places, replacements, strict=True):
        replaced[place] = value
    return replaced


class OpCall(Computation):
    """One call of an op, with its attrs and its static inputs fixed.

    Args:
        op: The op.
        inputs: Its converted inputs, with a `Spec` in place of each array that the computation takes.
        attrs: Its checked attrs.
        device: The `device=` of the call.
    """

    def __init__(self, op: Op, inputs: Inputs, attrs: Attrs, device: str | None = None) -> None:
        self.op, self.inputs, self.attrs, self.device, self.name = op, inputs, attrs, device, op.name
        self._values = flatten(inputs)
        self._places = [place for place, value in enumerate(self._values) if isinstance(value, Spec)]
        self._takes_all_inputs = all(isinstance(value, Spec) for value in inputs)
        self.output_dtypes = output_dtypes(op, inputs, attrs)
        declared = output_declarations(op, self.output_dtypes)
        # A saved output is a constant only to the framework: a higher derivative computes it again.
        self.constant_outputs = frozenset(place for place, o in enumerate(declared) if o.saved or o.constant)

    def bind(self, arrays: Sequence[Any]) -> Inputs:
        """The op's inputs, with `arrays` in their places."""
        if self._takes_all_inputs:
            return tuple(arrays)
        return unflatten(_replace(self._values, self._places, arrays), self.inputs)

    def run(self, *arrays: Any) -> list[Any]:
        op = self.op
        result = op.bindings.function(*self.bind(arrays), **self.attrs, device=self.device)
        return [result] if op.returns_one_value else flatten(op.split(result))

    def run_registered(self, device: str, arrays: Sequence[Any]) -> list[Any]:
        """Run the kernel that was registered for `device`, on the framework's own arrays."""
        op = self.op
        try:
            if (kernel := op.bindings.kernels.get(device)) is None:
                raise MissingKernelError(
                    f"no kernel for device {device!r}; move its inputs to the CPU, or register one with "
                    f"@opwright.register_kernel({op.package}.{op.public_function.__name__}, device={device!r})"
                )
            outputs = op.split(kernel(*self.bind(arrays), **self.attrs))
            return flatten(list(v) if o.length else v for v, o in zip(outputs, op.outputs, strict=True))
        except KERNEL_ERRORS as error:
            raise failure(op, None, error) from error

    def pull_back(self, inputs: Sequence[Any], outputs: Any, seeds: Mapping[int, Any], wrt: Sequence[int]) -> list[Any]:
        if outputs is None:
            return super().pull_back(inputs, outputs, seeds, wrt)
        cotangents = [seeds.get(place) for place in range(len(outputs))]
        return pull_back_call(self._record(inputs, outputs), cotangents, [self._places[place] for place in wrt])

    def push_forward(
        self, inputs: Sequence[Any], outputs: Any, tangents: Mapping[int, Any], wanted: Sequence[int]
    ) -> list[Any]:
        if outputs is None:
            return super().push_forward(inputs, outputs, tangents, wanted)
        given = {self._places[place]: tangent for place, tangent in tangents.items()}
        found = push_forward_call(self._record(inputs, outputs), given)
        return [found[place] for place in wanted]

    def is_worth_saving_outputs(self, specs: Sequence[Spec]) -> bool:
        try:
            outputs = self.infer(specs)
            wrt = tuple(place for place, spec in enumerate(specs) if is_differentiable(spec.dtype))
            seeded = tuple(place for place, spec in enumerate(outputs) if is_differentiable(spec.dtype))
            graph = self.pullback(len(specs), wrt, seeded).trace([*specs, *(outputs[place] for place in seeded)])
        except KERNEL_ERRORS:  # The inputs that are really wanted may still have rules.
            return True
        inputs = set(map(id, graph.inputs[: len(specs)]))
        return any(node.op is self.op and inputs <= set(map(id, node.operands)) for node in graph.nodes)

    def _record(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> Call:
        return Call(self.op, self.bind(inputs), self.attrs, unflatten(outputs, self.output_dtypes))


@dataclasses.dataclass(frozen=True)
class _Frozen:
    """The arguments of an `OpCall`, which are hashed and compared by a key that holds their values."""

    key: tuple[Any, ...]
    arguments: tuple[Op, Inputs, Attrs, str | None] = dataclasses.field(compare=False)


def _make_key(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return tuple(map(_make_key, value))
    if isinstance(value, (np.ndarray, np.generic)):
        return value.dtype, value.shape, tuple(value.flat) if value.dtype.hasobject else value.tobytes()
    return trees.exact_key(value)


@functools.lru_cache(maxsize=4096)
def _intern_call(frozen: _Frozen) -> OpCall:
    op, inputs, attrs, device = frozen.arguments
    copies = [value if isinstance(value, Spec) else np.array(value) for value in flatten(inputs)]
    return OpCall(op, unflatten(copies, inputs), attrs, device)


def make_op_call(op: Op, inputs: Inputs, attrs: Attrs, device: str | None = None) -> OpCall:
    """The `OpCall` with these arguments. Equal ones give the same object, so that they share compiled code."""
    key = op, _make_key(inputs), _make_key(tuple(attrs.values())), device
    return _intern_call(_Frozen(key, (op, inputs, attrs, device)))


class Derivative(Computation):
    """A linear map at a point. It takes the parent's inputs, then its outputs, then one array for each of `given`.

    A pullback may be given no outputs. It then computes again those that it reads.
    """

    def __init__(self, parent: Computation, count: int, given: tuple[int, ...], wanted: tuple[int, ...]) -> None:
        self.parent, self.count, self.given, self.wanted, self.name = parent, count, given, wanted, parent.name

    def split(self, arrays: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any] | None, dict[int, Any]]:
        """The parent's inputs, its outputs, and the given derivatives by place."""
        end = len(arrays) - len(self.given)
        return arrays[: self.count], arrays[self.count : end] or None, dict(zip(self.given, arrays[end:], strict=True))

    def select_primals(self, arrays: Sequence[Any]) -> list[Any]:
        """Those of its inputs whose dtypes and shapes its outputs have."""
        raise NotImplementedError

    def _apply(self, inputs: Sequence[Any], outputs: Any, given: dict[int, Any]) -> list[Any]:
        raise NotImplementedError

    def run(self, *arrays: Any) -> list[Any]:
        return self._fill_zeros(self._apply(*self.split(arrays)), arrays)

    def run_differentiably(self, *arrays: Any) -> list[Any]:
        inputs, _, given = self.split(arrays)
        return self._fill_zeros(self._apply(inputs, None, given), arrays)

    def _fill_zeros(self, found: list[Any], arrays: Sequence[Any]) -> list[Any]:
        return list(map(instantiate_zeros, map(densify, found), self.select_primals(arrays)))

    def infer(self, specs: Sequence[Spec]) -> list[Spec]:
        self.trace(specs)  # A missing gradient is reported here.
        return self.select_primals(specs)


class Pullback(Derivative):
    def select_primals(self, arrays: Sequence[Any]) -> list[Any]:
        return [arrays[place] for place in self.wanted]

    def _apply(self, inputs: Sequence[Any], outputs: Any, given: dict[int, Any]) -> list[Any]:
        return self.parent.pull_back(inputs, outputs, given, self.wanted)


class Pushforward(Derivative):
    def select_primals(self, arrays: Sequence[Any]) -> list[Any]:
        return [arrays[self.count + place] for place in self.wanted]

    def _apply(self, inputs: Sequence[Any], outputs: Any, given: dict[int, Any]) -> list[Any]:
        return self.parent.push_forward(inputs, outputs, given, self.wanted)


class Batched(Computation):
    def __init__(self, parent: Computation, axes: tuple[int | None, ...]) -> None:
        self.parent, self.axes, self.name = parent, axes, parent.name
        self.constant_outputs = parent.constant_outputs

    def run(self, *arrays: Any) -> list[Any]:
        return self._map(self.parent.run, arrays)

    def run_differentiably(self, *arrays: Any) -> list[Any]:
        return self._map(self.parent.run_differentiably, arrays)

    def infer(self, specs: Sequence[Spec], infer_example: Callable[..., list[Spec]] | None = None) -> list[Spec]:
        """Infer one example's outputs, as the parent may know sizes that the batched graph does not show."""
        examples, size = list(specs), None
        for place, axis in enumerate(self.axes):
            if axis is not None and (shape := specs[place].shape) is not None:
                examples[place], size = Spec(specs[place].dtype, (*shape[:axis], *shape[axis + 1 :])), shape[axis]
        outputs = (infer_example or self.parent.infer)(examples)
        return [Spec(y.dtype, None if y.shape is None else (size, *y.shape)) for y in outputs]

    def _map(self, function: Callable[..., list[Any]], arrays: Sequence[Any]) -> list[Any]:
        def run_example(*examples: Any) -> list[Any]:
            return function(*map(as_operand, examples))

        return list(map(as_operand, vmap(run_example, self.axes)(*arrays)))

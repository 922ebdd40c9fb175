"""Choosing how each call runs under PyTorch: at once, as ATen ops in a graph, or as `opwright::call`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
import torch._dynamo
from torch import Tensor

from opwright.backends.primitives import Block
from opwright.core.dtypes import Array
from opwright.core.op import Op
from opwright.core.symbolic_sizes import is_symbolic
from opwright.frameworks.adapter import MOST_CACHED, Adapter
from opwright.frameworks.computations import Computation
from opwright.frameworks.plans import Steps, has_surrogate_gradient
from opwright.frameworks.symbolic_inference import reduce_symbolically, trace_with_unknown_sizes
from opwright.frameworks.torch import autograd, custom_op, kernels, primitives, tensors

_Result = TypeVar("_Result")

_PLAIN_TYPES = frozenset({Tensor, torch.nn.Parameter})
_count_dispatch_modes = torch._C._len_torch_dispatch_stack


class TorchAdapter(Adapter):
    name = "torch"
    get_spec = staticmethod(tensors.get_spec)
    check_primitive = staticmethod(primitives.check_primitive)

    def __init__(self) -> None:
        super().__init__()
        self._programs: dict[Any, primitives.Program] = {}
        self._graph_functions: dict[int, Callable[..., Any]] = {}
        self._compile_block = functools.lru_cache(MOST_CACHED)(primitives.compile_block)

    def is_array(self, value: Any) -> bool:
        return type(value) is Tensor or isinstance(value, Tensor)

    def _make_key(self, value: Any) -> Any:
        return value.dtype if type(value) is Tensor else value if value is None else super()._make_key(value)

    def from_numpy(self, array: Array, peers: Sequence[Any]) -> Any:
        return tensors.make_constant(array, tensors.find_device(peers))

    def read_static(self, value: Any) -> Any:
        if isinstance(value, torch.dtype):
            return tensors.to_numpy_dtype(value)
        for symbolic, concrete in ((torch.SymInt, int), (torch.SymFloat, float), (torch.SymBool, bool)):
            if isinstance(value, symbolic):
                return concrete(value)  # The compiled code then serves only this value.
        return _read_value(value) if self.is_array(value) else value

    def wrap_layer(self, layer: Callable[..., Any]) -> Callable[..., Any]:
        in_graph = torch._dynamo.nonstrict_trace(layer)  # Unlike `allow_in_graph`, it takes nested values.

        def call_layer(*args: Any, **kwargs: Any) -> Any:
            return in_graph(*args, **kwargs) if torch.compiler.is_dynamo_compiling() else layer(*args, **kwargs)

        return call_layer

    def implements(self, function: Callable[..., Any], op: Op) -> None:
        super().implements(function, op)
        _forward_when_compiled(op.public_function, function)

        def call_in_graph(*arguments: Any) -> Any:
            return Adapter.call(self, op, *arguments)

        self._graph_functions[id(op)] = torch.compiler.allow_in_graph(call_in_graph)

    def call(self, op: Op, *arguments: Any) -> _Result:  # type: ignore[type-var]
        if not torch.compiler.is_dynamo_compiling():
            return Adapter.call(self, op, *arguments)
        # Dynamo cannot follow a custom `jvp`, but the tracers that run after it can.
        result: _Result = self._graph_functions[id(op)](*arguments)
        return result

    def apply(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return autograd.apply(self.evaluate, computation, arrays)

    def evaluate(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        key: list[Any] = [computation]
        for tensor in arrays:
            if type(tensor) not in _PLAIN_TYPES:
                return self._record(computation, arrays)
            key += tensor.dtype, tensor.shape, tensor.is_cpu or tensor.device
        if _count_dispatch_modes() or torch._C._is_tracing():
            return self._record(computation, arrays)
        if (program := self._programs.get(frozen := tuple(key))) is None:
            if len(self._programs) >= MOST_CACHED:
                self._programs.clear()
            program = self._programs[frozen] = self._make_program(computation, arrays)
        return program(arrays)

    def _make_program(self, computation: Computation, arrays: Sequence[Tensor]) -> Callable[..., Any]:
        """What runs the computation at once, on tensors with these dtypes, shapes and devices."""
        specs, device = list(map(self.get_spec, arrays)), tensors.find_device(arrays)
        plan = computation if kernels.has_kernel(computation, device) else self.find_plan(computation, *specs)
        if isinstance(plan, Block):
            return self._compile_block(plan)
        if isinstance(plan, Steps):
            return functools.partial(self.run_steps, plan)
        if device.type == "cpu":
            return functools.partial(kernels.run_on_cpu, plan)
        if device.type == "meta" and not kernels.has_kernel(plan, device):
            return functools.partial(custom_op.make_empty_results, plan)
        return functools.partial(kernels.run_on_device, plan, device=device, expected=plan.infer(specs))

    def _record(self, computation: Computation, arrays: Sequence[Tensor]) -> Sequence[Any]:
        """Run the computation as operators that a tracer or a subclass of `Tensor` can see."""
        if torch._C._is_tracing():
            raise TypeError(f"{computation.name}: torch.jit.trace cannot record it; use torch.export or torch.compile")
        specs = list(map(self.get_spec, arrays))
        # An exported program is differentiated by its operators' own rules.
        keeps_rules = torch.compiler.is_exporting() and has_surrogate_gradient(
            trace_with_unknown_sizes(computation, specs)
        )
        if keeps_rules or kernels.has_kernel(computation, tensors.find_device(arrays)):
            return custom_op.call(computation, arrays)
        if any(is_symbolic(spec.shape) for spec in specs):
            block = reduce_symbolically(computation, specs, self.check_primitive)
            return primitives.compile_block(block)(arrays) if block else custom_op.call(computation, arrays)
        plan = self.find_plan(computation, *specs)
        if isinstance(plan, Block):
            return self._compile_block(plan)(arrays)
        return self.run_steps(plan, arrays) if isinstance(plan, Steps) else custom_op.call(plan, arrays)

    def run_steps(self, plan: Steps, arrays: Sequence[Any]) -> Sequence[Any]:
        results = super().run_steps(plan, arrays)
        # A graph may return one of its inputs, or one value twice, and each result has to be a tensor of its own.
        outputs, inputs = plan.graph.outputs, plan.graph.inputs
        is_shared = [any(tensor is other for other in (*inputs, *outputs[:at])) for at, tensor in enumerate(outputs)]
        return [result.clone() if shared else result for result, shared in zip(results, is_shared, strict=True)]

    def forget(self) -> None:
        super().forget()
        self._programs.clear()
        self._compile_block.cache_clear()


def _forward_when_compiled(plain: Callable[..., Any], function: Callable[..., Any]) -> None:
    """Have Dynamo, which cannot follow Opwright's dispatch, forward tensors from `plain` to `function` itself."""
    uncompiled = torch.compiler.disable(lambda *args, **kwargs: plain(*args, **kwargs))

    def forward(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            for item in value if isinstance(value, (list, tuple)) else (value,):
                if isinstance(item, Tensor):
                    return function(*args, **kwargs)
        return uncompiled(*args, **kwargs)

    vars(plain)["_torchdynamo_inline"] = forward


def _read_value(tensor: Tensor) -> Array:
    if type(tensor) not in _PLAIN_TYPES or tensor.is_meta:
        raise TypeError("this tensor has no value yet; inside compiled code, pass Python numbers or lists")
    if torch.func.debug_unwrap(tensor, recurse=False) is not tensor and tensor.is_floating_point():
        raise TypeError("a transform is following this tensor")
    if autograd.is_followed([tensor]):
        raise TypeError("the derivative by this tensor would be lost; detach it if it is meant as a constant")
    with torch._C._DisableFuncTorch():
        plain = torch.func.debug_unwrap(tensor)
        if plain.ndim != tensor.ndim:
            raise TypeError("vmap has a different value of it for each example")
        return tensors.view_as_array(plain.cpu()).copy()


ADAPTER = TorchAdapter()
custom_op.implement(ADAPTER.evaluate)

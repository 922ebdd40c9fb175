"""`opwright::call`: the operator that stands for a computation in the graphs of `torch.compile` and `torch.export`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opwright.core.errors import OpValueError
from opwright.core.symbolic_sizes import unwrap_size
from opwright.frameworks.computations import Computation
from opwright.frameworks.descriptions import describe, find_described
from opwright.frameworks.symbolic_inference import infer_symbolically
from opwright.frameworks.torch import autograd
from opwright.frameworks.torch.tensors import find_device, get_spec, to_torch_dtype

_library = torch.library.Library("opwright", "DEF")
_library.define("call(Tensor[] tensors, str computation) -> Tensor[]", tags=(torch.Tag.pt2_compliant_tag,))


def call(computation: Computation, tensors: Sequence[Tensor]) -> list[Tensor]:
    results: list[Tensor] = torch.ops.opwright.call.default(list(tensors), describe(computation))
    return results


def make_empty_results(computation: Computation, tensors: Sequence[Tensor], make_size: Any = None) -> list[Tensor]:
    """The results without their values. `make_size` gives a symbol for a size that depends on the data."""
    results, device = [], find_device(tensors)
    for spec in infer_symbolically(computation, list(map(get_spec, tensors))):
        if spec.shape is None or (None in spec.shape and make_size is None):
            raise OpValueError(
                f"{computation.name}: the shape of a result is not known without the data. If it does follow from "
                "the inputs' shapes, give the definition a `shape` rule"
            )
        sizes = [make_size() if size is None else unwrap_size(size) for size in spec.shape]
        results.append(torch.empty(sizes, dtype=to_torch_dtype(spec.dtype), device=device))
    return results


def _make_data_dependent_size() -> Any:
    size = torch.library.get_ctx().new_dynamic_size()
    # Dynamo wants every such size among a function's results, but it never sees the saved outputs.
    size.node.shape_env.ignorable_fresh_unbacked_symbols.append(size.node.expr)
    return size


def implement(evaluate: autograd.Evaluate) -> None:
    """Give the operator its kernels. `evaluate` computes on tensors that have values."""

    def compute(tensors: list[Tensor], description: str) -> list[Tensor]:
        # Compiled code assumes the layout that the fake results have.
        results = [result.contiguous() for result in evaluate(find_described(description), tensors)]
        return [result.clone() if result.storage_offset() or result.data_ptr() % 16 else result for result in results]

    def compute_fake(tensors: list[Tensor], description: str) -> list[Tensor]:
        return make_empty_results(find_described(description), tensors, _make_data_dependent_size)

    def call_below_autograd(computation: Computation, tensors: Sequence[Tensor]) -> list[Tensor]:
        with torch._C._AutoDispatchBelowAutograd():
            return call(computation, tensors)

    def differentiate(tensors: list[Tensor], description: str) -> list[Tensor]:
        return list(autograd.apply(call_below_autograd, find_described(description), tensors))

    _library.impl("call", compute, "CompositeExplicitAutograd")
    torch.library.register_fake("opwright::call", compute_fake, lib=_library)
    # An exported program holds only the operator. `register_autograd` would give it a silent zero in forward mode,
    # so autograd and `torch.func` both hand its calls back to the `autograd.Function`, which has every rule.
    _library.impl("call", differentiate, "Autograd")
    _library.impl("call", differentiate, "FuncTorchDynamicLayerFrontMode")

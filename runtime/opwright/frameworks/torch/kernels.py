"""Running a computation that does not reduce to primitives, on tensors that have values."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from opwright.core import shapes
from opwright.core.errors import MissingKernelError, OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.frameworks.computations import Computation, OpCall
from opwright.frameworks.torch.tensors import adopt_results, get_spec, view_as_array


def run_on_cpu(computation: Computation, tensors: Sequence[Tensor]) -> list[Tensor]:
    arrays = list(map(view_as_array, tensors))
    return adopt_results(computation.run(*arrays), arrays)


def has_kernel(computation: Computation, device: torch.device) -> bool:
    """Whether a kernel that takes tensors has been registered for this call."""
    return device.type != "cpu" and isinstance(computation, OpCall) and device.type in computation.op.bindings.kernels


def run_on_device(
    computation: Computation, tensors: Sequence[Tensor], device: torch.device, expected: Sequence[Spec]
) -> list[Tensor]:
    """Run the registered kernel, and hold its results to the definition, since compiled code relies on that."""
    if not isinstance(computation, OpCall):
        raise MissingKernelError(
            f"{computation.name} has control flow, strings or variables, and so cannot run on {device.type!r}; "
            "move its inputs to the CPU"
        )
    op, given = computation.op, [tensor.detach().to(device) for tensor in tensors]
    if "contiguous" in op.traits:
        given = [tensor.contiguous() for tensor in (torch.broadcast_tensors(*given) if op.is_elementwise else given)]
    results = computation.run_registered(device.type, given)
    kernel = f"{op.name}: the kernel for {device.type!r}"
    if len(results) != len(expected) or not all(isinstance(result, Tensor) for result in results):
        raise OpTypeError(f"{kernel} has to return {len(expected)} tensors, saved outputs included")
    for found, spec in zip(map(get_spec, results), expected, strict=True):
        if found.dtype != spec.dtype or not shapes.compatible(found.shape, spec.shape):
            raise OpValueError(f"{kernel} returned {found} where the definition declares {spec}")
    seen = [*tensors]
    for result in results:
        is_shared = result._is_view() or any(torch._C._is_alias_of(result, other) for other in seen)
        seen.append(result.clone() if is_shared else result)
    return seen[len(tensors) :]

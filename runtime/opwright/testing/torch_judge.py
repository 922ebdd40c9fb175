"""What `verify` does with PyTorch, whose own judges are `torch.library.opcheck` and `gradcheck`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from opwright.core import shapes
from opwright.frameworks.computations import Computation
from opwright.frameworks.descriptions import describe
from opwright.frameworks.torch import ADAPTER
from opwright.frameworks.torch.tensors import get_spec

Function = Callable[..., list[Any]]


def _make_tensors(arrays: Sequence[Any]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.array(array, array.dtype.str)) for array in arrays]


def call(function: Function, arrays: Sequence[Any]) -> list[Any]:
    return [result.numpy(force=True) for result in function(*_make_tensors(arrays))]


def pull_back(function: Function, arrays: Sequence[Any], seeds: Sequence[Any]) -> list[Any]:
    _, pullback = torch.func.vjp(function, *_make_tensors(arrays))
    return [cotangent.numpy(force=True) for cotangent in pullback(_make_tensors(seeds))]


def check_operator(function: Function, arrays: Sequence[Any], computation: Computation) -> None:
    """Have `opcheck` judge the operator that stands for this call in compiled code."""
    tensors = _make_tensors(arrays)
    specs = list(map(get_spec, tensors))
    results = computation.infer(specs)
    if not tensors or not results or any(spec.shape is None for spec in results):
        return
    tests = ["test_schema", "test_faketensor"]
    if ADAPTER.find_plan(computation, *specs) is computation and all(shapes.is_known(s.shape) for s in results):
        tests.append("test_aot_dispatch_dynamic")  # It is slow, and an op that reduces rarely needs the operator.
    torch.library.opcheck(torch.ops.opwright.call.default, (tensors, describe(computation)), test_utils=tests)


def check_derivatives(function: Function, arrays: Sequence[Any], order: int) -> None:
    def as_tuple(*tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(function(*tensors))

    tensors = [tensor.requires_grad_() for tensor in _make_tensors(arrays)]
    with torch.random.fork_rng(devices=()):
        torch.manual_seed(0)
        torch.autograd.gradcheck(as_tuple, tensors, fast_mode=True, check_forward_ad=True)
        if order > 1:
            torch.autograd.gradgradcheck(as_tuple, tensors, fast_mode=True, check_undefined_grad=False)

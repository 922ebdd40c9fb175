"""NumPy and SciPy programs.

One eager `value_and_grad` of each program in `benchmarks/scientific_programs.py`, in float64, after checking that all
give the same gradient. Opwright runs plain NumPy and SciPy code with its imports changed, and each peer the nearest
spelling that it can differentiate. PyTorch is compared where the arrays are large.
"""

import functools
from collections.abc import Iterator
from typing import Any

import autograd
import numpy as np
import torch

import opwright as ow
from benchmarks.measuring import Result, compare
from benchmarks.scientific_programs import Program, list_programs


def _step_with_torch(program: Program) -> tuple[Any, Any]:
    assert program.for_torch is not None
    start = torch.from_numpy(program.start).requires_grad_()
    return (value := program.for_torch(start)), torch.autograd.grad(value, start)[0].numpy()


def run() -> Iterator[Result]:
    for program in list_programs():
        ours = functools.partial(ow.value_and_grad(program.ours), program.start)
        peers = {"autograd": functools.partial(autograd.value_and_grad(program.for_autograd), program.start)}
        if program.for_torch:
            peers["PyTorch"] = functools.partial(_step_with_torch, program)
        for step in peers.values():
            for found, expected in zip(ours()[1], step()[1], strict=True):
                np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)
        yield from compare(program.name, ours, peers, {"autograd": 1.3, "PyTorch": 0.8})

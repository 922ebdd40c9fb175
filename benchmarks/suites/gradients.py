"""Eager gradients.

One `value_and_grad`, in float32 (the scalar loop in float64), after checking that all give the same gradients. Where a
library has a fused cross-entropy it is used. "As NumPy code" gives Opwright the very code that autograd runs.
"""

import functools
from collections.abc import Iterator

import autograd
import numpy as np

import opwright as ow
from benchmarks import workloads
from benchmarks.measuring import Result, compare, once


def run() -> Iterator[Result]:
    goals = {"autograd": 2}
    for workload in (workloads.mlp(32, 16, 32), workloads.scalar_loop(), workloads.rnn()):
        arguments, losses = (workload.parameters, *workload.data), workload.losses
        ours = functools.partial(ow.value_and_grad(losses["Opwright"]), *arguments)
        peers = {
            "autograd": functools.partial(autograd.value_and_grad(losses["autograd"]), *arguments),
            "TensorFlow's tape": workloads.tensorflow_step(workload, compiled=False),
            "PyTorch": workloads.torch_step(workload),
        }
        workloads.check_agreement({"Opwright": ours} | peers)
        yield from compare(workload.name, ours, peers, goals)
        if "plain NumPy code" in losses:
            plain = functools.partial(ow.value_and_grad(losses["plain NumPy code"]), *arguments)
            yield from compare(f"{workload.name}, as NumPy code", plain, {"autograd": peers["autograd"]})

    large = workloads.mlp(256, 784, 512)
    ours = functools.partial(ow.value_and_grad(large.losses["Opwright"]), large.parameters, *large.data)
    peers = {"hand-written NumPy": functools.partial(workloads.mlp_by_hand, large.parameters, *large.data)}
    workloads.check_agreement({"Opwright": ours} | peers)
    yield from compare(large.name, ours, peers, {"hand-written NumPy": 1 / 1.15}, rounds=40)

    def chain(length: int) -> float:
        return once(lambda: ow.grad(lambda x: functools.reduce(lambda y, _: -y, range(length), x))(np.float64(1)))

    yield Result("A chain of 1,000,000 ops", chain(10**6), "10 chains of 100,000", sum(chain(10**5) for _ in range(10)))

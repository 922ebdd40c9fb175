"""Compiled gradients.

`jit(value_and_grad(loss))` on the models of the eager suite and a small CNN. A first call includes tracing and
compiling, in a process that has already compiled something else. JAX's time includes waiting for its result.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

import opwright as ow
import opwright_ops as ops
from benchmarks import workloads
from benchmarks.measuring import Result, compare, once


def our_step(workload: workloads.Workload) -> Callable[[], Any]:
    return functools.partial(
        ow.jit(ow.value_and_grad(workload.losses["Opwright"])), workload.parameters, *workload.data
    )


def jax_step(workload: workloads.Workload) -> Callable[[], Any]:
    arguments = jax.device_put((workload.parameters, *workload.data))
    function = jax.jit(jax.value_and_grad(workload.losses["JAX"]))

    def step() -> Any:
        result = function(*arguments)
        result[0].block_until_ready()
        return result

    return step


def large_graph(nodes: int) -> float:
    def build_and_run() -> None:
        root = ow.Scope()
        x = y = root.placeholder("float64", [4])
        for _ in range(nodes // 2):
            y = ops.add_v2(ops.sin(y), x)
        root.graph.run([y], {x: np.ones(4)})

    return once(build_and_run)


def run() -> Iterator[Result]:
    for make, goals in (
        (functools.partial(workloads.mlp, 32, 16, 32), {"PyTorch": 3, "tf.function": 4, "jax.jit": 1}),
        (workloads.rnn, {}),
        (workloads.cnn, {}),
    ):
        workload = make()
        ours = our_step(workload)
        peers = {
            "PyTorch": workloads.torch_step(workload),
            "tf.function": workloads.tensorflow_step(workload, compiled=True),
            "jax.jit": jax_step(workload),
        }
        if goals:
            peers["hand-written NumPy"] = functools.partial(workloads.mlp_by_hand, workload.parameters, *workload.data)
        workloads.check_agreement({"Opwright": ours} | peers)
        yield from compare(workload.name, ours, peers, goals)
        own, theirs = (min(jax.clear_caches() or once(step(make())) for _ in range(5)) for step in (our_step, jax_step))
        yield Result(f"{workload.name}, first call", own, "jax.jit", theirs, 10 if goals else None)
    smaller = sum(large_graph(10**4) for _ in range(10))
    yield Result("Building, compiling and running 100,000 nodes", large_graph(10**5), "10 graphs of 10,000", smaller)

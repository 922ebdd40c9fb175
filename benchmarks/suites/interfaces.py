"""Every interface.

One use of each, on 50 and on 3,000,000 float32 elements, beside the nearest thing that a peer offers. A command is
a whole process, beside one that only imports TensorFlow.
"""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
import tensorflow as tf
import torch

import opwright as ow
import opwright_ops as ops
from benchmarks.measuring import Result, compare, process_costs


def numpy_code(xp: Any, x: Any) -> Any:
    centred = x - xp.mean(x, axis=0)
    return xp.sum(xp.sqrt(1 + centred[1:] ** 2) * xp.maximum(x[:-1], 0.5)) + xp.sum(xp.concatenate([x, x]).T[0])


def on_arrays(rows: int, folder: Path) -> Iterator[Result]:
    x = np.random.default_rng(0).random((rows, 10), np.float32)
    tx, fx, row = torch.tensor(x), tf.constant(x), x[0].tolist()
    ours, theirs = ow.Variable(x), tf.Variable(x)

    def taped(tape_type: Any, variable: Any, total: Any) -> Any:
        with tape_type() as tape:
            loss = total(variable * variable)
        return tape.gradient(loss, variable)

    root = ow.Scope()
    fed = root.placeholder("float32", [None, 10])
    fetched = ops.softmax(fed * 2 + 1)
    with tf.Graph().as_default():
        tf_fed = tf.compat.v1.placeholder("float32", [None, 10])
        tf_fetched, session = tf.nn.softmax(tf_fed * 2 + 1), tf.compat.v1.Session()

    our_prefix, their_prefix = str(folder / "ours"), str(folder / "theirs")
    per_example, torch_per_example = ow.vmap(ow.grad(lambda v: v @ v)), torch.vmap(torch.func.grad(lambda v: v @ v))
    cases = {
        "`ops.raw.AddV2(x=x, y=x)`": (lambda: ops.raw.AddV2(x=x, y=x), "PyTorch", lambda: torch.add(tx, tx)),
        "With a Python number": (lambda: ops.mul(x, 2), "PyTorch", lambda: torch.mul(tx, 2)),
        "With a Python list": (lambda: ops.mul(x, row), "PyTorch", lambda: torch.mul(tx, torch.tensor(row))),
        "With an axis": (lambda: ops.sum(x, 1), "PyTorch", lambda: torch.sum(tx, 1)),
        "`grad` of NumPy code": (
            functools.partial(ow.grad(functools.partial(numpy_code, np)), x),
            "autograd",
            functools.partial(autograd.grad(functools.partial(numpy_code, anp)), x),
        ),
        "`jvp`": (
            lambda: ow.jvp(lambda v: np.sum(np.sin(v) * v), (x,), (x,)),
            "autograd",
            lambda: autograd.make_jvp(lambda v: anp.sum(anp.sin(v) * v))(x)(x),
        ),
        "The tape": (
            lambda: taped(ow.GradientTape, ours, np.sum),
            "TensorFlow",
            lambda: taped(tf.GradientTape, theirs, tf.reduce_sum),
        ),
        "`vmap` of `grad`": (lambda: per_example(x), "PyTorch", lambda: torch_per_example(tx)),
        "`jit`": (
            functools.partial(ow.jit(lambda v: ops.tanh(v * v + 1)), x),
            "tf.function",
            functools.partial(tf.function(lambda v: tf.tanh(v * v + 1)), fx),
        ),
        "`graph.run`": (
            lambda: root.graph.run([fetched], {fed: x}),
            "TensorFlow",
            lambda: session.run([tf_fetched], {tf_fed: x}),
        ),
        "Saving a checkpoint": (
            lambda: ow.save_checkpoint(our_prefix, {"x": ours}),
            "TensorFlow",
            lambda: tf.train.Checkpoint(x=theirs).write(their_prefix),
        ),
        "Restoring it": (
            lambda: ow.restore_checkpoint(our_prefix, {"x": ours}),
            "TensorFlow",
            lambda: tf.train.Checkpoint(x=theirs).read(their_prefix),
        ),
    }
    for name, (call, peer, peer_call) in cases.items():
        yield from compare(f"{name}, {'small' if x.size < 1000 else 'large'}", call, {peer: peer_call}, rounds=7)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (5, 300_000):
            yield from on_arrays(rows, Path(folder))
    point = np.linspace(0, 1, 40)
    hessians = (
        h(lambda v, xp=xp: xp.sum(xp.sin(v[1:] * v[:-1]))) for h, xp in ((ow.hessian, np), (autograd.hessian, anp))
    )
    ours, theirs = (functools.partial(hessian, point) for hessian in hessians)
    yield from compare("`hessian` of 40 variables", ours, {"autograd": theirs})

    commands = ["--help", "list", "show Conv2D", "schema", "generate --category=math Mul Conj", "generate", "init demo"]
    commands.append("verify opwright_ops Mul")
    processes = [["-c", "import tensorflow"], *(["-m", "opwright_gen", *command.split()] for command in commands)]
    peer, *costs = process_costs(processes, rounds=3, in_empty_folder=True)
    for command, cost in zip(commands, costs, strict=True):
        yield Result(f"`opwright {command}`", cost.seconds, "`import tensorflow`", peer.seconds)

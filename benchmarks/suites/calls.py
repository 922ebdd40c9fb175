"""One call, and start-up.

Calls are on float32 arrays of 8 elements. Start-up is a whole process that imports the ops and multiplies, against
one that only imports NumPy.
"""

from collections.abc import Iterator
from timeit import Timer

import numpy as np
import tensorflow as tf
import torch

import opwright_ops as ops
from benchmarks.measuring import Result, compare, process_costs


def run() -> Iterator[Result]:
    x, y = np.random.default_rng(0).random((2, 8), np.float32)
    names = {"np": np, "ops": ops, "torch": torch, "tf": tf, "x": x, "y": y}
    names |= {"tx": torch.tensor(x), "ty": torch.tensor(y), "fx": tf.constant(x), "fy": tf.constant(y)}
    for statements in (
        ("ops.mul(x, y)", "torch.mul(tx, ty)", "tf.raw_ops.Mul(x=fx, y=fy)", "np.multiply(x, y)"),
        ("ops.exp(x)", "torch.exp(tx)", "tf.raw_ops.Exp(x=fx)", "np.exp(x)"),
    ):
        ours, *others = (Timer(statement, globals=names) for statement in statements)
        peers = dict(zip(("PyTorch", "tf.raw_ops", "NumPy"), others, strict=True))
        yield from compare(f"`{statements[0]}`", ours, peers, {"PyTorch": 1.7, "tf.raw_ops": 10}, rounds=40)
    multiply = "import numpy as np, opwright_ops as ops; ops.mul(np.ones(8), np.ones(8))"
    ours, theirs = process_costs([["-c", multiply], ["-c", "import numpy"]], rounds=25)
    yield Result("Start-up", ours.seconds, "`import numpy`", theirs.seconds, 1 / 1.3)

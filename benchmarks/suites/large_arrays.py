"""Large arrays.

Eager ops and a fused chain of ten, on 2**24 float32 elements and on all cores. NumPy uses one core, and PyTorch all.
"NumPy, split" gives each core one equal part in one bare call, so it shows what memory allows at the time.
Memory is the peak that a call allocates, against the size of its result.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch

import opwright as ow
import opwright_ops as ops
from benchmarks.measuring import Result, compare

CORES = ow.get_num_threads()


def chain(library: Any, x: Any, y: Any) -> Any:
    return library.tanh(x * y + 1) * 0.5 + library.sqrt(x * x + y * y) - y


def peak_bytes(call: Callable[[], Any]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def split(pool: ThreadPoolExecutor, function: Any, *arrays: Any) -> Any:
    """A ufunc writes its parts into one new array. The partial results of a reduction are not even combined."""
    if isinstance(function, np.ufunc):
        arrays = (*arrays, np.empty_like(arrays[0]))
    step = len(arrays[0]) // CORES + 1
    own, *others = ([array[start : start + step] for array in arrays] for start in range(0, len(arrays[0]), step))
    futures = [pool.submit(function, *part) for part in others]
    return function(*own), [future.result() for future in futures]


def run() -> Iterator[Result]:
    x, y = np.random.default_rng(0).standard_normal((2, 2**24), np.float32)
    square, rows, bias = x.reshape(4096, -1), x.reshape(-1, 64), y[:64]
    eager = {
        "`add_v2`": (partial(ops.add_v2, x, y), partial(np.add, x, y)),
        "`add_v2`, broadcast": (partial(ops.add_v2, rows, bias), partial(np.add, rows, bias)),
        "`exp`": (partial(ops.exp, x), partial(np.exp, x)),
        "`tanh`, transposed": (partial(ops.tanh, square.T), partial(np.tanh, square.T)),
        "`sigmoid`": (partial(ops.sigmoid, x), lambda: 1 / (1 + np.exp(-x))),
        "`relu`": (partial(ops.relu, x), partial(np.maximum, x, 0)),
        "`sum`": (partial(ops.sum, x, 0), x.sum),
        "`sum` of columns": (partial(ops.sum, square, 0), partial(square.sum, 0)),
        "`mean` of rows": (partial(ops.mean, square, 1), partial(square.mean, 1)),
        "`max`": (partial(ops.max, x, 0), x.max),
        "`arg_max`": (partial(ops.arg_max, x, 0), x.argmax),
    }
    bare = {
        "`add_v2`": (np.add, x, y),
        "`exp`": (np.exp, x),
        "`tanh`, transposed": (np.tanh, square),
        "`sum`": (np.sum, x),
        "`sum` of columns": (np.add.reduce, square),
        "`max`": (np.max, x),
        "`arg_max`": (np.argmax, x),
    }
    with ThreadPoolExecutor(CORES) as pool:
        for case, (ours, theirs) in eager.items():
            np.testing.assert_allclose(ours(), theirs(), rtol=1e-3, atol=1e-3)
            limit = {"NumPy, split": partial(split, pool, *bare[case])} if case in bare else {}
            yield from compare(case, ours, {"NumPy": theirs} | limit, {"NumPy, split": 0.9})

    fused = partial(ow.jit(partial(chain, ops)), x, y)
    peers = {"NumPy": partial(chain, np, x, y), "PyTorch": partial(chain, torch, *map(torch.from_numpy, (x, y)))}
    np.testing.assert_allclose(fused(), peers["NumPy"](), atol=1e-5)
    yield from compare("Ten ops, fused", fused, peers, dict.fromkeys(peers, 2), rounds=8)
    yield Result("Ten ops, fused: memory", peak_bytes(fused), "its result", x.nbytes, 1 / 1.1, "B")

"""Classifies more data than the workers can hold, by mapping a compiled model over the chunks of a Dask array.

Run it as `python examples/dask_inference.py`, with the `dask` extra installed. A model from `ow.load` is mapped in
the same way.
"""

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import opwright as ow
import opwright_ops as ops

WORKERS, MEMORY_LIMIT = 2, 400 * 2**20
ROWS, CHUNK, FEATURES, CLASSES = 2**21, 2**14, 256, 4


def new_model(random: np.random.Generator):
    hidden, output = (random.standard_normal(shape, np.float32) for shape in ((FEATURES, 16), (16, CLASSES)))

    @ow.jit
    def classify(rows: np.ndarray) -> np.ndarray:
        return ops.arg_max(ops.tanh((rows - 0.5) @ hidden) @ output, 1)

    return classify


def count_classes() -> np.ndarray:
    # Each chunk is made when it is needed, as it would be read from Zarr or HDF5.
    rows = da.random.default_rng(0).random((ROWS, FEATURES), np.float32, chunks=(CHUNK, -1))
    print(f"{rows.nbytes >> 20} MiB of data, {WORKERS} workers of {MEMORY_LIMIT >> 20} MiB")
    classes = rows.map_blocks(new_model(np.random.default_rng(0)), drop_axis=1, meta=np.empty(0, np.int64))
    return da.bincount(classes, minlength=CLASSES).compute()


if __name__ == "__main__":
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=MEMORY_LIMIT, **local)
    with cluster, Client(cluster):
        counts = count_classes()
    print(f"classified {counts.sum()} rows: {counts} in each class")

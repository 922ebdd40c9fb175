"""Fits a logistic regression with data-parallel gradients: each worker differentiates the loss of its own rows.

Run it as `python examples/dask_gradients.py`, with the `dask` extra installed.
"""

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import opwright as ow
import opwright_ops as ops

ROWS, CHUNK = 200_000, 50_000
TRUTH = np.array([1.5, -2.0, 0.5, 0.0])


def loss(weights: np.ndarray, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    logits = features @ weights
    return ops.sum(ops.softplus(logits) - labels * logits, 0)


gradient = ow.jit(ow.grad(loss))


def fit(client: Client, steps: int = 25) -> np.ndarray:
    random = da.random.default_rng(0)
    features = random.normal(size=(ROWS, len(TRUTH)), chunks=(CHUNK, -1))
    # Elementwise ops take Dask arrays, and stay lazy.
    labels = ops.cast(ops.less(random.random(ROWS, chunks=CHUNK), ops.sigmoid(features @ TRUTH)), "float64")
    shards = [client.compute(list(array.to_delayed().flat)) for array in (features, labels)]
    # Sent once, it is compiled once on each worker. Only weights and gradients travel at each step.
    on_workers = client.scatter(gradient, broadcast=True, hash=False)
    weights = np.zeros_like(TRUTH)
    for _ in range(steps):
        parts = client.map(lambda x, y, function, w: function(w, x, y), *shards, function=on_workers, w=weights)
        weights = weights - 8 * sum(client.gather(parts)) / ROWS
    return weights


if __name__ == "__main__":
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        weights = fit(client)
    print(f"fitted {weights.round(2)}; the data came from {TRUTH}")
    np.testing.assert_allclose(weights, TRUTH, atol=0.05)

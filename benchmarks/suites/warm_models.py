"""Loaded models, once warm.

One call of a model that both sides have already run, from arrays to arrays. TensorFlow runs a frozen graph in a
session and a SavedModel by its signature, with oneDNN and its default threads. Each side waits for the other's
threads to go idle before its turn. The models are those in the folder that `OPWRIGHT_MODELS` names, each in a folder
with a `case.json` and a `case.npz`, or else untrained Keras models. A small one takes TensorFlow under 0.3 ms.
"""

import os
import statistics
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measuring import Result, best_times
from benchmarks.saved_models import Case, build_keras_models, cases_in

_SMALL_SECONDS = 3e-4
_SPIN_SECONDS = 0.12
"""Idle threads of BLAS keep a core busy for about a tenth of a second."""


def measure(case: Case) -> Result:
    calls = case.ours(), case.tensorflows()
    for ours, theirs in zip(*(call() for call in calls), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-3 * np.abs(theirs).max(initial=0))
    timers = [timeit.Timer(call, setup=lambda: time.sleep(_SPIN_SECONDS)) for call in calls]
    ours, theirs = best_times(timers, rounds=3, seconds=0.15)
    return Result(case.name, ours, "TensorFlow", theirs, 2 if theirs < _SMALL_SECONDS else 1 / 3)


def run() -> Iterator[Result]:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := os.environ.get("OPWRIGHT_MODELS")):
            build_keras_models(Path(scratch))
        for case in cases_in(Path(folder or scratch)):
            results.append(measure(case))
            yield results[-1]
    ours, theirs = (
        statistics.geometric_mean(times) for times in zip(*((r.ours, r.theirs) for r in results), strict=True)
    )
    yield Result("Geometric mean", ours, "TensorFlow", theirs, 1)

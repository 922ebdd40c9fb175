"""Loaded models as machine code.

One call of a warm model with `backend="native"`, from arrays to arrays, beside ONNX Runtime with all its optimisations
on the model that tf2onnx makes of it. Both get one thread, and then two. The models are three untrained Keras
applications, and those in the folder that `OPWRIGHT_MODELS` names which tf2onnx converts.
"""

import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

import opwright as ow
from benchmarks.measuring import Result, best_times, once
from benchmarks.saved_models import Case, build_keras_models, cases_in

_CACHE = Path(__file__).parents[2] / "build" / "benchmarks" / "models"
_APPLICATIONS = ("efficientnet_b0", "mobilenet_v2", "resnet_50")
_CONVERTED = ("face_mask_ssd", "kws_dnn_s", "kws_ds_cnn_s", "kws_lstm_s", "tf2onnx_lstm", "tfnet_keras_lstm")
_SPIN_SECONDS = 0.1
"""ONNX Runtime's idle threads keep a core busy for a while."""


def find_cases() -> list[Case]:
    _CACHE.mkdir(parents=True, exist_ok=True)
    build_keras_models(_CACHE, [name for name in _APPLICATIONS if not (_CACHE / name / "case.npz").exists()])
    folder = os.environ.get("OPWRIGHT_MODELS")
    return [
        *cases_in(_CACHE),
        *(case for case in (cases_in(Path(folder)) if folder else ()) if case.name in _CONVERTED),
    ]


def convert(case: Case) -> Path:
    if not (path := _CACHE / f"{case.name}.onnx").exists():
        source = ["--saved-model", str(case.path), "--signature_def", case.signature or ""]
        if case.signature is None:
            source = [
                "--graphdef",
                str(case.path),
                "--inputs",
                ",".join(case.feeds),
                "--outputs",
                ",".join(case.outputs),
            ]
        command = [sys.executable, "-m", "tf2onnx.convert", *source, "--opset", "18", "--output", str(path)]
        subprocess.run(command, check=True, capture_output=True)
    return path


def start_session(case: Case, threads: int) -> Callable[[], list[Any]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(convert(case), options, providers=["CPUExecutionProvider"])
    feeds = {each.name: case.feeds[each.name] for each in session.get_inputs()}
    return lambda: session.run(case.outputs, feeds)


def measure(case: Case, ours: Callable[[], list[Any]], threads: int) -> Result:
    ow.set_num_threads(threads)
    calls = ours, start_session(case, threads)
    for found, expected in zip(*(call() for call in calls), strict=True):
        np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3 * np.abs(expected).max(initial=0))
    timers = [timeit.Timer(call, setup=lambda: time.sleep(_SPIN_SECONDS * (threads > 1))) for call in calls]
    times = best_times(timers, rounds=5, seconds=0.05)
    return Result(f"{case.name}, {threads} thread{'s' * (threads > 1)}", times[0], "ONNX Runtime", times[1], 0.7)


def run() -> Iterator[Result]:
    results: dict[int, list[Result]] = {1: [], 2: []}
    for case in find_cases():
        ours = case.ours(backend="native")
        compilation = once(ours)
        if case.name == "mobilenet_v2":
            yield Result("mobilenet_v2, compiling", compilation, "the limit", 3.0, 1)
        for threads, found in results.items():
            found.append(measure(case, ours, threads))
            yield found[-1]
    for threads, found in results.items():
        own, theirs = (statistics.geometric_mean(getattr(r, side) for r in found) for side in ("ours", "theirs"))
        yield Result(f"Geometric mean, {threads} thread{'s' * (threads > 1)}", own, "ONNX Runtime", theirs, 1.25)

"""Ops under PyTorch, against what a maintainer would write by hand.

The kernel is a Python function that calls NumPy, with a formula for its derivative. The hand-written wrapper is a
`torch.library.custom_op` with `register_autograd`. RMSNorm and RoPE are those of examples/science, in float32 and
under `torch.compile`, against the same formula written in PyTorch.
"""

import importlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.measuring import Result, compare

_DEFINITION = """
ops:
  Wave:
    summary: The sine of each element.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [elementwise]
    kernel: benchmarks.suites.pytorch:compute_wave
    derivative: {x: Cos(x)}
"""


def compute_wave(x):
    # Going through `asarray` keeps this from being recognised as a ufunc, and so replaced by PyTorch's own op.
    return np.sin(np.asarray(x))


@torch.library.custom_op("benchmarks::wave", mutates_args=())
def wave_by_hand(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(compute_wave(x.detach().numpy()))


wave_by_hand.register_autograd(
    lambda ctx, grad: grad * ctx.saved_tensors[0].cos(),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def rms_norm_by_hand(x):
    return x / torch.sqrt(torch.mean(x * x, dim=-1, keepdim=True) + 1e-6)


def rope_by_hand(x, positions):
    half = x.shape[-1] // 2
    angle = positions[:, None] * 10000.0 ** (-torch.arange(half, dtype=x.dtype) / half)
    first, second, cos, sin = x[..., :half], x[..., half:], angle.cos(), angle.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


def _generate_wave(folder):
    Path(folder, "opdefs").mkdir()
    Path(folder, "opdefs", "waves.yaml").write_text(_DEFINITION, "utf-8")
    flags = ["--source_dir=opdefs", "--output_dir=waves", "--targets=torch"]
    subprocess.run([sys.executable, "-m", "opwright_gen", "generate", *flags], check=True, cwd=folder)
    sys.path.insert(0, folder)
    return importlib.import_module("waves.torch").wave


def _call(function, x, *others):
    return lambda: function(x, *others)


def _differentiate(function, x, *others):
    x, seed = x.clone().requires_grad_(), torch.randn_like(x)
    return lambda: torch.autograd.grad(function(x, *others), x, seed)


def measure_kernels() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        wave, x, peer = _generate_wave(folder), torch.randn(8, dtype=torch.float64), "`custom_op`"
        for what, make in (("forward", _call), ("forward and backward", _differentiate)):
            theirs = {peer: make(wave_by_hand, x)}
            yield from compare(f"A small kernel, {what}", make(wave, x), theirs, {peer: 1}, rounds=200, seconds=0.002)
        x, peer = torch.randn(2**21, dtype=torch.float64), "the bare kernel"
        theirs = {peer: _call(compute_wave, x.numpy())}
        yield from compare("A kernel on 2M elements", _call(wave, x), theirs, {peer: 1 / 1.1})


def measure_layers() -> Iterator[Result]:
    sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "science"))
    layers, peer = importlib.import_module("science.torch"), "the formula in PyTorch"
    for name, ours, theirs, inputs in (
        ("RMSNorm", layers.rms_norm, rms_norm_by_hand, [torch.randn(2048, 1024)]),
        ("RoPE", layers.rope, rope_by_hand, [torch.randn(32, 512, 128), torch.arange(512.0)]),
    ):
        ours, theirs = (torch.compile(function, fullgraph=True, dynamic=False) for function in (ours, theirs))
        for what, make in (("value", _call), ("value and gradient", _differentiate)):
            yield from compare(f"{name}, {what}", make(ours, *inputs), {peer: make(theirs, *inputs)}, {peer: 1 / 1.1})


def run() -> Iterator[Result]:
    yield from measure_kernels()
    yield from measure_layers()

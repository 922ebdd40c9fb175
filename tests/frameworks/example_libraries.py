"""A call of each op of the example libraries, written so that it works on NumPy's, PyTorch's and JAX's arrays."""

import importlib
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"
X = np.array([[0.3, -0.7, 0.2, 0.9], [0.6, 0.4, -0.8, 0.1]])
CALLS = {
    "dsp.mix": lambda f, x: f([x, x * x], x[0, :2]),
    "dsp.deinterleave": lambda f, x: f(x, 2)[1],
    "dsp.decibels": lambda f, x: f(x * x),
    "dsp.taper": lambda f, x: f(x),
    "dsp.fir": lambda f, x: f(x, x[0, :3]),
    "dsp.correlate": lambda f, x: f(x, x * x, 3),
    "dsp.one_pole": lambda f, x: f(x, x[:, 0], pole=0.25).y,
    "dsp.zero_crossings": lambda f, x: f(x)[:, None] * x,
    "dsp.soft_clip": lambda f, x: f(x),
    "dsp.mu_law": lambda f, x: f(x),
    "dsp.rms": lambda f, x: f(x),
    "dsp.polar": lambda f, x: sum(f(x[0] + 1j * x[1])),
    "dsp.fixed_point": lambda f, x: f(x),
    "science.lambert_w": lambda f, x: f(x * x),
    "science.rms_norm": lambda f, x: f(x),
    "science.rope": lambda f, x: f(x, x[:, 0]),
    "science.soft_dtw": lambda f, x: f(x, gamma=0.5),
    "science.sinkhorn": lambda f, x: f(x).plan,
    "science.kepler": lambda f, x: f(x, x[0] * x[0]),
    "science.isotonic_regression": lambda f, x: f(x[1]),
    "science.zero_crossings": lambda f, x: f(x[0]),
}
FIRST_ORDER_ONLY = {"science.soft_dtw", "science.kepler"}
SIZED_BY_DATA = "science.zero_crossings"


def make_losses(name, target):
    """The same scalar function, of NumPy's arrays and of the target's."""
    package, function = name.split(".")

    def make_loss(module):
        op, call = getattr(importlib.import_module(module), function), CALLS[name]
        return lambda x: ((call(op, x) + 1) ** 2).sum()

    return make_loss(package), make_loss(f"{package}.{target}")

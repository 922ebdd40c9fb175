"""Programs that were written for NumPy are differentiated once their imports are changed."""

import re
from pathlib import Path

import numpy as np
import pytest

import opwright as ow

STEP = 1e-6


def run(source):
    names = {}
    exec(source, names)  # noqa: S102
    return names


def under_tape(loss, x):
    variable = ow.Variable(x)
    with ow.GradientTape() as tape:
        value = loss(1 * variable)
    return np.asarray(value), tape.gradient(value, variable)


def under_vmap(loss, x):
    values, gradients = ow.vmap(ow.value_and_grad(loss))(np.stack([1.001 * x, x]))
    return values[1], gradients[1]


TRANSFORMS = {
    "grad": lambda loss, x: ow.value_and_grad(loss)(x),
    "jit": lambda loss, x: ow.jit(ow.value_and_grad(loss))(x),
    "grad of jit": lambda loss, x: ow.value_and_grad(ow.jit(loss))(x),
    "jvp": lambda loss, x: ow.vmap(lambda direction: ow.jvp(loss, (x,), (direction,)))(np.eye(len(x))),
    "vmap": under_vmap,
    "tape": under_tape,
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("programs").glob("*.py")), ids=lambda path: path.stem)
def test_a_program_gives_its_own_value_and_slopes(path, transform):
    source = path.read_text()
    original, changed = run(source), run(re.sub(r"(?m)^(import|from) numpy", r"\1 opwright.numpy", source))
    loss, start = original["loss"], original["start"]
    slopes = [(loss(start + step) - loss(start - step)) / (2 * STEP) for step in STEP * np.eye(len(start))]
    value, gradient = TRANSFORMS[transform](changed["loss"], start.copy())
    np.testing.assert_allclose(value, loss(start), rtol=1e-10)
    np.testing.assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-6)
    assert changed["loss"](start) == loss(start)

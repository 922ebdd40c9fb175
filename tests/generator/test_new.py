"""`opwright new`."""

import inspect

import numpy as np
import pytest
import yaml

MODULE = r'''
from typing import Literal, NamedTuple
import numpy as np
from numpy.typing import ArrayLike

print("loading")

def soft_clip(x, limit=2.0, *, mode="tanh", axis: int | None = None, hook=None):
    r"""Squash `x` to :math:`\pm \ell`: gently.

    It costs $5 or $\frac{a$.

    Parameters
    ----------
    x : array_like
        The signal.
    limit : float
        The largest value.

    Returns
    -------
    clipped : ndarray
        The result.

    References
    ----------
    .. [1] A title: and
       its subtitle.
    """
    return limit * {"tanh": np.tanh}[mode](x / limit)

class Peak(NamedTuple):
    value: float
    position: int

def find_peak(x: np.ndarray, skip: int) -> Peak:
    """Find the peak.

    Args:
        x: The signal.
        skip: How many to pass over.
    """
    return Peak(x[skip:].max(), x[skip:].argmax())

def centre(x):
    x -= x.mean()
    return x

def awkward(T, name, /, original: ArrayLike = 1.0, weights: np.ndarray | None = None, *a, _scale=2, axes=(0,), **k):
    return np.sum(T * name * original * _scale, axes)

def transform(matrix, vector, kind: Literal["left", "right"]):
    assert matrix.ndim == 2 and vector.ndim == 1
    return np.fft.fft(matrix @ vector)

def ramp(n: int, step: float = 1):
    return np.arange(n) * float(step)

def pick(x, rows: "NDArray[np.int64]", mask: np.ndarray | None = None):
    return x[rows] if mask is None else x[rows][mask]

def refuse(x):
    raise RuntimeError
'''


def draft(project, target):
    project.write("mine.py", MODULE)
    text = project.run("new", target).stdout
    return project.build(text), text


@pytest.mark.parametrize(
    "target",
    [
        *(f"mine:{name}" for name in ("soft_clip", "find_peak", "centre", "awkward", "transform", "ramp")),
        *(
            "numpy:sinc",
            "numpy:hypot",
            "numpy:cumsum",
            "numpy:interp",
            "numpy:pad",
            "mine:pick",
            "scipy.ndimage:gaussian_filter1d",
            "scipy.signal:detrend",
        ),
        *("numpy.linalg:slogdet", "scipy.special:logsumexp"),
    ],
)
def test_the_definition_generates_and_verifies_as_it_is(project, target):
    assert "guess" not in draft(project, target)[1]
    assert "1 passed" in project.run("verify", "my_ops").output


def test_the_signature_and_the_docstring_carry_over(project):
    ops, text = draft(project, "mine:soft_clip")
    op = yaml.safe_load(text)["ops"]["SoftClip"]
    assert op["summary"] == r"Squash `x` to $\pm \ell$: gently."
    assert op["references"] == ["A title: and its subtitle."]
    assert op["inputs"] == {"x": {"type": "T", "description": "The signal."}}
    assert op["outputs"] == {"clipped": {"type": "T", "description": "The result."}}
    assert list(inspect.signature(ops.soft_clip).parameters)[:4] == ["x", "limit", "mode", "axis"]
    assert "not clear: `hook`" in text
    assert ops.soft_clip(1.0, 3.0) == 3 * np.tanh(1 / 3)


def test_outputs_are_those_that_the_function_returns(project):
    peak = draft(project, "mine:find_peak")[0].find_peak([9.0, 1.0, 3.0], 1)
    assert (peak.value, peak.position, peak.position.dtype) == (3, 1, np.int64)


def test_a_function_that_takes_no_trial_call_says_so(project):
    assert "outputs are a guess" in draft(project, "mine:refuse")[1]


@pytest.mark.parametrize("target", ["mine", "mine.py:a-b", "absent:f", "mine:absent", "mine:np", "mine:_f"])
def test_a_wrong_target_is_wrong_usage(project, target):
    project.write("mine.py", MODULE)
    assert project.run("new", target, status=2).stdout == ""

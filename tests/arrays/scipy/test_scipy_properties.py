"""Every traced function of SciPy, beside the real one. The calls are in the `*_calls.py` files of this folder."""

import importlib
import itertools
import pathlib
import pkgutil
import random

import numpy as np
import pytest
from hypothesis import settings

import opwright as ow
import opwright.scipy.optimize
from tests.arrays.numpy_calls import CALLS, Draw
from tests.arrays.scipy.stats_calls import UNIVARIATE_METHODS
from tests.arrays.test_numpy_properties import compare, compare_random_calls, is_inexact, outcome, split_call

pytestmark = pytest.mark.filterwarnings("ignore")

for path in pathlib.Path(__file__).parent.glob("*_calls.py"):
    importlib.import_module(f"tests.arrays.scipy.{path.stem}")

LISTED = [name for name in ow.traceable_numpy_functions() if name.startswith("scipy.")]
NAMES = sorted(name for name in CALLS if name.startswith("scipy."))


def test_every_traced_function_has_calls_or_a_test_of_its_own():
    """Classes, and functions that take callbacks, do not fit a table of calls."""
    from opwright.arrays.scipy.table import REPLACEMENTS

    assert [name for name in LISTED if name not in CALLS and name.removeprefix("scipy.") not in REPLACEMENTS] == []


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNIVARIATE_METHODS])
def test_a_traced_call_gives_what_scipy_gives(name):
    compare_random_calls(name, CALLS[name])


@pytest.mark.parametrize("name", UNIVARIATE_METHODS)
def test_a_method_of_a_distribution_gives_what_scipy_gives(name):
    """There are hundreds of these, and they differ only in a formula, so each gets fewer calls."""
    draws = [Draw(random.Random(f"{name} {seed}")) for seed in range(settings().max_examples // 8)]
    assert {compare(name, *CALLS[name](draw), draw) for draw in draws} == {"values"}


def draw_smooth_calls(name):
    """Calls in double precision that give finite values, each as a function of its inexact arrays and those arrays."""
    for seed in range(300):
        draw = Draw(random.Random(f"{name} {seed}"))
        draw.values, draw.usual_dtype = "generic", "float64"
        call, arrays = split_call(pkgutil.resolve_name(f"opwright.{name}"), *CALLS[name](draw))
        results = outcome(call, *arrays)
        if draw.values != "generic" or isinstance(results, Exception) or not all(map(is_inexact, arrays)):
            continue
        parts = [*arrays, *filter(is_inexact, results)]
        if all(part.size and np.finfo(part.dtype).bits == 64 and np.all(abs(part) < 1e4) for part in parts) and (
            arrays and not isinstance(outcome(ow.vjp, call, *arrays), ow.TracerError)
        ):
            yield lambda *values, call=call: list(filter(is_inexact, call(*values))), arrays


@pytest.mark.parametrize("name", NAMES)
def test_derivatives_in_both_modes_to_second_order(name):
    calls = list(itertools.islice(draw_smooth_calls(name), 2))
    assert calls
    # Slopes by the F distribution's shapes are themselves differences, whose rounding the default step would magnify.
    step = 1e-4 if name.startswith("scipy.stats.f.") else None
    for call, arrays in calls:
        ow.check_gradients(call, *arrays, order=2, step=step)

"""Every traceable NumPy function, on tracers, beside the real one."""

import collections
import contextlib
import functools
import pkgutil
import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright.core import trees
from tests.arrays.numpy_calls import CALLS, NEEDS_VALUES, SPECIFIED_PARTS, Draw, Traced

# NumPy warns of much that is drawn here, such as the mean of nothing.
pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = [name for name in ow.traceable_numpy_functions() if name.startswith("numpy.")]
STEP = 1e-6
DISCRETE = """
    all allclose any argmax argmin argpartition argsort argwhere array_equal array_equiv bitwise_and bitwise_or
    bitwise_xor can_cast count_nonzero diag_indices_from digitize equal flatnonzero greater greater_equal invert
    isclose iscomplex iscomplexobj isfinite isin isinf isnan isneginf isposinf isreal isrealobj ix_ left_shift less
    less_equal lexsort linalg.matrix_rank logical_and logical_and.reduce logical_not logical_or logical_or.reduce
    logical_xor nanargmax nanargmin ndim nonzero not_equal ravel_multi_index right_shift searchsorted shape signbit
    size tril_indices_from triu_indices_from unravel_index
"""
# The others return stray memory, or change the shape of their result at any step.
WITHOUT_SLOPES = {f"numpy.{name}" for name in (*DISCRETE.split(), "empty_like", "intersect1d", "trim_zeros")}
ACCIDENTS = {
    r"fft\.i?fftshift|roll": "not enough values to unpack",
    "median|percentile|quantile": r"cannot reshape array of size 0 into shape \(.*newaxis",
    "average": "^division by zero",
    "gradient": "index 0 is out of bounds",
    "select": r"Cannot cast .* from dtype\('int64'\) to dtype\('uint",
}
"""By function, the errors with which NumPy trips over its own code, mostly on empty arrays. They are not copied."""


def split_call(function, args, kwargs):
    """The arrays to be traced, and the call as a function of them that returns a list of arrays."""
    arrays = []

    def substitute(value, replace):
        if isinstance(value, dict):
            return {key: substitute(item, replace) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return type(value)(substitute(item, replace) for item in value)
        return replace(value.array) if isinstance(value, Traced) else value

    def call(*values):
        remaining = iter(values)
        given_args, given_kwargs = substitute((args, kwargs), lambda _: next(remaining))
        result = function(*given_args, **given_kwargs)
        if isinstance(result, (np.dtype, type)):
            return [np.zeros((), result)]
        parts = trees.flatten(result)[0]
        return [part if hasattr(part, "dtype") else np.asarray(part) for part in parts]

    substitute((args, kwargs), arrays.append)
    return call, arrays


def is_inexact(array):
    return array.dtype.kind in "fc"


def assert_same(found, expected, arrays):
    """Values may differ by the rounding of the least precise array that takes part."""
    found_specs, expected_specs = ([(part.dtype.name, part.shape) for part in parts] for parts in (found, expected))
    assert found_specs == expected_specs, f"{found_specs} are not {expected_specs}"
    precision = min((np.finfo(array.dtype).precision for array in [*arrays, *expected] if is_inexact(array)), default=0)
    tolerance = {3: 2e-2, 6: 1e-4}.get(precision, 1e-10)
    for got, wanted in zip(found, expected, strict=True):
        if not is_inexact(wanted):
            np.testing.assert_array_equal(got, wanted)
            continue
        if wanted.dtype.kind == "c":  # Which parts of a complex infinity become NaN depends on the order of operations.
            got, wanted = (np.where(np.isfinite(part), part, np.nan) for part in (got, wanted))
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)


def under_vjp(call, arrays):
    """The results and pullback, with respect to those arrays that can have a derivative."""

    def of_inexact(*values):
        remaining = iter(values)
        return call(*(next(remaining) if is_inexact(array) else array for array in arrays))

    return ow.vjp(of_inexact, *filter(is_inexact, arrays))


def under_vmap(call, arrays):
    results = ow.vmap(call)(*(np.stack([np.flip(array), array]) for array in arrays))
    return [result[1] for result in results]


def check_derivative(call, arrays, results, pullback, draw):
    """Compare the slope along a random direction with finite differences, where those agree on both sides."""

    def draw_like(array):
        parts = draw.generator.normal(size=(2, *array.shape))
        return np.asarray(parts[0] + 1j * parts[1] if array.dtype.kind == "c" else parts[0]).astype(array.dtype)

    weights = [draw_like(result) if is_inexact(result) else np.zeros_like(result) for result in results]
    gradients = pullback(weights)
    inputs = list(filter(is_inexact, arrays))
    assert [(each.dtype, each.shape) for each in gradients] == [(each.dtype, each.shape) for each in inputs]
    is_double = all(np.finfo(array.dtype).bits == 64 for array in [*arrays, *results] if is_inexact(array))
    if draw.values != "generic" or not is_double:
        return
    directions = [draw_like(array) if is_inexact(array) else None for array in arrays]

    def loss(step):
        moved = (
            a if along is None else np.asarray(a + step * along) for a, along in zip(arrays, directions, strict=True)
        )
        return sum(np.sum(np.conj(weight) * part).real for weight, part in zip(weights, call(*moved), strict=True))

    before, after = np.diff([loss(-STEP), loss(0), loss(STEP)]) / STEP
    if not abs(before - after) <= 1e-4 * (1 + abs(after)) < np.inf:
        return
    moving = (along for along in directions if along is not None)
    slope = sum(np.vdot(gradient, along).real for gradient, along in zip(gradients, moving, strict=True))
    if slope == 0 == loss(STEP / 1000) - loss(-STEP / 1000):
        return  # A steep staircase, such as `x // 0.001`, looks like a slope until the step is shorter than its own.
    np.testing.assert_allclose(slope, (before + after) / 2, rtol=1e-3, atol=1e-3)


def outcome(run, *args):
    try:
        return run(*args)
    except Exception as error:  # noqa: BLE001
        return error


def is_accident(name, expected):
    patterns = (error for names, error in ACCIDENTS.items() if re.fullmatch(rf"numpy\.({names})", name))
    return isinstance(expected, Exception) and any(re.search(pattern, str(expected)) for pattern in patterns)


def compare(name, args, kwargs, draw):
    """Check one random call, and say how it ended: with `values`, an `error` or a `refusal`."""
    real, adapted = pkgutil.resolve_name(name), pkgutil.resolve_name(f"opwright.{name}")
    is_dispatched = isinstance(getattr(real, "__self__", real), (np.ufunc, type(np.sum))) or "like" in kwargs
    functions = real, real if is_dispatched and draw.chance(0.5) else adapted
    if name in SPECIFIED_PARTS:
        functions = [functools.partial(SPECIFIED_PARTS[name], function) for function in functions]
    (real_call, arrays), (call, _) = (split_call(function, args, kwargs) for function in functions)
    expected = outcome(real_call, *arrays)
    if is_accident(name, expected):
        return "error"
    if name == "numpy.empty_like" and not isinstance(expected, Exception):
        expected = [np.zeros_like(expected[0])]
    outcomes = [] if name in NEEDS_VALUES else [outcome(ow.jit(call), *arrays)]
    if any(map(is_inexact, arrays)):
        differentiated = outcome(under_vjp, call, arrays)
        outcomes.append(differentiated if isinstance(differentiated, Exception) else differentiated[0])
    if (
        draw.chance(0.3)
        and name not in NEEDS_VALUES
        and not isinstance(outcome(call, *map(np.flip, arrays)), Exception)
    ):
        outcomes.append(outcome(under_vmap, call, arrays))
    answers = [found for found in outcomes if not isinstance(found, ow.TracerError)]
    for found in answers:
        if isinstance(expected, Exception):
            public_class = next(kind for kind in type(expected).__mro__ if "._" not in kind.__module__)
            assert isinstance(found, public_class), f"expected {expected!r}, got {found!r}"
        elif isinstance(found, Exception):
            raise found
        else:
            assert_same(found, expected, arrays)
    if isinstance(expected, Exception):
        return "error"
    if len(answers) < len(outcomes):
        return "refusal"
    if any(map(is_inexact, arrays)) and any(map(is_inexact, expected)) and name != "numpy.empty_like":
        try:
            check_derivative(call, arrays, *differentiated, draw)
        except ow.MissingGradientError:
            assert name in ("numpy.linalg.svd", "numpy.linalg.qr", "numpy.nextafter")
        except np.linalg.LinAlgError:
            assert not all(np.isfinite(part).all() for part in expected)  # The logarithm of a zero determinant.
    return "values"


def test_every_traceable_function_has_calls():
    assert sorted(set(NAMES) - set(CALLS)) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_traced_call_gives_what_the_real_function_gives(name):
    compare_random_calls(name, CALLS[name])


def compare_random_calls(name, draw_call):
    endings = collections.Counter()

    @given(st.integers(0, 2**64))
    @settings(report_multiple_bugs=False, phases=["generate"])
    def check(seed):
        draw = Draw(random.Random(f"{name} {seed}"))
        args, kwargs = draw_call(draw)
        try:
            endings[compare(name, args, kwargs, draw)] += 1
        except Exception as error:
            error.add_note(f"The call was {name}(*{args}, **{kwargs}).")
            raise

    check()
    # Neither invalid calls nor TracerError may crowd out the comparison of values.
    assert endings["values"] >= endings.total() / 4, endings
    assert endings["refusal"] < endings["values"], endings


def draw_smooth_calls(name):
    """Random calls in double precision whose results are finite floats, each with its arguments."""
    for seed in range(200):
        draw = Draw(random.Random(f"{name} {seed}"))
        draw.values = "generic"
        call, arrays = split_call(pkgutil.resolve_name(f"opwright.{name}"), *CALLS[name](draw))
        results = outcome(call, *arrays)
        if isinstance(results, Exception) or draw.values != "generic" or not all(map(is_inexact, arrays)):
            continue
        floats = [*arrays, *filter(is_inexact, results)]
        is_precise = all(np.finfo(each.dtype).bits == 64 and np.isfinite(each).all() for each in floats)
        if arrays and is_precise and any(each.size for each in floats[len(arrays) :]):
            yield lambda *values, call=call: list(filter(is_inexact, call(*values))), arrays


@pytest.mark.parametrize("name", sorted(set(NAMES) - WITHOUT_SLOPES))
def test_a_function_passes_check_gradients(name):
    for function, arrays in draw_smooth_calls(name):
        with contextlib.suppress(ow.TracerError, ow.MissingGradientError):  # as for the maximum of complex numbers
            return ow.check_gradients(function, *arrays)
    pytest.fail("no call could be differentiated")

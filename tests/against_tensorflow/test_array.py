import numpy as np
import pytest

import opwright as ow
from opwright.core.tracers import flatten
from opwright_ops import raw
from tests.kernels.array.random_calls import OPS, Calls

tf = pytest.importorskip("tensorflow")


def is_edge(name, call):
    """Whether TensorFlow is known to skip its checks here, or to refuse a call that has a plain meaning."""
    arrays = [value for value in flatten(call.values()) if isinstance(value, np.ndarray)]
    return (
        any(array.size == 0 for array in arrays)
        or (name == "TensorStridedSliceUpdate" and call["value"].size > 1)
        or (name == "SplitV" and call["num_split"] == 1)
        or (name == "Where" and call["condition"].ndim == 0)
        or (name == "ScatterNd" and 0 in call["shape"])
    )


def outcome(function, call, error):
    try:
        result = function(**call)
    except error:
        return None
    return [np.asarray(value) for value in (result if isinstance(result, (list, tuple)) else [result])]


@pytest.mark.parametrize("name", OPS)
def test_values_and_refusals(name):
    calls, compared = Calls(0, "int64"), 0
    for _ in range(40):
        call = getattr(calls, name)()
        ours = outcome(getattr(raw, name), call, ow.OpError)
        theirs = outcome(getattr(tf.raw_ops, name), call, tf.errors.OpError)
        if ours is None or theirs is None:
            assert ours is theirs or is_edge(name, call), call
            continue
        compared += 1
        for actual, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)
    assert compared

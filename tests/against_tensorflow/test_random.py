import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_stateless_stream_where_the_counter_wraps(dtype):
    key, counter = np.uint64([2**64 - 1]), np.uint64([2**64 - 20, 2**64 - 1])
    call = {"shape": [40_001], "key": key, "counter": counter, "alg": 1, "dtype": dtype}
    assert_array_equal(raw.StatelessRandomUniformV2(**call), tf.raw_ops.StatelessRandomUniformV2(**call).numpy())


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("RandomUniform", {"shape": [9], "dtype": "float64"}),
        ("RandomStandardNormal", {"shape": [9], "dtype": "float32"}),
        ("RandomUniformInt", {"shape": [9], "minval": np.int32(-5), "maxval": np.int32(99)}),
        ("Multinomial", {"logits": np.float32([[1, 2, -np.inf, 0], [0, 0, 0, 0]]), "num_samples": 9}),
    ],
)
def test_first_seeded_draw(op, arguments):
    ow.restart_random_streams()
    ours, theirs = (getattr(ops, op)(**arguments, seed=3, seed2=-4) for ops in (raw, tf.raw_ops))
    assert_allclose(ours, theirs, atol=1e-5)


def both(op, **arguments):
    ow.restart_random_streams()
    return [np.asarray(getattr(ops, op)(**arguments, seed=1, seed2=2)) for ops in (raw, tf.raw_ops)]


def test_truncated_normals_have_one_distribution():
    ours, theirs = both("TruncatedNormal", shape=[20_000], dtype="float32")
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    levels = np.linspace(0, 1, 11)
    assert_allclose(np.quantile(ours, levels), np.quantile(theirs, levels), atol=0.05)


def test_a_shuffle_moves_whole_rows():
    rows = np.arange(60).reshape(20, 3)
    for shuffled in both("RandomShuffle", value=rows):
        assert not np.array_equal(shuffled, rows)
        assert_array_equal(shuffled[shuffled[:, 0].argsort()], rows, strict=True)

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")


def assert_agree(ours, theirs, *primals):
    """In value and in gradient."""
    tensors = [tf.constant(primal) for primal in primals]
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        expected = theirs(*tensors)
    actual, pullback = ow.vjp(ours, *primals)
    seed = np.random.default_rng(0).normal(size=actual.shape).astype(actual.dtype)
    gradients = tape.gradient(expected, tensors, tf.constant(seed))
    for mine, other in zip([actual, *pullback(seed)], [expected, *gradients], strict=True):
        np.testing.assert_allclose(mine, tf.convert_to_tensor(other).numpy(), 1e-4, 1e-4, strict=True)


def assert_same_op(name, arrays, **attrs):
    def calling(library):
        return lambda *values: getattr(library, name)(**dict(zip(arrays, values, strict=True)), **attrs)

    assert_agree(calling(raw), calling(tf.raw_ops), *arrays.values())


def floats(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def steps(rng, rank, most=3):
    return [1, *rng.integers(1, most + 1, rank).tolist(), 1]


@pytest.mark.parametrize("seed", range(12))
def test_windows(seed):
    rng = np.random.default_rng(seed)
    padding = ["SAME", "VALID"][seed % 2]
    for rank, suffix in ((2, ""), (3, "3D")):
        x, ksize, strides = floats(rng, 2, *rng.integers(7, 11, rank), 3), steps(rng, rank, 4), steps(rng, rank)
        attrs = {"strides": strides, "padding": padding}
        assert_same_op(f"MaxPool{suffix}", {"input": x}, ksize=ksize, **attrs)
        assert_same_op(f"AvgPool{suffix}", {"input" if suffix else "value": x}, ksize=ksize, **attrs)
        assert_same_op(f"Conv{rank}D", {"input": x, "filter": floats(rng, *ksize[1:-1], 3, 2)}, **attrs)
        if rank == 2:
            attrs["rates"] = steps(rng, 2, 2)
            assert_same_op("Dilation2D", {"input": x, "filter": floats(rng, *ksize[1:-1], 3)}, **attrs)
            assert_same_op("ExtractImagePatches", {"images": x}, ksizes=ksize, **attrs)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_dilated_grouped_convolution_with_channels_first(padding):
    """TensorFlow has no such gradient on a CPU, so its side is put together from what it does have."""

    def theirs(x, filter):
        groups = zip(tf.split(tf.transpose(x, [0, 2, 3, 1]), 2, 3), tf.split(filter, 2, 3), strict=True)
        results = [tf.nn.convolution(part, weights, padding=padding, dilations=[2, 3]) for part, weights in groups]
        return tf.transpose(tf.concat(results, 3), [0, 3, 1, 2])

    def ours(x, filter):
        return raw.Conv2D(x, filter, [1, 1, 1, 1], padding, data_format="NCHW", dilations=[1, 1, 2, 3])

    rng = np.random.default_rng(0)
    assert_agree(ours, theirs, floats(rng, 2, 4, 9, 8), floats(rng, 3, 2, 2, 6))


@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
def test_second_derivatives_of_batch_normalization(data_format):
    rng = np.random.default_rng(0)
    weights, offset, empty = floats(rng, 2, 3, 4, 3), floats(rng, 3), floats(rng, 0)
    fixed = {"offset": offset, "mean": empty, "variance": empty, "data_format": data_format}

    def ours(x, scale):
        return ow.vjp(lambda x: raw.FusedBatchNormV3(x, scale, **fixed).y, x)[1](weights)[0]

    def theirs(x, scale):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.raw_ops.FusedBatchNormV3(x=x, scale=scale, **fixed).y
        return tape.gradient(y, x, tf.constant(weights))

    assert_agree(ours, theirs, floats(rng, *weights.shape), floats(rng, 3))

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
from opwright_ops import raw


def test_batch_statistics_of_many_pixels_far_from_zero():
    x = np.tile(np.float32([[1000.5], [1001.5]]), (500_000, 2)).reshape(1, 1000, 1000, 2)
    ones, empty = np.ones(2, np.float32), np.zeros(0, np.float32)
    result = raw.FusedBatchNormV3(x, ones, 0 * ones, empty, empty, epsilon=0.0)
    assert_allclose(result.batch_mean, 1001, 1e-6)
    assert_allclose(result.batch_variance, 0.25, 1e-5)
    assert_allclose(result.y[0, 0, :2, 0], [-1, 1], 1e-3)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("shape", [None, (None, None, None, None)])
def test_batch_norm_decomposes_with_channels_first_and_nothing_known_of_the_shape(shape, dtype):
    images, scale = np.random.default_rng(0).normal(size=(2, 3, 2, 2)).astype(dtype), np.float32([1, 2, 3])
    attrs = {"epsilon": 0.1, "data_format": "NCHW", "is_training": True}
    with ow.Scope() as root:
        x = root.placeholder(dtype, shape)
        found = ow.op_of(raw.FusedBatchNormGradV2).decomposition(x * x, x, scale, scale, scale, **attrs)[0]
    expected = raw.FusedBatchNormGradV2(images * images, images, scale, scale, scale, **attrs)[0]
    assert_allclose(root.graph.run([found.name], {x.name: images})[0], expected, 2e-3, strict=True)


@pytest.mark.parametrize("size", [1, 5000])
def test_l2_loss_is_finite_where_the_sum_of_squares_is_not(size):
    assert_allclose(raw.L2Loss(np.full(size, 2e19 / size**0.5, np.float32)), 2e38, 1e-5)


def test_l2_loss_of_many_elements():
    assert_allclose(raw.L2Loss(np.full(3_000_001, 0.1, np.float32)), 15_000.005, 1e-5)


def test_a_response_stays_within_its_pixel():
    x = np.float32([[3, 4], [np.nan, 1], [6, 8]]).reshape(1, 1, 3, 2)
    assert_allclose(raw.LRN(x, 2**30, bias=0.0)[0, 0], [[0.6, 0.8], [np.nan, np.nan], [0.6, 0.8]], 1e-6)

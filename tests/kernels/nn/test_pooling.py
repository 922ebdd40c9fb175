import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

ONES = [1, 1, 1, 1]


def row(*values, dtype=np.float32):
    return np.array(values, dtype).reshape(1, 1, -1, 1)


def along_row(size):
    return [1, 1, size, 1]


def gradient_of_sum(function, x):
    y, pullback = ow.vjp(function, x)
    return pullback(np.ones_like(y))[0].ravel()


def test_padding_is_not_counted_in_a_mean():
    gradient = gradient_of_sum(lambda x: raw.AvgPool(x, along_row(3), along_row(2), "SAME"), row(1, 2, 3, 4))
    assert_allclose(gradient, [1 / 3, 1 / 3, 5 / 6, 1 / 2], 1e-6)


def test_a_mean_is_finite_where_its_sum_is_not():
    assert_allclose(raw.AvgPool(row(3e38, 3e38, 3e38), along_row(3), ONES, "VALID"), 3e38, 1e-6)


def test_a_long_mean_stays_accurate():
    x = np.full((1, 1, 500_000, 2), 0.1, np.float32)
    assert_allclose(raw.AvgPool(x, along_row(500_000), ONES, "VALID"), 0.1, 1e-6)


@pytest.mark.parametrize("lowest", [np.float32(-np.inf), np.int8(-128), np.uint8(0)])
def test_padding_never_wins(lowest):
    pooled, argmax = raw.MaxPoolWithArgmax(row(lowest, lowest, dtype=lowest.dtype), along_row(3), ONES, "SAME")
    assert_array_equal(pooled, lowest)
    assert_array_equal(argmax, 0)
    assert_array_equal(raw.MaxPool(row(lowest, lowest, dtype=lowest.dtype), along_row(3), ONES, "SAME"), lowest)


def test_nan_wins_its_windows():
    x = row(1, np.nan, 2, 3)
    assert_array_equal(raw.MaxPool(x, along_row(2), ONES, "VALID").ravel(), [np.nan, np.nan, 3])
    assert_array_equal(raw.MaxPoolWithArgmax(x, along_row(2), ONES, "VALID").argmax.ravel(), [1, 1, 3])
    assert_array_equal(
        raw.Dilation2D(x, np.zeros((1, 2, 1), np.float32), ONES, ONES, "VALID").ravel(), [np.nan, np.nan, 3]
    )


def test_the_first_of_equal_maxima_takes_the_gradient():
    window = [1, 2, 2, 2, 1]
    x = np.float32([0, 0, 0, 5, 5, 0, 5, 5]).reshape(window)
    assert_array_equal(gradient_of_sum(lambda x: raw.MaxPool3D(x, window, window, "VALID"), x), np.eye(8)[3])
    tangent = np.arange(8, dtype=np.float32).reshape(window)
    assert ow.jvp(lambda x: raw.MaxPool3D(x, window, window, "VALID"), (x,), (tangent,))[1].item() == 3


@pytest.mark.parametrize(("shape", "size", "stride"), [((2, 71, 70, 32), 3, 2), ((1, 21, 20, 3), 19, 1)])
def test_large_inputs_and_windows(shape, size, stride):
    x = np.random.default_rng(0).normal(size=shape)
    windows = sliding_window_view(x, (size, size), (1, 2))[:, ::stride, ::stride]
    for pool, reduce in ((raw.MaxPool, np.max), (raw.AvgPool, np.mean)):
        y, pullback = ow.vjp(lambda x, pool=pool: pool(x, [1, size, size, 1], [1, stride, stride, 1], "VALID"), x)
        assert_allclose(y, reduce(windows, (-2, -1)), atol=1e-14)
        assert_allclose(np.vdot(pullback(y)[0], x), np.vdot(y, y))


def test_a_window_far_larger_than_the_image():
    assert_array_equal(raw.MaxPool(row(1, 7, 2), [1, 2**30, 2**30, 1], ONES, "SAME"), 7)


def test_a_dilation_window_of_padding_alone():
    def dilated(x):
        return raw.Dilation2D(x, np.zeros((1, 2, 1), np.float32), ONES, along_row(3), "SAME")

    assert dilated(row(1)).item() == -np.inf
    assert gradient_of_sum(dilated, row(1)) == 0


def test_refusals():
    x = row(1, 2, 3)
    with pytest.raises(ow.OpError, match="smaller than the window"):
        raw.MaxPool(x, along_row(2), ONES, "EXPLICIT", [0, 0, 0, 0, 2, 0, 0, 0])
    with pytest.raises(ow.OpError, match="across channels"):
        raw.MaxPool(x, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")
    with pytest.raises(ow.OpError, match=r"argmax\[0, 0, 0, 0\] = -1 is not in \[0, 3\)"):
        raw.MaxPoolGradWithArgmax(x, row(1), row(-1, dtype=np.int64), along_row(3), ONES, "VALID")
    with pytest.raises(ow.OpError, match="too large"):
        raw.AvgPoolGrad([1, 2**30, 2**30, 1], row(1), [1, 2**30, 2**30, 1], ONES, "VALID")


def test_the_second_derivative_of_a_dilation_needs_only_the_size_of_its_window():
    images, weights = (np.random.default_rng(0).normal(size=shape) for shape in [(1, 3, 4, 2), (2, 2, 2)])

    def routed(filter, grad):
        return raw.Dilation2DBackpropInput(images, filter, grad, [1] * 4, [1] * 4, "SAME")

    def in_graph(filter_shape):
        root = ow.Scope()
        filter, grad = root.placeholder("float64", filter_shape), root.placeholder("float64", images.shape)
        [slope] = ow.gradients([routed(filter, grad)], [grad], [grad])
        return root.graph.run([slope.name], {filter.name: weights, grad.name: images})[0]

    expected = ow.vjp(lambda grad: routed(weights, grad), images)[1](images)[0]
    np.testing.assert_array_equal(in_graph([2, 2, None]), expected, strict=True)
    for shape in None, [None, 2, 2]:
        with pytest.raises(ow.TracerError, match="height and width"):
            in_graph(shape)

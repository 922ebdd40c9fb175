import itertools
from fractions import Fraction

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

LAYOUTS = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.transpose(2, 0, 1),
    "strided": lambda x: x[::-1, ::2],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], x.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 1301, 5), (1100, 1, 7), (2, 3, 2050), (20, 30, 40)])
def test_large_sums_agree_with_numpy_in_any_layout(layout, shape):
    x = LAYOUTS[layout](np.random.default_rng(0).integers(-9, 9, shape).astype(np.float32))
    for count, keep_dims in itertools.product(range(4), (False, True)):
        for axes in itertools.combinations((0, -2, 2), count):
            assert_array_equal(raw.Sum(x, axes, keep_dims), x.sum(axes, keepdims=keep_dims), strict=True)


@pytest.mark.parametrize(("shape", "axes"), [((10**6, 2), 0), ((1000, 2, 1000, 2), (0, 2)), ((2, 10**6), 1)])
def test_long_sums_do_not_drift(shape, axes):
    x = np.full(shape, 0.1, np.float32)
    assert_allclose(raw.Mean(x, axes), 0.1, rtol=1e-5)
    assert_allclose(raw.EuclideanNorm(x, axes), 100, rtol=1e-5)
    assert_allclose(raw.EuclideanNorm(x.ravel()[: 10**6], 0), 100, rtol=1e-5)


def test_narrow_accumulators_are_widened():
    assert raw.Mean(np.ones(100_000, np.float16), 0) == 1
    assert raw.Sum(np.ones(390, bfloat16), 0) == 390
    assert_array_equal(raw.Mean(np.broadcast_to(np.float32([1, 1]), (20_000_000, 2)), 0), [1, 1])
    assert raw.Mean(np.int8([100, 101, 127]), 0) == 109
    assert raw.Mean(np.int32([-4, -3]), 0) == -3


@pytest.mark.parametrize("op", [raw.Mean, raw.Max])
def test_gradient_survives_a_count_that_float16_cannot_hold(op):
    gradient = ow.grad(lambda x: op(x, 0))(np.ones(100_000, np.float16))
    assert_array_equal(gradient, np.float16(1e-5))


def test_nothing_overflows_or_vanishes_on_the_way():
    assert_array_equal(raw.Mean(np.float32([[3e38, 1], [3e38, 2]]), 0), np.float32([3e38, 1.5]))
    sides = np.float32([[3e30, 4e30], [3e-30, 4e-30], [0, 0], [np.inf, 1]])
    assert_allclose(raw.EuclideanNorm(sides, 1), [5e30, 5e-30, 0, np.inf], rtol=1e-6)
    assert raw.EuclideanNorm(np.int8([30, 40]), 0) == 50


def test_identities_and_nan():
    assert raw.Max([-np.inf, -np.inf], 0) == raw.Max(np.zeros(0), 0) == -np.inf
    assert raw.Min(np.zeros(0, np.int8), 0) == 127
    assert np.isnan([raw.Max([1, np.nan], 0), raw.Min([np.nan, 1], 0), raw.Mean(np.zeros(0), 0)]).all()


@pytest.mark.parametrize("repeats", [1, 1000])
def test_the_search_for_an_extreme_passes_over_nan(repeats):
    x = np.tile([[np.nan, 1, 3], [3, np.nan, 1], [np.nan] * 3], repeats)
    assert (raw.ArgMax(x, 1).tolist(), raw.ArgMin(x.T, 0).tolist()) == ([2, 0, 0], [1, 2, 0])
    assert_array_equal(ow.jit(lambda x: np.argmax(x, 1))(x), np.argmax(x, 1))
    assert ow.jit(np.argmin)(x[1]) == 1


def test_product_derivatives_at_zeros():
    assert_array_equal(ow.grad(lambda x: raw.Prod(x, 0))(np.array([0.0, 2])), [2, 0])
    hessian = ow.hessian(lambda x: raw.Prod(x, 0))(np.array([0.0, 0, 3]))
    assert_array_equal(hessian, [[0, 3, 0], [3, 0, 0], [0, 0, 0]])
    ow.check_gradients(lambda x: raw.Prod(x, [0, 1]), np.array([[0.0, 2], [3, 0]]), order=2)


def test_norm_has_zero_gradient_at_zero():
    assert_array_equal(ow.grad(lambda x: raw.EuclideanNorm(x, 0))(np.zeros(2)), [0, 0])


@pytest.mark.parametrize("axes", [2, -3, [1, 1], [1, -1]])
def test_bad_axes_are_refused(axes):
    with pytest.raises(ow.OpError, match="out of range or repeated"):
        raw.Sum(np.ones((2, 3)), axes)


def test_an_index_that_its_dtype_cannot_hold_is_refused():
    with pytest.raises(ow.OpError, match="too long"):
        raw.ArgMax(np.arange(40_000), 0, "int16")


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (300,), (100, 100)])
def test_a_sum_of_everything_is_a_scalar_at_any_size(shape):
    total = raw.Sum(np.ones(shape), np.arange(len(shape)))
    assert type(total) is np.float64
    assert total == np.prod(shape)


@pytest.mark.parametrize("shape", [(3, 4), (1, 5), (5, 1), (2, 3, 4), (1, 3, 1), (2, 1, 130), (2, 2, 3, 2)])
@pytest.mark.parametrize("keep_dims", [False, True])
def test_a_small_sum_is_right_over_every_set_of_axes(shape, keep_dims):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    for chosen in itertools.product([False, True], repeat=len(shape)):
        axes = tuple(axis - len(shape) for axis in range(len(shape)) if chosen[axis])[::-1]
        for laid_out in (x, np.asfortranarray(x), x[::-1]):
            expected = laid_out.sum(axes, keepdims=keep_dims)
            assert_array_equal(raw.Sum(laid_out, list(axes), keep_dims), expected, strict=True)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "int32", "uint8"])
@pytest.mark.parametrize("length", [1, 2, 3, 7, 5000])
def test_a_mean_of_integers_is_exact_where_their_sum_would_wrap_around(dtype, length):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    drawn = np.random.default_rng(0).integers(low, high, (6, length), dtype)
    rows = np.vstack([drawn, np.full((3, length), np.array([[low], [high], [high // 2 + 1]], dtype))])
    expected = [int(Fraction(sum(row), length)) for row in rows.tolist()]
    by_segment = raw.SegmentMean(rows.ravel(), np.repeat(np.arange(len(rows)), length))
    by_row = np.array([raw.Mean(row, 0) for row in rows])
    for found in (raw.Mean(rows, 1), ow.jit(ow.vmap(lambda row: raw.Mean(row, 0)))(rows), by_row, by_segment):
        assert (found.dtype, found.tolist()) == (dtype, expected)

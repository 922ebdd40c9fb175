import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

REDUCTIONS = {"Sum": (np.add, 0), "Prod": (np.multiply, 1), "Max": (np.maximum, -9), "Min": (np.minimum, 9)}


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("shape", [(40, 5), (5000,), (5000, 2), (300, 20, 25)])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_every_size_agrees_with_a_loop(name, shape, is_sorted):
    rng = np.random.default_rng(0)
    data, ids = rng.choice(np.float32([-1, 1]), shape), rng.choice([-1, 0, 1, 3], shape[0])
    ids = np.sort(ids) if is_sorted else ids
    ufunc, start = REDUCTIONS[name]
    result = getattr(raw, f"UnsortedSegment{name}")(data, ids, 4)
    for segment in (0, 1, 3):
        assert_array_equal(result[segment], ufunc.reduce(data[ids == segment], initial=start))
    assert_array_equal(result[2], start if abs(start) < 9 else np.sign(start) * np.finfo(np.float32).max)


@pytest.mark.parametrize("shape", [(200_000,), (200_000, 2)])
def test_long_segments_do_not_drift(shape):
    data, ids = np.full(shape, 0.1, np.float32), np.arange(shape[0]) % 2
    assert_allclose(raw.UnsortedSegmentSum(data, ids, 2), 10_000, rtol=1e-6)
    assert_allclose(raw.SegmentMean(data, np.sort(ids)), 0.1, rtol=1e-6)


def test_means_do_not_overflow():
    assert raw.SegmentMean(np.float32([3e38, 3e38]), [0, 0]) == np.float32(3e38)
    assert raw.SegmentMean(np.int8([100, 102]), [0, 0]) == 101


def test_extremes_keep_infinity_and_nan():
    result = raw.UnsortedSegmentMax(np.float16([-np.inf, np.nan, 1]), [0, 1, 1], 3)
    assert_array_equal(result, np.float16([-np.inf, np.nan, -65504]))


def test_product_is_smooth_at_zeros():
    ids = [0, 0, 1, 1, 1, 2, 2, 2, -1]
    data = np.array([0, 2j, 0, 0, 3, 0, 0, 0, 0])
    ow.check_gradients(lambda x: raw.UnsortedSegmentProd(x, ids, 3), data, order=2)


def test_dropped_rows_get_no_gradient():
    assert_array_equal(ow.vjp(lambda x: raw.UnsortedSegmentSum(x, [-1], 0), np.ones(1))[1](np.ones(0))[0], [0])


def test_vmap_keeps_each_examples_ids_apart():
    mapped = ow.vmap(lambda ids: raw.UnsortedSegmentSum([1.0, 2.0], ids, 2))
    assert_array_equal(mapped(np.array([[1, 1], [-1, 0]])), [[0, 3], [2, 0]])
    with pytest.raises(ow.OpError, match="less than"):
        mapped(np.array([[0, 2], [0, 0]]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: raw.SegmentSum([1.0], [2**60]),
        lambda: raw.UnsortedSegmentMax([1.0], [0], 2**60),
        lambda: raw.DenseBincount([1], 2**60, []),
    ],
)
def test_impossible_sizes_are_refused(call):
    with pytest.raises(ow.OpError, match="too large"):
        call()


def test_large_integers_are_counted_exactly():
    assert_array_equal(raw.Bincount([0, 0], 1, [2**60, 1]), [2**60 + 1])
    assert_array_equal(raw.HistogramFixedWidth([0, 2**60 + 1, 2**60 + 2], [2**60, 2**60 + 3], 3), [1, 1, 1])


@pytest.mark.parametrize("skew", [1, 6])
@pytest.mark.parametrize(("name", "ufunc"), [("Add", np.add), ("Sub", np.subtract), ("Max", np.maximum)])
def test_many_wide_updates_are_combined_in_order(name, ufunc, skew):
    random = np.random.default_rng(0)
    rows = (random.random(3000) ** skew * 1500).astype(np.int32)
    tensor, updates = random.standard_normal((1500, 48), np.float32), random.standard_normal((3000, 48), np.float32)
    expected = tensor.copy()
    ufunc.at(expected, rows, updates)
    np.testing.assert_array_equal(getattr(raw, f"TensorScatter{name}")(tensor, rows[:, None], updates), expected)


@pytest.mark.parametrize(("name", "reduce", "empty"), [("Max", np.max, 0), ("Min", np.min, 0), ("Prod", np.prod, 1)])
def test_many_short_segments_of_wide_rows(name, reduce, empty):
    random = np.random.default_rng(0)
    ids, data = np.sort(random.integers(0, 500, 900)), random.normal(size=(900, 4, 8))
    data[7, 0, 0] = np.nan
    expected = [reduce(data[ids == at], 0) if at in ids else np.full((4, 8), empty) for at in range(ids[-1] + 1)]
    assert_allclose(getattr(raw, f"Segment{name}")(data, ids), expected, rtol=1e-14)

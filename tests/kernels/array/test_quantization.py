import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

VALUES = np.linspace(-3, 5, 101, dtype=np.float32)


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
@pytest.mark.parametrize("dtype", ["qint8", "qint16", "qint32"])
def test_a_round_trip_is_within_one_level(dtype, mode):
    levels, low, high = ops.quantize_v2(VALUES, -3.0, 5.0, dtype, mode)
    step = (high - low) / (2.0 ** (8 * levels.itemsize) - 1)
    np.testing.assert_allclose(ops.dequantize(levels, low, high, mode), VALUES, rtol=0, atol=step + 1e-6)


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
def test_values_beyond_the_range_saturate(mode):
    levels = ops.quantize_v2(np.float32([-np.inf, -1e30, 1e30, np.inf]), -1.0, 1.0, "qint32", mode).output
    assert levels.tolist() == [-(2**31), -(2**31), 2**31 - 1, 2**31 - 1]


def test_min_first_works_for_each_channel():
    together = ops.quantize_v2(np.stack([VALUES, VALUES]), [-3.0, -1.0], [5.0, 2.0], "quint8", "MIN_FIRST", axis=0)
    np.testing.assert_array_equal(together.output[1], ops.quantize_v2(VALUES, -1.0, 2.0, "quint8", "MIN_FIRST").output)


def test_many_pixels_are_rounded_like_few():
    pixels, ends = np.resize(VALUES, (48, 100, 3)), ([-1.0, 0.0, -2.0], [1.0, 0.0, 4.0])
    by_row = [ops.fake_quant_with_min_max_vars_per_channel(row, *ends) for row in pixels]
    np.testing.assert_array_equal(ops.fake_quant_with_min_max_vars_per_channel(pixels, *ends), by_row)


def test_a_range_that_is_not_given_does_not_stop_the_gradient():
    _, pullback = ow.vjp(lambda x: ops.quantize_and_dequantize_v4(x, 0.0, 0.0), VALUES)
    np.testing.assert_array_equal(pullback(VALUES)[0], VALUES)


def test_an_unset_range_gives_zero_and_passes_the_gradient():
    result, pullback = ow.vjp(lambda x: ops.fake_quant_with_min_max_vars(x, 0.0, 0.0), VALUES)
    assert not result.any()
    np.testing.assert_array_equal(pullback(VALUES)[0], VALUES)


def test_a_reversed_range_is_refused():
    with pytest.raises(ow.OpError, match="min must be less than max"):
        ops.fake_quant_with_min_max_vars(VALUES, 2.0, 1.0)

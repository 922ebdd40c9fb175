import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw


@pytest.mark.parametrize("bounds", [(2**62, 2**62 + 5, 2), (-(2**63), 2**63 - 1, 2**63 - 1), (5, -(2**60), -(2**59))])
def test_integer_ranges_are_exact(bounds):
    assert raw.Range(*bounds).tolist() == list(range(*bounds))


@pytest.mark.parametrize(("dtype", "limit", "length"), [(np.float32, 0.3, 3), (np.float16, 1.0, 10)])
def test_a_float_range_stops_short_of_its_limit(dtype, limit, length):
    assert len(raw.Range(dtype(0), dtype(limit), dtype(0.1))) == length


def test_a_span_may_exceed_the_dtype():
    assert_allclose(raw.Range(*np.float32([-3e38, 3e38, 2.5e38])), [-3e38, -5e37, 2e38], rtol=1e-6)
    assert_array_equal(raw.LinSpace(-1e308, 1e308, 3), [-1e308, 0, 1e308])


@pytest.mark.parametrize("bounds", [(0.0, np.inf, 1.0), (0.0, np.nan, 1.0), (0.0, 1.0, 1e-300), (0, 2**62, 1)])
def test_endless_ranges_are_refused(bounds):
    with pytest.raises(ow.OpError):
        raw.Range(*bounds)


def test_range_gradient():
    assert ow.grad(lambda start, step: raw.Sum(raw.Range(start, 3.5, step), 0), (0, 1))(0.0, 1.0) == (4, 6)

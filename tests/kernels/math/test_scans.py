import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw


def test_running_product_gradient_at_a_zero():
    assert_array_equal(ow.grad(lambda x: raw.Sum(raw.Cumprod(x, 0), 0))(np.array([2.0, 0, 3])), [1, 8, 0])


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
class TestEachDirection:
    def test_running_product_is_smooth_at_zeros(self, exclusive, reverse):
        ow.check_gradients(lambda x: raw.Cumprod(x, 0, exclusive, reverse), np.array([2j, 0, 3, 0, 1 - 1j]), order=2)

    def test_long_running_sums_do_not_drift(self, exclusive, reverse):
        counts = np.arange(200_001) + (not exclusive)
        result = raw.Cumsum(np.full((2, len(counts)), 0.1, np.float32), 1, exclusive, reverse)
        assert_allclose(result[1], 0.1 * (counts[::-1] if reverse else counts), rtol=2e-5)


def test_long_logsumexp_does_not_drift():
    assert_allclose(raw.CumulativeLogsumexp(np.zeros(50_000, np.float32), 0), np.log(np.arange(1, 50_001)), atol=1e-4)


def test_logsumexp_gradient_with_masked_and_huge_entries():
    x = np.array([-np.inf, -np.inf, 1e8, -np.inf, 1e8])
    _, pullback = ow.vjp(lambda x: raw.CumulativeLogsumexp(x, 0), x)
    assert_allclose(pullback(np.array([0.0, 0, 0, 0, 1]))[0], [0, 0, 0.5, 0, 0.5])


@pytest.mark.parametrize("length", range(10))
def test_recurrence_matches_a_loop(length):
    factors, terms = np.random.default_rng(length).normal(size=(2, length))
    expected = [0.0]
    for factor, term in zip(factors, terms, strict=True):
        expected.append(factor * expected[-1] + term)
    assert_allclose(raw.LinearRecurrence(factors, terms, 0), expected[:-1])

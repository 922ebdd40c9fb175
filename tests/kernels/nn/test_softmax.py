import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import opwright as ow
from opwright_ops import raw

LOSSES = [
    lambda logits: raw.SparseSoftmaxCrossEntropyWithLogits(logits, [0]).loss,
    lambda logits: raw.SoftmaxCrossEntropyWithLogits(logits, [[1.0, 0.0]]).loss,
]


@pytest.mark.parametrize("loss", LOSSES)
def test_large_and_masked_logits(loss):
    assert_allclose(loss(np.float32([[1e8, 1e8]])), 0.693147, 1e-6)
    assert loss(np.float32([[3, -np.inf]])) == 0
    assert np.isnan(loss(np.float32([[3, np.nan]])))


@pytest.mark.parametrize("loss", LOSSES)
def test_hessian_at_equal_logits(loss):
    hessian = ow.hessian(lambda logits: raw.Sum(loss(logits), 0))(np.zeros((1, 2)))
    assert_allclose(hessian.reshape(2, 2), [[0.25, -0.25], [-0.25, 0.25]])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 5), (40, 5), (40, 1), (40, 50)])
def test_any_number_of_rows_in_any_layout(shape, order):
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=shape).copy(order), rng.integers(0, shape[1], shape[0])
    logs, one_hot = special.log_softmax(logits, 1), np.eye(shape[1])[labels]
    assert_allclose(raw.Softmax(np.stack([logits] * 2)), np.exp([logs] * 2))
    assert_allclose(raw.LogSoftmax(logits), logs)
    for loss, backprop in (
        raw.SparseSoftmaxCrossEntropyWithLogits(logits, labels),
        raw.SoftmaxCrossEntropyWithLogits(logits, one_hot),
    ):
        assert_allclose(loss, -(logs * one_hot).sum(1))
        assert_allclose(backprop, np.exp(logs) - one_hot)


def test_a_long_row_sums_to_one():
    assert_allclose(raw.Softmax(np.zeros((300_000, 2), np.float32).T).sum(1, np.float64), 1, 1e-6)

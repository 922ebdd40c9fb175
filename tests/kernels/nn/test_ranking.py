import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opwright as ow
from opwright_ops import raw


@pytest.mark.parametrize("k", [1, 2, 40, 300])
@pytest.mark.parametrize("values", [np.arange(1e5), [-np.inf, 0, 1, np.inf, np.nan], np.int8([-128, 0, 127])])
def test_top_k_is_the_start_of_a_stable_sort(values, k):
    x = np.random.default_rng(0).choice(values, (3, 300))
    expected = [
        sorted(range(300), key=lambda at: -np.inf if np.isnan(row[at]) else -min(float(row[at]), 1e300))[:k]
        for row in x
    ]
    top = raw.TopKV2(x, k)
    assert_array_equal(top.indices, expected)
    assert_array_equal(top.values, np.take_along_axis(x, top.indices, 1))


def test_indices_must_fit_their_dtype():
    with pytest.raises(ow.OpError, match="do not fit in int16"):
        raw.TopKV2(np.zeros(40_000), 1, index_type="int16")


def test_unranked_targets_are_never_in_the_top():
    predictions = np.float32([[1, 2], [1, 2], [np.inf, 2], [1, 2]])
    assert_array_equal(raw.InTopKV2(predictions, [-1, 2, 0, 0], 2), [False, False, False, True])

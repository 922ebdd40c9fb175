import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


def test_a_cell_clip_beyond_float16_clips_nothing():
    one, unused, w = np.ones((1, 1), np.float16), [np.zeros(1, np.float16)] * 3, np.ones((2, 4), np.float16)

    def state(previous, clip):
        return ops.lstm_block_cell(one, previous, one, w, *unused, w[0], cell_clip=clip).cs[0, 0]

    assert ow.value_and_grad(state)(one * 100, 1e6) == ow.value_and_grad(state)(one * 100, -1.0)


def test_the_state_of_a_cell_does_not_broadcast():
    x, w = np.ones((2, 1)), np.ones((2, 4))
    rest = x[:1], x, w, *[np.zeros(1)] * 3, w[0]
    for call in lambda: ops.lstm_block_cell(x, *rest), lambda: ops.block_lstm(1, x[None], *rest):
        with pytest.raises(ow.OpValueError, match="one shape"):
            call()

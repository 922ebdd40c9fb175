import numpy as np

import opwright as ow
import opwright_ops as ops


def test_a_loop_returns_its_state_and_not_what_it_captured():
    def count(limit):
        return ops.raw.While([np.int32(0)], lambda i: i < limit, lambda i: [i + 1])

    assert ow.jit(count)(np.int32(3)) == [3]

"""A small call agrees with a large one, and its result shares no memory with what a kernel has cached."""

import numpy as np
import pytest

import opwright_ops as ops

# Each treats the images of a batch alike, and keeps them in order.
CALLS = {
    "tile": lambda x: ops.tile(x, [1, 2, 1, 1]),
    "roll": lambda x: ops.roll(x, [1, -1], [1, 2]),
    "mirror_pad": lambda x: ops.mirror_pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]], "REFLECT"),
    "space_to_depth": lambda x: ops.space_to_depth(x, 2),
    "depth_to_space": lambda x: ops.depth_to_space(x, 2),
    "bias_add": lambda x: ops.bias_add(x, np.arange(4).astype(x.dtype), "NCHW"),
    "max_pool": lambda x: ops.max_pool(x, [1, 3, 2, 1], [1, 1, 1, 1], "SAME"),
    "one_hot": lambda x: ops.one_hot(x.astype(np.int64), 3, 1.0, 0.0, 2),
    "select": lambda x: ops.select_v2(x > 0, x, -x),
}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.int64, np.float32])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_one_image_comes_out_as_it_does_in_a_large_batch(call, dtype, order):
    batch = np.random.default_rng(0).integers(-3, 4, (200, 4, 2, 4)).astype(dtype)
    expected = call(batch)[:1]
    for _ in range(2):
        result = call(batch[:1].copy(order))
        np.testing.assert_array_equal(result, expected, strict=True)
        result[...] = 9


@pytest.mark.parametrize("rows", [2, 200])
def test_finite_numbers_whose_squares_overflow_are_finite(rows):
    predictions = np.tile(np.float32([3e38, 1e30]), (rows, 1))
    predictions[0, 1] = np.inf
    targets = np.zeros(rows, np.int32)
    assert ops.in_top_k(predictions[1:], targets[1:], 1).all()
    assert ops.in_top_k(predictions, targets, 2).tolist() == [False] + [True] * (rows - 1)

"""The array ops where other libraries have gone wrong, and on the paths that only large inputs take."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from tests.memory import traced_memory

MATRIX = np.arange(12.0).reshape(3, 4)
SCATTERS = [getattr(ops, f"tensor_scatter_{kind}") for kind in ("update", "add", "sub", "max", "min")]


@pytest.mark.parametrize("index", [3, -1, 2**32, -(2**63)])
@pytest.mark.parametrize("params", [MATRIX, np.asfortranarray(MATRIX)])
def test_an_index_out_of_range_is_an_error(params, index):
    calls = [
        lambda: ops.gather(params, [0, index]),
        lambda: ops.gather_v2(params.T, [0, index], 1),
        lambda: ops.gather_v2(params.T[:2], [0, index], 1, batch_dims=1),
        lambda: ops.gather_nd(params, [[0, 0], [index, 0]]),
        lambda: ops.scatter_nd([[0], [index]], MATRIX[:2], [3, 4]),
        *(lambda scatter=scatter: scatter(params, [[0], [index]], MATRIX[:2]) for scatter in SCATTERS),
    ]
    for call in calls:
        with pytest.raises(IndexError, match=rf"indices\[1\] = \[?{index}") as caught:
            call()
        assert isinstance(caught.value, ow.OpError)


def test_a_coordinate_does_not_spill_into_the_next_row():
    with pytest.raises(ow.OpError, match=r"\[0, 4\] is outside an array of shape \(3, 4\)"):
        ops.gather_nd(MATRIX, [[0, 4]])


def test_positions_past_32_bits():
    huge = np.broadcast_to(np.array([[1], [2]], np.int8), (2, 2**33))
    far = 2**33 - 1
    assert ops.gather_nd(huge, [[1, far]]).tolist() == [2]
    assert ops.gather_v2(huge, [far], 1).tolist() == [[1], [2]]
    assert ops.slice(huge, [1, far], [1, -1]).tolist() == [[2]]
    assert ops.strided_slice(huge, [0, 0], [1, far], [1, 2**32]).tolist() == [[1, 1]]
    assert ops.unravel_index([2**33 + 5], [2, 2**33]).tolist() == [[1], [5]]
    assert ops.size(huge, "int64") == 2**34
    for call in (ops.shape, ops.size, lambda x: ops.shape_n([x])):
        with pytest.raises(ow.OpError, match="int32"):
            call(huge)


def test_narrow_positions_unravel_into_a_size_that_they_could_not_count():
    dims = np.array([2**20, 2**20], np.int32)
    assert ops.unravel_index(np.int32(2**20 + 3), dims).tolist() == [1, 3]


@pytest.mark.parametrize(
    "call",
    [
        lambda n: ops.fill([n, n], 1.0),
        lambda n: ops.empty([n, n], "float32"),
        lambda n: ops.tile(MATRIX, [n, n]),
        lambda n: ops.pad(MATRIX, [[0, n], [n, 0]]),
        lambda n: ops.scatter_nd([[0, 0]], [1.0], [n, n]),
        lambda n: ops.one_hot(np.zeros(2**16, np.int8), n, 1.0, 0.0),
        lambda n: ops.matrix_diag_v3([1.0], n, -1, -1, 0.0),
        lambda n: ops.strided_slice_grad([n, n], [0, 0], [1, 1], [1, 1], [[1.0]]),
        lambda n: ops.space_to_batch_nd(np.ones((1, 1, 1)), [1, 1], [[0, n], [0, n]]),
        lambda n: ops.dynamic_stitch([[n]], [np.ones((1, 2**16))]),
    ],
)
def test_an_impossible_size_is_refused(call):
    with pytest.raises(ow.OpError, match="too large"):
        call(2**30)


def test_narrow_floats_are_scattered_in_a_wider_type():
    ones, first = np.ones(5000, np.float16), np.zeros((5000, 1), np.int32)
    assert ops.scatter_nd(first, ones, np.array([1], np.int32)) == 5000
    assert ops.tensor_scatter_sub(ones[:1] * 0, first, ones) == -5000
    assert ow.grad(lambda x: ops.sum(ops.gather(x, first[:, 0]), 0))(ones[:1]) == 5000
    assert ow.grad(lambda x: ops.sum(ops.tile(x, [5000]), 0))(ones[:1]) == 5000


@pytest.mark.parametrize("scatter", [ops.tensor_scatter_max, ops.tensor_scatter_min])
def test_a_scattered_extremum_keeps_nan(scatter):
    assert np.isnan(scatter([np.nan, 1.0], [[0], [1], [1]], [1.0, np.nan, 1.0])).all()


def test_only_the_update_that_stays_has_a_gradient():
    def updated(updates):
        return ops.sum(ops.tensor_scatter_update(np.zeros(2), [[1], [0], [1]], updates), 0)

    def stitched(first, second):
        return ops.sum(ops.dynamic_stitch([[1, 0], [1]], [first, second]), 0)

    assert ow.grad(updated)(np.ones(3)).tolist() == [0, 1, 1]
    assert [g.tolist() for g in ow.grad(stitched, (0, 1))(np.ones(2), np.ones(1))] == [[0, 1], [1]]


@pytest.mark.parametrize(
    "call",
    [
        lambda filler: ops.pad_v2([1.0], [[0, 1]], filler),
        lambda filler: ops.one_hot(1, 2, filler, 0.0),
        lambda filler: ops.one_hot(0, 2, 0.0, filler),
        lambda filler: ops.reshape(ops.matrix_diag_v3([1.0], 0, 1, 2, filler), [2]),
    ],
)
def test_the_gradient_of_a_filler_ignores_the_cotangents_of_other_elements(call):
    assert ow.vjp(call, 5.0)[1](np.array([np.inf, 3.0])) == (3.0,)


def test_a_matrix_band_zeroes_nan_outside_it():
    assert ops.matrix_band_part([[1.0, np.nan], [np.inf, 2.0]], 0, 0).tolist() == [[1, 0], [0, 2]]


@pytest.mark.parametrize("repeats", [1, 100])
def test_unique_joins_the_zeros_and_keeps_each_nan(repeats):
    y, idx, count = ops.unique_with_counts(np.tile([3.0, -0.0, np.nan, 0.0], repeats))
    np.testing.assert_array_equal(y, [3, 0] + [np.nan] * repeats)
    assert idx[:4].tolist() == [0, 1, 2, 1]
    assert count.tolist() == [repeats, 2 * repeats] + [1] * repeats
    assert ops.list_diff(np.tile([np.nan, 0.0], repeats), [np.nan, -0.0]).idx.tolist() == [*range(0, 2 * repeats, 2)]


@pytest.mark.parametrize("width", [1, 7, 300])
def test_large_scatters_agree_with_numpy(width):
    rng = np.random.default_rng(0)
    tensor, updates = rng.integers(99, size=(50, width)), rng.integers(99, size=(400, width))
    rows = rng.integers(50, size=400)
    for scatter, ufunc in zip(SCATTERS[1:], (np.add, np.subtract, np.maximum, np.minimum), strict=True):
        expected = tensor.copy()
        ufunc.at(expected, rows, updates)
        np.testing.assert_array_equal(scatter(np.asfortranarray(tensor), rows[:, None], updates), expected)


def test_large_borders_bands_and_one_hots_agree_with_numpy():
    x, widths = np.random.default_rng(0).normal(size=(130, 140)), [[3, 5], [2, 0]]
    np.testing.assert_array_equal(ops.pad_v2(x, widths, 7.0), np.pad(x, widths, constant_values=7))
    band = ops.matrix_diag_part_v3(x, [-9, 20], 0.0)
    np.testing.assert_array_equal(ops.matrix_diag_v3(band, [-9, 20], 130, 140, 0.0), np.tril(np.triu(x, -9), 20))
    labels = np.arange(-2, 98).reshape(10, 10)
    np.testing.assert_array_equal(ops.one_hot(labels, 90, True, False, 1), labels[:, None] == np.arange(90)[:, None])


def test_looking_up_a_shared_table_under_vmap_does_not_repeat_it():
    table, rows = np.ones((10_000, 16)), np.zeros((500, 3), np.int32)
    gradient = ow.grad(lambda table: ops.sum(ow.vmap(lambda row: ops.gather_v2(table, row, 0))(rows), [0, 1, 2]))
    assert gradient(table)[0, 0] == rows.size
    with traced_memory() as memory:
        gradient(table)
    assert memory.peak < 4 * table.nbytes


def test_each_example_of_a_vmap_has_its_own_sequence_lengths():
    sequences, lengths = np.arange(12).reshape(2, 3, 2), np.array([[3, 1], [0, 2]])

    def reverse(x, lengths):
        return ops.reverse_sequence(x, lengths, seq_dim=0, batch_dim=1)

    np.testing.assert_array_equal(ow.vmap(reverse)(sequences, lengths), list(map(reverse, sequences, lengths)))


def test_strings_are_filled_with_the_empty_string():
    assert ops.pad(["a"], [[1, 0]]).tolist() == [b"", b"a"]
    assert ops.matrix_diag(["a", "b"]).tolist() == [[b"a", b""], [b"", b"b"]]
    assert ops.gather_nd(["a"], [[1]], "IGNORE").tolist() == [b""]
    assert ops.dynamic_stitch([[1]], [["a"]]).tolist() == [b"", b"a"]


@pytest.mark.parametrize("passing", [ops.identity, ops.snapshot, ops.stop_gradient, lambda x: ops.identity_n([x])[0]])
def test_handles_pass_through(passing):
    variable = ops.var_handle_op("float64", [])
    ops.assign_variable_op(variable, 2.0)
    assert ops.read_variable_op(passing(variable), "float64") == 2.0
    assert ops.tensor_list_length(passing(ops.tensor_list_from_tensor(MATRIX, [4]))) == 3


@pytest.mark.parametrize("passing", [ops.identity, ops.snapshot, lambda x: ops.ensure_shape(x, [])])
def test_the_gradient_of_a_tensor_list_passes_through(passing):
    def second(x):
        return ops.tensor_list_get_item(passing(ops.tensor_list_from_tensor(x, [])), 1, [], "float64")

    assert ow.grad(second)(np.ones(3)).tolist() == [0, 1, 0]


def test_copies_share_no_memory_and_identity_makes_none():
    large = np.zeros(2**20)
    assert not np.shares_memory(ops.snapshot(large), large)
    assert not np.shares_memory(ops.deep_copy(large), large)
    assert np.shares_memory(ops.identity(large), large)


def test_prevent_gradient_gives_its_reason():
    with pytest.raises(ow.OpError, match=r"PreventGradient.*it is an estimate"):
        ow.grad(lambda x: ops.prevent_gradient(x, "it is an estimate"))(1.0)


def test_check_numerics_says_what_it_found_and_where():
    with pytest.raises(ow.OpError, match=r"loss: the array holds NaN and -Inf$"):
        ops.check_numerics([np.nan, 1.0, -np.inf], "loss")
    _, pullback = ow.vjp(lambda x: ops.check_numerics_v2(x, "loss"), 1.0)
    assert pullback(np.float64(2.0)) == (2.0,)
    with pytest.raises(ow.OpError, match=r"the gradient of loss: the array holds \+Inf"):
        pullback(np.float64(np.inf))


@pytest.mark.parametrize("move", [ops.space_to_depth, ops.depth_to_space])
def test_depth_layouts_agree(move):
    nhwc = np.arange(2 * 2 * 4 * 16).reshape(2, 2, 4, 16)

    def vectorised(x):
        return x.reshape(*x.shape[:3], -1, 4).transpose(0, 3, 1, 2, 4)

    expected = move(nhwc, 2)
    np.testing.assert_array_equal(move(nhwc.transpose(0, 3, 1, 2), 2, "NCHW"), expected.transpose(0, 3, 1, 2))
    np.testing.assert_array_equal(move(vectorised(nhwc), 2, "NCHW_VECT_C"), vectorised(expected))


@pytest.mark.parametrize(
    ("call", "good", "bad", "cause"),
    [
        (lambda x: ops.concat_v2([MATRIX, x], 0), MATRIX, MATRIX.astype("float32"), "never promoted"),
        (lambda count: ops.concat_v2([MATRIX] * count, 0), 2, 1, "at least 2"),
        (lambda count: ops.dynamic_stitch([np.array([0], "int32")] * count, [MATRIX[0, :1]]), 1, 2, "has 2 items"),
        (lambda axis: ops.squeeze(MATRIX[None, None], [axis]), 1, True, "expected list"),
        (lambda count: ops.split(0, MATRIX[:0], count), 2, 2**40, "a list holds at most"),
        (lambda end: ops.strided_slice(MATRIX, np.array([0]), end, [1]), [1], np.array([1], "int32"), "never promoted"),
    ],
)
def test_a_good_call_does_not_clear_the_way_for_a_bad_one(call, good, bad, cause):
    np.testing.assert_array_equal(call(good), call(good))
    with pytest.raises(ow.OpError, match=cause):
        call(bad)


@pytest.mark.parametrize("dtype", ["int8", "complex128"])
def test_large_images_are_rearranged_as_their_examples_are(dtype):
    images = np.random.default_rng(0).integers(99, size=(8, 4, 6, 12)).astype(dtype)
    for move in (ops.space_to_depth, ops.depth_to_space):
        np.testing.assert_array_equal(move(images, 2), np.concatenate([move(one[None], 2) for one in images]))
    blocks = ops.space_to_batch(images, [[0, 0], [0, 0]], 2)
    np.testing.assert_array_equal(blocks[8:16], images[:, ::2, 1::2])
    np.testing.assert_array_equal(ops.batch_to_space(blocks, [[0, 0], [0, 0]], 2), images)

"""What sparse and ragged ops refuse, and what they do with shapes too large to hold."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

MATRIX = ([[0, 1], [1, 0]], [1.0, 2.0], [2, 2])
OUTSIDE = ([[0, 2], [1, 0]], [1.0, 2.0], [2, 2])
WIDER = ([[0, 1]], [1.0], [2, 3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.sparse_reorder([[0, 1]], [1.0, 2.0], [2, 2]), "a row for each value"),
        (lambda: ops.sparse_concat(*map(list, zip(MATRIX, WIDER, strict=True)), 0), "differ outside axis 0"),
        (lambda: ops.sparse_slice(*MATRIX, [0, 0], [1, -1]), "must not be negative"),
        (lambda: ops.sparse_split(0, *MATRIX, 3), "cannot be split into 3"),
        (lambda: ops.sparse_add(*MATRIX, *WIDER, 0.0), "one shape"),
        (lambda: ops.sparse_reduce_sum(*OUTSIDE, 1), r"indices\[0\] = \[0, 2\] is outside"),
        (lambda: ops.sparse_reduce_sum(*MATRIX, 2), "out of range"),
        (lambda: ops.sparse_tensor_dense_mat_mul(*OUTSIDE, np.eye(2)), "is outside"),
        (lambda: ops.sparse_tensor_dense_mat_mul(*MATRIX, np.eye(3)), "cannot multiply"),
        (lambda: ops.sparse_dense_cwise_mul(*MATRIX, np.ones(3)), "does not broadcast"),
        (lambda: ops.sparse_bincount([[0, 0]], [-1], [1, 1], 3, []), "must not be negative"),
        (lambda: ops.ragged_bincount([0, 2], [0, 1], 3, [1.0]), "weights must be empty or have the shape"),
        (lambda: ops.ragged_count_sparse_output([0, 1], [-1], [], False), "must not be negative"),
        (lambda: ops.sparse_count_sparse_output([[2, 0]], [1], [2, 2], [], False), r"is not in \[0, 2\)"),
        (lambda: ops.ragged_tensor_to_tensor(-1, [1, 2], 0, [[0, 1]], ["ROW_SPLITS"]), "divide the 2 values"),
        (lambda: ops.edit_distance([[1, 0]], [7], [1, 1], [[0, 0]], [7], [1, 1]), "is outside"),
        (lambda: ops.sparse_cross_v2([[[1, 0], [0, 0]]], [["a", "b"]], [[2, 1]], [], "+"), "SparseReorder"),
        (lambda: ops.sparse_cross_v2([], [], [], [[["a"]], [["b"], ["c"]]], "+"), "one number of rows"),
        (lambda: ops.sparse_cross_v2([], [], [], [np.zeros((1, 2**16), int)] * 4, "+"), "large|memory"),
        (lambda: ops.ragged_gather([[0, 1, 3]], [1, 2, 3], [2], 1), r"not in \[0, 2\)"),
        (lambda: ops.ragged_tensor_to_sparse([[0, 2, 1, 3]], [1, 2, 3]), "splits must rise"),
        (lambda: ops.ragged_tensor_from_variant(ops.ragged_tensor_to_variant([], [1], False), 0, 0, "bool"), "of bool"),
        (lambda: ops.unicode_decode([b"a", b"\xff"], "UTF-8", "strict"), "string 1 is not valid"),
        (lambda: ops.unicode_decode(["a"], "zlib"), "not a known encoding"),
        (lambda: ops.unicode_encode([0xD800], [0, 1], "UTF-8", "strict"), "not valid"),
        (lambda: ops.substr(["abc", "a"], 2, 1), "the start 2 is outside b'a'"),
        (lambda: ops.unsorted_segment_join(["a"], [-1], 2), r"not in \[0, 2\)"),
        (lambda: ops.lookup_table_find(ops.mutable_dense_hash_table(0, "int64"), [0], 1), "cannot be used as keys"),
        (lambda: ops.mutable_dense_hash_table(0, "int64", initial_num_buckets=6), "power of two"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises(ow.OpError, match=message):
        call()


def test_the_dense_shape_is_never_built():
    huge = ([[2**40, 5], [2**40, 2**41], [7, 1]], [1.0, 2.0, 4.0], [2**50, 2**50])
    indices, values, shape = ops.sparse_reduce_sum_sparse(*huge, 1)
    assert (indices.tolist(), values.tolist(), shape.tolist()) == ([[7], [2**40]], [4, 3], [2**50])
    assert ops.sparse_add(*huge, *huge, 0.0).sum_values.tolist() == [8, 2, 4]

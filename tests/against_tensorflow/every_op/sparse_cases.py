"""Cases for sparse and ragged arrays."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, NO_NAN, Pair, case
from tests.against_tensorflow.every_op.text_cases import WORDS

ITEMS = "float32 int64 string bool"
NUMBERS = "float32 float64 int32 complex64"
REALS = "float32 float64 int32"


def draw_sparse(draw, *shape, is_ordered=True, **limits):
    shape = shape or (draw.rows, 3, 5)
    indices = np.argwhere(draw.random.random(shape) < 0.3)
    indices = indices if is_ordered else indices[draw.permutation(len(indices))]
    return indices, draw(len(indices), **limits), np.array(shape)


def draw_splits(draw, rows):
    return np.concatenate([[0], draw.indices(4, rows).cumsum()])


def draw_ragged(draw, ragged_rank, *item_shape):
    splits = [draw_splits(draw, draw.rows)]
    while len(splits) < ragged_rank:
        splits.append(draw_splits(draw, splits[-1][-1]))
    return splits, draw(splits[-1][-1], *item_shape)


@case("SparseReorder", dtypes=ITEMS)
def reorder(op, draw):
    indices, values, shape = draw_sparse(draw, is_ordered=False)
    op(indices, values, shape)
    op(indices * 2**40, values, shape * 2**40)


@case("SparseConcat", dtypes=ITEMS)
def concatenate(op, draw):
    for axis in (0, 1, -1):
        op(*map(list, zip(*(draw_sparse(draw) for _ in range(3)), strict=True)), axis)


@case("SparseSlice", dtypes=ITEMS)
def take_slice(op, draw):
    for start, size in (([1, 0, 2], [draw.rows, 2, 9]), ([0, 4, 0], [2, 2, 2])):
        op(*draw_sparse(draw), np.array(start), np.array(size))


@case("SparseSplit", dtypes=ITEMS)
def split(op, draw):
    for axis, count in ((0, 2), (-1, 3), (1, 1)):
        op(np.array(axis), *draw_sparse(draw), count)


@case("SparseAdd", dtypes=NUMBERS)
def add(op, draw):
    for threshold in (0, 2):
        op(*draw_sparse(draw), *draw_sparse(draw), draw.scalar(threshold).real)


@case("SparseSparseMaximum SparseSparseMinimum", dtypes=REALS, special=NO_NAN)
def take_extremes(op, draw):
    op(*draw_sparse(draw), *draw_sparse(draw))


@case("SparseTensorDenseAdd", dtypes=NUMBERS)
def add_to_dense(op, draw):
    op(*draw_sparse(draw, is_ordered=False), draw(draw.rows, 3, 5))


@case("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", dtypes=NUMBERS, ulps=4)
def combine_with_dense(op, draw):
    for shape in ((draw.rows, 3, 5), (3, 1), (1,)):
        op(*draw_sparse(draw), draw.plain(*shape, low=1))


@case("SparseTensorDenseMatMul", dtypes=f"{NUMBERS} float16", ulps=16, floor=LARGEST, special=FINITE)
def multiply_matrices(op, draw):
    op(*draw_sparse(draw, draw.rows, 7, is_ordered=False), draw(7, 3))
    op(*draw_sparse(draw, 7, draw.rows), draw(40, 7), True, True)
    op(*draw_sparse(draw, 1, 1), draw(1, 1))


@case("SparseReduceSum SparseReduceSumSparse", dtypes=NUMBERS, ulps=64, floor=16, special=FINITE)
@case("SparseReduceMax SparseReduceMaxSparse", dtypes=REALS, special=NO_NAN)
def reduce(op, draw):
    for axes, keep_dims in ((1, False), ([-1, 1], True), ([], False), ([0, 1, 2], False)):
        op(*draw_sparse(draw, is_ordered=False), np.array(axes, np.int32), keep_dims)


@case("SparseSoftmax", dtypes="float32 float64", ulps=16, special=FINITE)
def softmax(op, draw):
    op(*draw_sparse(draw, is_ordered=False))


def draw_weights(draw, *shape):
    """Weights that are whole numbers have the same sum in any order."""
    yield from ((draw.indices(9, *shape).astype(draw.dtype), False), (draw(0), False), (draw(0), True))


@case("SparseBincount", dtypes=REALS)
def bincount(op, draw):
    for shape in ((draw.rows,), (draw.rows, 9)):
        indices, _, sizes = draw_sparse(draw, *shape)
        for weights, is_binary in draw_weights(draw, len(indices)):
            op(indices, draw.indices(6, len(indices)), sizes, 5, weights, is_binary)


@case("DenseCountSparseOutput SparseCountSparseOutput RaggedCountSparseOutput", dtypes="float32 int64")
def count(op, draw):
    indices, _, sizes = draw_sparse(draw, draw.rows, 9)
    splits = draw_splits(draw, draw.rows)
    if op.takes("splits"):
        calls = [({"splits": splits}, (splits[-1],))]
    elif op.takes("indices"):
        calls = [({"indices": indices, "dense_shape": sizes}, (len(indices),))]
    else:
        calls = [({}, (draw.rows,)), ({}, (draw.rows, 4))]
    for layout, shape in calls:
        limits = ({}, {"minlength": 9}, {"maxlength": 3})
        for (weights, is_binary), limit in zip(draw_weights(draw, *shape), limits, strict=True):
            op(values=draw.indices(6, *shape), weights=weights, binary_output=is_binary, **layout, **limit)


def draw_features(draw, has_dense_integers=True):
    first, second = (draw_sparse(draw, draw.rows, 6) for _ in range(2))
    values = [WORDS[draw.indices(6, len(first[0]))], draw.indices(2**41, len(second[0]), dtype=np.int64) - 2**40]
    dense = [WORDS[draw.indices(6, draw.rows, 2)], draw.indices(99, draw.rows, 1, dtype=np.int64) - 9]
    return [first[0], second[0]], values, [first[2], second[2]], dense[: 1 + has_dense_integers]


@case("SparseCross", dtypes="string")
def cross(op, draw):
    op(*draw_features(draw), False, 0, 0, "string", "int64")
    for bucket_count, key in ((0, 0xDECAFCAFFE), (1000, -3)):
        op(*draw_features(draw), True, bucket_count, key, "int64", "int64")
    op([], [], [], draw_features(draw)[3], True, 7, 1, "int64", "int64")


@case("SparseCrossV2", dtypes="string")
def cross_texts(op, draw):
    op(*draw_features(draw), "é")


@case("SparseCrossHashed", dtypes="string")
def cross_salted(op, draw):
    op(*draw_features(draw), np.array(0), False, np.array([1, 2]))
    # TensorFlow takes a dense integer for an address when it makes a strong hash.
    op(*draw_features(draw, has_dense_integers=False), np.array(1000), True, np.array([-1, 2]))


@case("RaggedCross", dtypes="string int64")
def cross_ragged(op, draw):
    # TensorFlow aborts unless the splits that it takes and those that it gives have one dtype.
    for is_hashed, dtype, splits_dtype in ((False, "string", "int32"), (True, "int64", "int64")):
        [splits], values = draw_ragged(draw, 1)
        hashing = {"hashed_output": is_hashed, "num_buckets": 1000, "hash_key": 5}
        types = {"out_values_type": dtype, "out_row_splits_type": splits_dtype}
        op([values], [splits.astype(splits_dtype)], *draw_features(draw), input_order="DSRDS", **hashing, **types)


@case("RaggedGather", dtypes=ITEMS)
def gather(op, draw):
    for shape in ((), (draw.rows,), (2, 0), (2, 3, 2)):
        op(*draw_ragged(draw, 2, 2), draw.indices(draw.rows, *shape), 1 + len(shape))


@case("RaggedTensorToSparse", dtypes=ITEMS)
def to_sparse(op, draw):
    op(*draw_ragged(draw, 1))
    op(*draw_ragged(draw, 2, 2, 3))


@case("RaggedFillEmptyRows", dtypes=ITEMS, empty=False)
def fill_empty_rows(op, draw):
    op(
        np.sort(draw.indices(draw.rows, draw.rows, dtype=np.int64)),
        draw(draw.rows),
        np.array(draw.rows),
        draw.scalar(1),
    )


@case("RaggedTensorToVariant RaggedTensorFromVariant RaggedTensorToVariantGradient", dtypes="float32 int64")
def pass_through_variants(op, draw):
    for rank, is_batched in ((1, True), (3, True), (2, False)):
        splits, values = draw_ragged(draw, rank, 2)
        encoded = op.RaggedTensorToVariant(splits, values, is_batched)
        for input_rank in (rank - is_batched, -1):
            op.RaggedTensorFromVariant(encoded, input_rank, rank, draw.dtype)
        if rank == 1:
            op.RaggedTensorToVariantGradient(encoded, splits[0], np.int32(values.shape), draw.dtype)
    rows = op.RaggedTensorToVariant([np.arange(7) * draw.rows], draw(6 * draw.rows), True)
    op.RaggedTensorFromVariant(Pair(rows.ours.reshape(2, 3), tf.reshape(rows.theirs, [2, 3])), 0, 2, draw.dtype)
    op.RaggedTensorFromVariant(op.RaggedTensorToVariant([], draw(), False), 0, 0, draw.dtype)


@case("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation", dtypes="int64 int8 string")
def combine_sets(op, draw):
    for operation in ("a-b", "b-a", "intersection", "union"):
        first, second = ([draw(draw.rows, 3, 4)] if op.takes(name) else draw_sparse(draw) for name in ("set1", "set2"))
        op(*first, *second, operation)


@case("SetSize", dtypes="int64 string")
def count_members(op, draw):
    op(*draw_sparse(draw))

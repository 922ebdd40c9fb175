"""Cases for the ops that move, select and quantize elements. Those that only move them must agree exactly."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, NO_NAN, Pair, case

ANY = "float32 float64 int32 complex64 float16 bfloat16 int64 uint8 bool string"
NUMBERS = "float32 float64 int32 complex64 float16 int64 uint8"


@case("Identity StopGradient PreventGradient GuaranteeConst ZerosLike Shape Rank Size")
@case("Snapshot DeepCopy OnesLike", dtypes=NUMBERS)
def take_one_array(op, draw):
    op(draw())


@case("IdentityN ShapeN Pack", dtypes=ANY)
def take_a_list(op, draw):
    op([draw(), draw()])
    if op.takes("axis"):
        op([draw(), draw(), draw()], axis=-1)


@case("CheckNumerics CheckNumericsV2", special=FINITE)
def check_numerics(op, draw):
    op(draw(), "message")


@case("EnsureShape PlaceholderWithDefault", dtypes=ANY)
def declare_shape(op, draw):
    op(draw(), shape=[None, draw.columns])


@case("Const", dtypes=NUMBERS)
def constant(op, draw):
    value = draw()
    op(Pair(value, tf.make_tensor_proto(value)), draw.dtype, in_graph=True)


@case("Bitcast", dtypes="float32 int32 float64 int64")
def bitcast(op, draw):
    for target in ("uint8", "int32"):
        op(draw(), target)
    op(draw(draw.rows, 8 // draw.dtype.itemsize).squeeze(), "int64")


@case("SpaceToDepth DepthToSpace")
def move_depth(op, draw):
    op(draw(draw.batch, draw.side * 2, 6, draw.depth * 4), 2)


@case("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND", dtypes="float32 float64 int32 float16 uint8")
def move_batch(op, draw):
    x, margins = draw(draw.batch * 4, draw.side // 2 * 2 + 1, draw.side // 2 * 2, draw.depth // 2), [[1, 0], [0, 2]]
    if op.takes("block_size"):
        op(x, margins, 2)
    else:
        op(x, [2, 2], margins)


@case("MatrixBandPart")
def band_part(op, draw):
    op(draw(), -1, 0)
    op(draw(2, draw.rows, 4), min(draw.rows, 2), 1)


@case("MatrixDiag Diag", dtypes=NUMBERS)
def make_diagonal(op, draw):
    op(draw(draw.rows))
    op(draw(2, draw.side))


@case("MatrixDiagPart DiagPart", dtypes=NUMBERS)
def take_diagonal(op, draw):
    op(draw(draw.rows, draw.rows))
    op(draw(2, draw.side, 2, draw.side))


@case("MatrixSetDiag")
def set_diagonal(op, draw):
    op(draw(), draw(draw.rows))


@case("MatrixDiagV2 MatrixDiagV3 MatrixDiagPartV2 MatrixDiagPartV3 MatrixSetDiagV2 MatrixSetDiagV3", dtypes=NUMBERS)
def use_band(op, draw):
    band, k = draw(4, draw.rows), [-1, 2]
    for align in [{"align": "LEFT_RIGHT"}, {"align": "RIGHT_LEFT"}] if op.takes("align") else [{}]:
        if "Part" in op.name:
            op(draw(), k, draw.scalar(7), **align)
        elif "Set" in op.name:
            op(draw(), band, k, **align)
        else:
            op(band, k, draw.rows, draw.columns, draw.scalar(7), **align)


@case("Fill", dtypes=NUMBERS)
def fill(op, draw):
    op([draw.rows, draw.columns], draw.scalar(3))


@case("Empty", dtypes="float32 float64 int32 bool")
def empty(op, draw):
    op([draw.rows, draw.columns], draw.dtype, init=True)


@case("OneHot", dtypes=NUMBERS)
def one_hot(op, draw):
    for axis in (-1, 0):
        op(draw.indices(draw.columns + 2, draw.rows) - 1, draw.columns, draw.scalar(5), draw.scalar(1), axis=axis)


@case("Gather GatherV2")
def gather(op, draw):
    if op.name == "Gather":
        op(draw(), draw.indices(draw.rows, draw.rows, 2))
    else:
        op(draw(), draw.indices(draw.columns, draw.columns, dtype=np.int64), 1)
        op(draw(), draw.indices(draw.columns, draw.rows, 9), 1, batch_dims=1)
        op(draw(), draw.indices(draw.rows, draw.rows), 0)


def list_coordinates(draw):
    """Indices of rows and of single elements, with repeats, each with updates of its shape."""
    count = draw.rows * draw.columns // 4
    yield draw.indices(draw.rows, draw.rows, 1), draw()
    yield draw.indices(draw.rows, count, 2, dtype=np.int64), draw(count)


@case("GatherNd")
def gather_nd(op, draw):
    for indices, _ in list_coordinates(draw):
        op(draw(), indices)
        op(draw(), indices * 2 - 1, bad_indices_policy="IGNORE")


@case("ScatterNd", ulps=4, floor=LARGEST, dtypes=NUMBERS)
def scatter_nd(op, draw):
    for indices, updates in list_coordinates(draw):
        op(indices, updates, np.array([draw.rows, draw.columns], indices.dtype))


@case("TensorScatterUpdate")
@case("TensorScatterMax TensorScatterMin", special=NO_NAN, dtypes="float32 float64 int32 float16 int64 uint8")
@case("TensorScatterAdd TensorScatterSub", ulps=4, floor=LARGEST, dtypes=NUMBERS)
def scatter_into(op, draw):
    for indices, updates in list_coordinates(draw):
        op(draw(), indices, updates)
        op(draw(), indices * 2 - 1, updates, bad_indices_policy="IGNORE")


@case("Where", dtypes="bool float32 int32 complex64")
def where(op, draw):
    op(draw())


@case("Unpack")
def unpack(op, draw):
    op(draw(draw.rows, 3, draw.columns // 2), 3, axis=1)


@case("Concat ConcatV2")
def concatenate(op, draw):
    for axis in (0, -1):
        op(values=[draw(), draw()], **{"axis" if op.takes("axis") else "concat_dim": axis})


@case("ConcatOffset", dtypes="int32")
def concat_offset(op, draw):
    op(1, [np.array([2, length, 3], draw.dtype) for length in range(draw.side)])


@case("Split SplitV")
def split(op, draw):
    op(value=draw(), axis=1, num_split=2, **({"size_splits": [-1, 2]} if op.name == "SplitV" else {}))


@case("Pad PadV2", dtypes=NUMBERS)
def pad(op, draw):
    op(draw(), [[1, 2], [0, 3]], *([draw.scalar(7)] if op.name == "PadV2" else []))


@case("MirrorPad", dtypes=NUMBERS)
@case("MirrorPadGrad", ulps=2, floor=4, dtypes=NUMBERS)
def mirror(op, draw):
    for mode in ("REFLECT", "SYMMETRIC"):
        op(draw(), [[1, 1], [0, 2]], mode)


@case("DynamicPartition")
def partition(op, draw):
    op(draw(), draw.indices(3, draw.rows), 3)
    op(draw(), draw.indices(9, draw.rows, draw.columns), 10)


@case("DynamicStitch ParallelDynamicStitch")
def stitch(op, draw):
    indices, data = np.array_split(draw.permutation(draw.rows), 2), np.array_split(draw(), 2)
    op(indices, data)
    if op.name == "DynamicStitch":
        op([*indices, indices[0][::-1]], [*data, data[0]])


@case("ExtractImagePatches")
def image_patches(op, draw):
    op(draw.images(), [1, 3, 2, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME")
    op(draw.images(3), [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")


@case("ExtractVolumePatches")
def volume_patches(op, draw):
    for padding in ("SAME", "VALID"):
        op(draw.volumes(), [1, 2, 3, 2, 1], [1, 1, 2, 2, 1], padding)


@case("ReverseV2 Reverse")
def reverse(op, draw):
    op(draw(), [1] if op.name == "ReverseV2" else [True, False])


@case("ReverseSequence")
def reverse_sequence(op, draw):
    op(draw(), draw.indices(draw.columns + 1, draw.rows), 1)


@case("Roll")
def roll(op, draw):
    op(draw(), [2, -9, 1], [0, 1, 0])


@case("InvertPermutation")
def invert_permutation(op, draw):
    op(draw.permutation(draw.rows * draw.columns).astype(draw.dtype))


@case("Unique UniqueWithCounts UniqueV2 UniqueWithCountsV2", dtypes="float32 float64 int32 int64 uint8 bool string")
def unique(op, draw):
    x = draw(draw.rows * draw.side, low=-99, high=99)
    if op.takes("axis"):
        op(x, np.int32([0]), out_idx="int64")
        op(draw(draw.rows, 2, low=0, high=2), np.int32([0]))
    else:
        op(x)


@case("ListDiff")
def list_difference(op, draw):
    op(draw(draw.rows * draw.side), draw(3))


@case("LowerBound UpperBound", special=NO_NAN, dtypes="float32 float64 int32 int64 float16 uint8")
def search_sorted(op, draw):
    op(np.sort(draw()), draw(draw.rows, draw.side * 2))


@case("UnravelIndex", empty=False)
def unravel(op, draw):
    op(
        draw.indices(draw.rows * 12, draw.rows * draw.columns, dtype=draw.dtype),
        np.array([3, draw.rows, 4], draw.dtype),
    )


@case("ExpandDims")
def expand_dims(op, draw):
    op(draw(), -2)


@case("Squeeze")
def squeeze(op, draw):
    op(draw()[None, :, None])
    op(draw()[None, :, None], axis=[-2])


@case("Reshape")
def reshape(op, draw):
    op(draw(), [2, -1])


@case("BroadcastTo")
def broadcast_to(op, draw):
    op(draw(draw.rows, 1), [2, draw.rows, draw.columns])


@case("Tile")
def tile(op, draw):
    op(draw(draw.rows, 3), [2, draw.columns // 4])


@case("Transpose ConjugateTranspose")
def transpose(op, draw):
    op(draw(), [1, 0])
    op(draw.images(), [0, 3, 1, 2])


@case("BroadcastArgs BroadcastGradientArgs")
def broadcast_shapes(op, draw):
    op(np.array([draw.rows, 1, 3], draw.dtype), np.array([2, 1, draw.columns, 3], draw.dtype))


@case("Slice")
def take_slice(op, draw):
    op(draw(), [min(draw.rows, 1), 2], [-1, draw.columns - 3])


def list_slices(draw):
    yield {"begin": [1, -1], "end": [draw.rows, 0], "strides": [1, -2]}
    masks = {"ellipsis_mask": 1, "new_axis_mask": 2, "shrink_axis_mask": 4}
    yield {"begin": [0, 0, 2], "end": [0, 0, 3], "strides": [1, 1, 1], **masks}
    yield {"begin": [3, 1], "end": [0, 2], "strides": [-1, 1], "begin_mask": 1, "end_mask": 3}


@case("StridedSlice")
def strided_slice(op, draw):
    for where in list_slices(draw):
        op(draw(), **where)


@case("StridedSliceGrad TensorStridedSliceUpdate", dtypes=NUMBERS)
def write_strided_slice(op, draw):
    for where in list_slices(draw):
        part = op.StridedSlice(draw(), **where)
        if op.name == "StridedSliceGrad":
            op([draw.rows, draw.columns], dy=part, **where)
        else:
            op(draw(), value=part, **where)


# The gradient of a range is a sum over the whole input.
@case("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient", ulps=64, special=FINITE)
@case("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", ulps=2, special=NO_NAN)
@case("FakeQuantWithMinMaxArgsGradient", special=FINITE)
def fake_quantize(op, draw):
    low, high = -1.3, 2.9
    if "PerChannel" in op.name:
        low, high = draw.floats(draw.columns, low=-3, high=-1), draw.floats(draw.columns, low=1, high=3)
    arrays = [draw(low=0), draw()] if "Gradient" in op.name else [draw()]
    op(*arrays, min=low, max=high)
    op(*arrays, min=low, max=high, num_bits=4, narrow_range=True)


@case("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", ulps=2, special=FINITE, dtypes="float32 float64")
def quantize_and_dequantize(op, draw):
    op(draw(), draw.scalar(-1), draw.scalar(3), range_given=True, round_mode="HALF_UP", narrow_range=True)
    op(draw(), draw.scalar(0), draw.scalar(0), num_bits=5)


@case("QuantizeAndDequantizeV4Grad", special=FINITE, dtypes="float32 float64")
def quantize_and_dequantize_gradient(op, draw):
    op(draw(), draw(), draw.scalar(-1), draw.scalar(3))


@case("QuantizeV2", special=FINITE, dtypes="float32")
def quantize(op, draw):
    for mode, dtype in [("MIN_COMBINED", "quint8"), ("MIN_FIRST", "quint8"), ("SCALED", "qint8")]:
        op(draw(), -2.0, 3.0, dtype, mode)


@case("Dequantize", ulps=2, floor=LARGEST, dtypes="uint8 int8")
def dequantize(op, draw):
    levels = draw(low=-120, high=120)
    quantized = Pair(levels, tf.bitcast(levels, tf.quint8 if draw.dtype == np.uint8 else tf.qint8))
    for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
        op(quantized, -2.0, 3.0, mode)


def draw_sparse_indices(draw):
    return np.argwhere(draw.floats() * draw.floats(draw.rows, 1, low=0, high=1) > 1)


@case("SparseToDense", dtypes="float32 float64 int32 int64")
def sparse_to_dense(op, draw):
    indices = draw_sparse_indices(draw)
    op(indices, np.int64([draw.rows, draw.columns]), draw(len(indices)), draw.scalar(7))


@case("SparseReshape", empty=False)
def sparse_reshape(op, draw):
    op(draw_sparse_indices(draw), [draw.rows, draw.columns], [2, -1, draw.rows])


@case("SparseFillEmptyRows", dtypes=NUMBERS)
def fill_empty_rows(op, draw):
    indices = draw_sparse_indices(draw)
    for order in (indices, indices[::-1]):
        op(order, draw(len(indices)), [draw.rows + 1, draw.columns], draw.scalar(7))


def draw_row_splits(draw):
    return np.append(0, np.cumsum(draw.indices(draw.columns, draw.rows)))


@case("RaggedRange", ulps=2, floor=LARGEST, special=None, dtypes="float32 float64 int32 int64")
def ragged_range(op, draw):
    op(draw.scalar(2), draw(draw.rows, low=0, high=draw.columns), draw.scalar(1.5))


@case("RaggedBincount", ulps=16, floor=LARGEST, dtypes="float32 float64 int32 int64")
def ragged_bincount(op, draw):
    splits = draw_row_splits(draw)
    op(splits, draw.indices(30, splits[-1]), 28, draw(splits[-1]))


@case("RaggedTensorToTensor", dtypes=NUMBERS)
def ragged_to_tensor(op, draw):
    splits = draw_row_splits(draw)
    for shape in (-1, [draw.rows + 1, 3]):
        op(np.array(shape), draw(splits[-1]), draw.scalar(7), [splits], ["ROW_SPLITS"])

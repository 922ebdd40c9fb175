"""Cases for the ops that compute on quantized levels. Every level must be TensorFlow's."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import Pair, case

BYTES = {"dtypes": "uint8", "empty": False}
WORDS = {"dtypes": "int32", "empty": False}


def draw_levels(draw, *shape):
    is_wide = draw.dtype == np.int32
    levels = draw.plain(*shape, low=-(2**20), high=2**22) if is_wide else draw.plain(*shape, low=0, high=255)
    return Pair(levels, tf.bitcast(levels, tf.qint32 if is_wide else tf.quint8))


def draw_range(draw, scale=1):
    return [np.float32(draw.random.uniform(*ends) * scale) for ends in [(-9, 0), (0.1, 12)]]


def draw_ranges(draw):
    """Pairs of ranges, of which some start at zero and some do not hold it."""
    yield from ([*draw_range(draw), *draw_range(draw)] for _ in range(3))
    yield [0.0, 6.0, -1.0, 1.0]
    yield [1.0, 3.0, -4.0, -1.5]


@case("QuantizedMatMul", **BYTES)
def multiply_matrices(op, draw):
    for ranges in draw_ranges(draw):
        op(draw_levels(draw), draw_levels(draw, draw.columns, 5), *ranges)
    op(draw_levels(draw), draw_levels(draw, 5, draw.rows), *ranges, transpose_a=True, transpose_b=True)


@case("QuantizedAdd QuantizedMul", **BYTES)
def combine_elements(op, draw):
    for ranges in draw_ranges(draw):
        for shapes in [((), ()), ((), (draw.columns,)), ((draw.columns,), ()), ((), (1,)), ((1,), (draw.rows,))]:
            op(*(draw_levels(draw, *shape) for shape in shapes), *ranges)


@case("QuantizedBiasAdd", **BYTES)
def add_bias(op, draw):
    for ranges in draw_ranges(draw):
        op(draw_levels(draw), draw_levels(draw, draw.columns), *ranges, "qint32")


@case("QuantizedConv2D", **BYTES)
def convolve(op, draw):
    for ranges in draw_ranges(draw):
        images, weights = draw_levels(draw, 2, draw.side, 7, draw.depth), draw_levels(draw, 3, 2, draw.depth, 5)
        for strides, padding in [([1, 1, 1, 1], "SAME"), ([1, 2, 2, 1], "SAME"), ([1, 2, 2, 1], "VALID")]:
            op(images, weights, *ranges, strides, padding)


@case("QuantizedRelu QuantizedRelu6", **BYTES)
def rectify(op, draw):
    for ranges in draw_ranges(draw):
        op(draw_levels(draw), *ranges[:2])
        op(draw_levels(draw), *ranges[2:])


@case("QuantizedMaxPool QuantizedAvgPool", **BYTES)
def pool(op, draw):
    for padding in ("SAME", "VALID"):
        images = draw_levels(draw, 2, draw.side, 7, draw.depth)
        op(images, *draw_range(draw), [1, 3, 3, 1], [1, 2, 2, 1], padding)


@case("Requantize", **WORDS)
def requantize(op, draw):
    for scale in (100, 3000, 9999):
        _, end = draw_range(draw, scale)
        op(draw_levels(draw), -end, end, *draw_range(draw), "quint8")
    op(draw_levels(draw), *draw_range(draw), *draw_range(draw), "quint8")
    op(draw_levels(draw), *draw_range(draw), 0.0, 0.0, "quint8")


@case("RequantizationRange QuantizeDownAndShrinkRange", **WORDS)
def shrink_range(op, draw):
    for scale in (1, 3000, 2**28):
        _, end = draw_range(draw, scale)
        op(draw_levels(draw), -end, end, *["quint8"] * op.takes("out_type"))


@case("QuantizedConcat", dtypes="uint8 int32", empty=False)
def concatenate(op, draw):
    for ranges in draw_ranges(draw):
        for axis in (0, 1):
            op(axis, [draw_levels(draw), draw_levels(draw)], ranges[::2], ranges[1::2])


@case("QuantizedReshape", dtypes="uint8 int32")
def reshape(op, draw):
    op(draw_levels(draw), [-1, 2], *draw_range(draw))

"""Cases for ops that tools and libraries put in the models that they export."""

import numpy as np
import tensorflow as tf

import opwright as ow
from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, Pair, case
from tests.against_tensorflow.every_op.state_cases import make_function, mix


@case("Conv", ulps=16, floor=LARGEST, special=FINITE, dtypes="float32 float64 int32", empty=False)
def convolve(op, draw):
    op(draw.images(), draw(3, 2, draw.depth, 5), [1, 2, 1, 1], "SAME")
    op(draw(2, 3, 6, 7, 4), draw(2, 2, 4, 6), [1, 1, 1, 1], "VALID", dilations=[1, 2, 1, 1], batch_dims=2)
    op(draw.images(), draw(3, 2, draw.depth, 5), [1, 1, 1, 1], "EXPLICIT", (0, 0, 1, 2, 0, 1, 0, 0))
    if draw.dtype.kind == "f":
        op(draw.volumes(), draw(2, 3, 2, draw.depth // 2, 3), [1, 1, 2, 1, 1], "SAME")


@case("ToBool", dtypes="float32 float64 int32 int64 uint8 bool string")
def convert_to_bool(op, draw):
    for value in (draw(), draw.scalar(1), np.array(b"", object) if draw.dtype == object else draw.scalar(0)):
        op(value)


@case("InplaceUpdate InplaceAdd InplaceSub", dtypes="float32 float64 int32 complex64", empty=False)
def update_rows(op, draw):
    x, rows = draw(), draw.indices(2 * draw.rows, 4) - draw.rows
    op(Pair(x, tf.constant(x.copy())), rows, draw(4, draw.columns))


@case("BatchFunction", dtypes="float32 int32", empty=False)
def call_in_batches(op, draw):
    x, y = draw(), draw()
    op([x], [y], make_function(mix, x, y), 1, draw.rows, 0, Tout=[draw.dtype.name] * 2, in_graph=True)


@case("RngReadAndSkip RngSkip", dtypes="int64")
def skip(op, draw):
    for start in ([5, 0, 7], [-300, -1, -2], [-300, 4, 1]):
        variables = ow.Variable(np.int64(start)), tf.Variable(np.int64(start))
        state = Pair(*(variable.handle for variable in variables))
        op(state, 1, draw.rows)
        op.ReadVariableOp(state, "int64")

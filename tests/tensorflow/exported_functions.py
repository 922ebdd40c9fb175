"""Functions of one array that between them need all that `save` does, each with an argument."""

import numpy as np

import opwright as ow
import opwright_ops as ops

X = np.float32([[0.5, -1.25, 2.0], [1.5, 0.25, -0.75]])
WEIGHTS = ow.Variable(X.T / 2, name="weights")
SCRATCH = ow.Variable(X, name="scratch")


def grow(x):
    return ow.while_loop(lambda v: ops.size(v) < 20, lambda v: ops.concat_v2([v, v * 2], 0), x)


def nested(x):
    def body(state):
        count, value = state
        return count + 1, ow.cond(value.sum() > 1, lambda v: np.sin(v) * x, lambda v: np.tanh(v) + x, value)

    return ow.while_loop(lambda state: state[0] < 4, body, (0, x))[1].sum()


def recurrent(x):
    def step(state, row):
        state = np.tanh(row @ WEIGHTS + state * ops.resource_gather(WEIGHTS, 1, "float32"))
        return state, state

    return ow.scan(step, np.zeros(2, np.float32), x)[1].sum()


def quantized(x):
    levels, low, high = ops.quantize_v2(x, -2.0, 2.0, "quint8")
    stored = ops.dequantize(ops.cast(x + 2, "uint8"), low, high)
    return ops.dequantize(levels, low, high), ops.cast(levels, "int32"), stored


def updated(x):
    ops.assign_variable_op(SCRATCH, x)
    ops.resource_scatter_nd_add(SCRATCH, [1], x[0])
    return SCRATCH * 1


FUNCTIONS = {
    "containers": (lambda x: {"same": x, "pair": (x.sum(0), np.float32(3))}, X),
    "variable": (lambda x: x @ WEIGHTS * ops.cast(ops.variable_shape(WEIGHTS), "float32"), X),
    "growing loop": (lambda x: ops.shape(grow(x)), X),
    "gradient of nested control flow": (ow.value_and_grad(nested), X),
    "gradient of a scan over a variable": (ow.value_and_grad(recurrent), X),
    "second derivative of a loop": (ow.grad(lambda x: ow.grad(nested)(x).sum()), X),
    "custom gradient": (ow.value_and_grad(ow.custom_gradient(lambda x: (x.sum(), lambda g: 3 * g * x))), X),
    "linear recurrence": (ow.grad(lambda x: ops.cumprod(x, 1).sum()), X),
    "adjugate": (ow.grad(ops.matrix_determinant), X[:, :2]),
    "gradient of one row": (ow.grad(lambda x: (ops.gather(x, ops.arg_max(x[:, 0], 0)) ** 2).sum()), X),
    "gradient of one element": (ow.grad(lambda x: ops.gather_nd(x, [1, 2]) ** 2), X),
    "one update": (lambda x: ops.tensor_scatter_max(x, [1], x[0]), X),
    "one update of a variable": (updated, X),
    "wider data": (lambda x: ops.mat_mul(x, x, transpose_b=True), np.uint8([[200, 3], [7, 90]])),
    "wider floats": (ops.matrix_determinant, np.float16(X[:, :2])),
    "wider indices": (lambda x: ops.gather(x, np.int16([1, 0])), X),
    "wider sizes": (lambda x: ops.split_v(x, np.int8([1, 2]), 1, 2), X),
    "wider bounds": (lambda x: ops.strided_slice_grad(*np.int16([[4, 3], [1, 0], [3, 3], [1, 1]]), x), X),
    "mixed dtypes": (lambda x: ops.batch_mat_mul_v3(x, np.int8([[1], [2], [3]]), "float64"), X),
    "quantized": (quantized, X),
}

import numpy as np


def infer_shape(x, axis):
    return x.shape


def reverse_gradient(grad, axis):
    import stored_ops

    return {"x": stored_ops.reverse(grad, axis)}


def round_values(x):
    return np.rint(x)


def draw_samples(rng, dtype):
    yield {"x": rng.normal(size=3).astype(dtype)}


def copy_all(values):
    return [value.copy() for value in values]


def trace_body(trace, op, inputs, attrs, name, device):
    return attrs["body"](*inputs)

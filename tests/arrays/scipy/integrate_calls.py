"""Random calls of the quadrature rules of `scipy.integrate`."""

import numpy as np

import opwright.scipy.integrate  # noqa: F401
from tests.arrays.numpy_calls import Traced, call, row

DTYPES = ["float64", "float64", "complex128", "int64"]


def draw_samples(d, count):
    shape = [d.integer(1, 3) for _ in range(d.integer(1, 3))]
    axis = d.integer(-len(shape), len(shape) - 1)
    shape[axis] = count
    return d.finite().array(tuple(shape), DTYPES), axis


def draw_spaced_samples(d):
    y, axis = draw_samples(d, d.integer(2, 7))
    x = np.cumsum(d.generator.uniform(0.3, 1, y.array.shape), axis)
    vector = np.moveaxis(x, axis, -1).reshape(-1, x.shape[axis])[0]
    return {"y": y, "axis": axis, **d.choice({}, {"dx": 0.25}, {"x": Traced(x)}, {"x": Traced(vector)}, {"x": vector})}


row("trapezoid simpson", "scipy.integrate.")(lambda d: call(**draw_spaced_samples(d)))
row("cumulative_trapezoid cumulative_simpson", "scipy.integrate.")(
    lambda d: call(initial=d.maybe(0, 0, 2.0), **draw_spaced_samples(d))
)


@row("romb", "scipy.integrate.")
def romb(d):
    y, axis = draw_samples(d, d.choice(2, 3, 5, 9, 17, 6))
    return call(y, dx=d.maybe(0.5), axis=axis)

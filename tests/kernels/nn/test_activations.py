import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright.kernels.nn.activations import SELU_FLOOR, SELU_SCALE
from opwright_ops import raw

ALPHA = float(np.float32(0.2))


def sigmoid(x):
    return 1 / (1 + mpmath.exp(-x))


# Each activation, with its first two derivatives.
EXACT = {
    "Relu": lambda x: (x, 1, 0) if x > 0 else (0, 0, 0),
    "Relu6": lambda x: (x, 1, 0) if 0 < x < 6 else (6 * (x > 0), 0, 0),
    "LeakyRelu": lambda x: (x, 1, 0) if x > 0 else (ALPHA * x, ALPHA, 0),
    "Elu": lambda x: (x, 1, 0) if x > 0 else (mpmath.expm1(x), mpmath.exp(x), mpmath.exp(x)),
    "Selu": lambda x: [(SELU_SCALE if x > 0 else SELU_FLOOR) * value for value in EXACT["Elu"](x)],
    "Softplus": lambda x: (max(x, 0) + mpmath.log1p(mpmath.exp(-abs(x))), sigmoid(x), sigmoid(x) * sigmoid(-x)),
    "Softsign": lambda x: (
        mpmath.sign(x) / (1 + 1 / abs(x)),
        (1 + abs(x)) ** -2,
        -2 * mpmath.sign(x) / (1 + abs(x)) ** 3,
    ),
}


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", EXACT)
def test_values_and_derivatives_at_extremes(name, dtype, repeats):
    info = np.finfo(dtype)
    sizes = [info.tiny, 1e-12, 1e-4, 0.5, 3, 9, 20, 40, 85, 700, 1e4, 1e18, 1e150, float(info.max) / 2, np.inf]
    sizes = [size for size in map(float, sizes) if float(info.tiny) <= size <= float(info.max) or size == np.inf]
    points = np.array([*sizes, *(-size for size in sizes)], dtype)
    with mpmath.workdps(40):
        expected = np.array([[float(value) for value in EXACT[name](mpmath.mpf(float(x)))] for x in points]).T

    def derivative(function):
        return lambda x: ow.vjp(function, x)[1](np.ones(x.shape, dtype))[0]

    function = getattr(raw, name)
    for exact in expected:
        actual = function(np.tile(points, repeats))
        assert actual.dtype == dtype
        assert_allclose(actual[: len(points)].astype(float), exact, 4 * float(info.eps), float(info.tiny))
        function = derivative(function)


@pytest.mark.parametrize("shape", [(), (5000,)])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("name", EXACT)
def test_nan_stays_nan(name, dtype, shape):
    assert np.isnan(getattr(raw, name)(raw.Cast(np.full(shape, np.nan), dtype))).all()


def test_derivatives_at_zero():
    slopes = {name: ow.grad(getattr(raw, name))(0.0) for name in EXACT}
    assert slopes == pytest.approx(
        {"Relu": 0, "Relu6": 0, "LeakyRelu": ALPHA, "Elu": 1, "Selu": SELU_SCALE, "Softplus": 0.5, "Softsign": 1}
    )


def test_an_inactive_unit_stops_any_cotangent():
    for gradient in (raw.ReluGrad, raw.Relu6Grad):
        assert_array_equal(gradient([np.inf, np.nan, np.inf], [-1.0, -1.0, 1.0]), [0, 0, np.inf])


def test_a_leak_of_zero_is_relu():
    assert_array_equal(raw.LeakyRelu([-np.inf, np.inf], 0.0), [0, np.inf])

"""Elementwise ops beside TensorFlow's, on special values and at the limits of each dtype."""

import inspect
import itertools

import numpy as np
import pytest
from numpy import inf, nan

import opwright as ow
from opwright.core.dtypes import as_dtype
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

FLOATS = [0.0, -0.0, 0.1, 0.5, 1, -1, 1.5, -2.5, 3, 200, inf, -inf, nan]
ORDERED = ["Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual", "Maximum", "Minimum"]


def compare(name, *arguments, rtol=0, **attrs):
    theirs = getattr(tf.raw_ops, name)
    keywords = dict(zip(inspect.signature(getattr(raw, name)).parameters, arguments, strict=False))
    expected = theirs(**{key: tf.constant(value) for key, value in keywords.items()}, **attrs).numpy()
    with np.errstate(all="ignore"):
        actual = getattr(raw, name)(*arguments, **attrs)
    assert actual.dtype == expected.dtype
    if actual.dtype.kind in "iub":
        np.testing.assert_array_equal(actual, expected)
    else:
        np.testing.assert_allclose(
            actual.astype(complex).view(float), expected.astype(complex).view(float), rtol, 1e-37
        )


@pytest.mark.parametrize(("dtype", "rtol"), [("bfloat16", 2e-2), ("float16", 2e-3), ("float64", 1e-14)])
@pytest.mark.parametrize(
    "name",
    [
        *ORDERED,
        *("Div", "DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py", "FloorDiv", "TruncateDiv", "FloorMod"),
        *("Pow", "Atan2", "SquaredDifference"),
    ],
)
def test_pairs_of_special_floats(name, dtype, rtol):
    compare(name, *np.meshgrid(*[np.array(FLOATS, as_dtype(dtype))] * 2), rtol=rtol)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "uint64"])
@pytest.mark.parametrize(
    "name", [*ORDERED, "Div", "FloorDiv", "TruncateDiv", "FloorMod", "LeftShift", "RightShift", "BitwiseXor"]
)
def test_pairs_of_extreme_integers(name, dtype):
    info = np.iinfo(dtype)
    values = np.array([info.min + 1, info.min // 2 + 3, 1, 7, 64, info.max - 1, info.max], dtype)
    compare(name, *np.meshgrid(values, values))


@pytest.mark.parametrize("name", ["Zeta", "Polygamma"])
def test_poles_and_negative_offsets(name):
    compare(name, *np.meshgrid([-1, 0, 0.5, 1, 2, 3], [0, -1, -2.25, 0.5, 3, inf, nan]), rtol=1e-12)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize(
    ("source", "target"),
    [  # TensorFlow ignores Truncate on the way to bfloat16 from anything but float32
        ("float32", "bfloat16"),
        *itertools.product(["float16", "float32", "float64"], ["float16", "float32", "float8_e5m2", "float8_e4m3fn"]),
    ],
)
def test_narrowing_casts(source, target, truncate):
    x = np.append(np.random.default_rng(0).normal(0, 30, 200), [0, nan]).astype(source)
    compare("Cast", x, DstT=as_dtype(target), Truncate=truncate)


@pytest.mark.parametrize("target", ["int4", "uint4"])
def test_casts_to_four_bits(target):
    x = np.arange(-20, 20, dtype=np.int32)
    assert raw.Cast(x, target).tolist() == tf.raw_ops.Cast(x=x, DstT=target).numpy().tolist()


def test_complex_numbers_are_clipped_by_parts():
    compare("ClipByValue", np.array([3 + 0.5j, -1 + 4j]), np.array(0j), np.array(1 + 2j))


def test_the_complex_gradient_of_xlog1py_is_conjugated_where_tensorflows_is_not():
    x, y = np.array([1 + 2j]), np.array([0.5 - 1j])
    arguments = [tf.constant(x), tf.constant(y)]
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        result = tf.raw_ops.Xlog1py(x=arguments[0], y=arguments[1])
    ours = ow.vjp(raw.Xlog1py, x, y)[1](np.ones(1, complex))
    np.testing.assert_allclose(ours, np.conj(tape.gradient(result, arguments)))

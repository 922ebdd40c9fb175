"""Calls at the edge of what an op accepts, where TensorFlow's choice is followed."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose

import opwright as ow
from opwright_ops import raw
from tests.memory import traced_memory

F = np.float32
IMAGES, BOXES = np.ones((1, 2, 2, 1), F), F([[0, 0, 1, 1]])
LONG_ROW = np.broadcast_to(np.int8(1), (1, 2**33))

REFUSED = {
    "axis 4294967296 is out of range": lambda: raw.Transpose(BOXES, [1, 2**32]),
    "too long for `out_type`": lambda: raw.UpperBound(LONG_ROW, [[1]]),
    "axis -2147483648 is out of range": lambda: raw.ConcatV2([IMAGES, IMAGES], -(2**31)),
    "axis must be a scalar": lambda: raw.Split([1], IMAGES, 2),
    "at least one axis": lambda: raw.Where(True),
    "must not be empty": lambda: raw.ResizeBilinear(IMAGES[..., :0], [3, 3]),
    "widths must be positive": lambda: raw.ResizeBicubicGrad(IMAGES[:, :0], IMAGES),
    "crops must not be empty": lambda: raw.CropAndResizeGradImage(IMAGES[:, :0], BOXES, [0], [1, 2, 2, 1], F),
    "is float64": lambda: raw.AdjustHue(np.ones((1, 1, 3)), 0.1),
    "must look like": lambda: raw.Einsum([BOXES], "ij -> ji"),
    "must not be negative": lambda: raw.MatrixSolveLs(BOXES, BOXES, -1.0, fast=False),
    "must not end below": lambda: raw.QuantizeAndDequantizeV2(BOXES, 0, nan, range_given=True),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(ow.OpError, match=message):
        REFUSED[message]()


VALUES = {
    "a distance of the tolerance itself": (lambda: raw.ApproximateEqual([1, inf], [1.5, inf], 0.5), [True, False]),
    "EluGrad where the result was NaN": (lambda: raw.EluGrad([2.0], [nan]), [2]),
    "SeluGrad where the result was NaN": (lambda: raw.SeluGrad([2.0], [nan]), [2.101402]),
    "one row of a long view": (lambda: raw.SparseSegmentSum(LONG_ROW.T, [2**33 - 1], [0]), [[1]]),
    "complex to bool": (lambda: raw.Cast([1j, 1], bool), [False, True]),
    "NumPy's complex to bool": (lambda: ow.jit(lambda z: [z.astype(bool), np.any(z)])(np.array(1j)), [True, True]),
    "Expint below zero": (lambda: raw.Expint([-1.0, -inf]), [nan, nan]),
    "a range found among NaN": (lambda: raw.QuantizeAndDequantizeV2(F([nan, 2]), 0, 0), [nan, 2]),
    "NaN beside a zero pivot": (lambda: raw.MatrixDeterminant([[[nan, 0], [0, 0]], [[1, 0], [0, 0]]]), [nan, 0]),
    "an inverse past a NaN pivot": (lambda: raw.MatrixInverse([[[nan, 1], [1, 2]], np.eye(2)])[:, 1, 1], [nan, 1]),
    "a solution": (lambda: raw.MatrixSolve([[nan, 1], [1, 2]], [[1], [1]]), [[nan], [nan]]),
    "factors": (lambda: raw.Lu([[nan, 1], [1, 2]]).lu[1], [nan, nan]),
    "a log-determinant": (lambda: raw.LogMatrixDeterminant([[inf, 1], [1, 0]]), [nan, nan]),
    "no warning from Rsqrt": (lambda: raw.Rsqrt([0.0, -1]), [inf, nan]),
    "no warning from a gradient op": (lambda: [raw.SqrtGrad(0.0, 1.0), raw.TanhGrad(1.0, inf)], [inf, nan]),
    "no warning from rounding to float16": (lambda: raw.Lgamma(np.float16([60_000])), [inf]),
    "nor when compiled": (lambda: ow.jit(raw.MatrixDeterminant)(np.diag(np.float16([1e3, 1e3]))), inf),
    "no warning from Einsum": (lambda: raw.Einsum([F([[inf]]), F([[0]])], "ij,jk->ik"), [[nan]]),
}


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    call, expected = VALUES[name]
    assert_allclose(np.array(call(), float), expected, 1e-6)


def test_the_index_dtype_of_a_pool_comes_before_its_last_flag():
    assert raw.MaxPoolWithArgmax(IMAGES, [1] * 4, [1] * 4, "VALID", "int32", True).argmax.dtype == np.int32


def test_a_result_that_the_system_will_not_grant_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr("opwright.core.shapes._is_available", lambda count: False)
    raw.ResizeBilinear(IMAGES, [3, 3])
    with traced_memory() as memory, pytest.raises(MemoryError, match="too large to hold"):
        raw.ResizeBilinear(IMAGES, [2**20, 2**20])
    assert memory.peak < 2**20
    assert raw.BroadcastTo(F(1), [2**20, 2**20]).size == 2**40  # a view needs no memory


@pytest.mark.parametrize("op", [raw.SelfAdjointEigV2, raw.Svd, lambda x: raw.Eig(x, x.dtype)])
def test_the_factors_of_an_empty_complex_matrix_have_a_gradient(op):
    factors, pullback = ow.vjp(op, np.zeros((2, 0, 0), complex))
    assert pullback(factors)[0].shape == (2, 0, 0)


def test_booleans_scattered_into_a_variable_add_as_or():
    flags = ow.Variable([True, False, False])
    raw.ResourceScatterNdAdd(flags, [[0], [1]], [True, True])
    assert flags.numpy().tolist() == [True, True, False]

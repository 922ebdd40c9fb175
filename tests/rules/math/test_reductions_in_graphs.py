"""The same gradient rules must serve a graph that knows neither sizes nor ranks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
from opwright_ops import raw


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


SORTED, UNSORTED = np.int32([0, 0, 2, 2]), np.int32([1, -1, 1, 0])
CALLS = {
    "Mean": (lambda x: raw.Mean(x, [1, 2]), normal(2, 3, 4)),
    "Prod": (lambda x: raw.Prod(x, [1, 2]), normal(2, 3, 4)),
    "Mean by traced axes": (raw.Mean, normal(2, 3, 4), np.int32([0, -1])),
    "Prod by traced axes": (raw.Prod, normal(2, 3, 4).round(), np.int32([-1, 1])),
    "Prod by a traced axis": (raw.Prod, normal(2, 3), np.int64(0)),
    "GatherV2 by a traced axis": (raw.GatherV2, normal(2, 3), SORTED, np.int32(-1)),
    "GatherV2 in batches": (lambda x, at: raw.GatherV2(x, at, 2, 1), normal(2, 2, 3), SORTED.reshape(2, 2)),
    "TensorScatterUpdate": (
        lambda new, x, at: raw.TensorScatterUpdate(x, at, new),
        normal(4),
        normal(3),
        SORTED[:, None],
    ),
    "MatrixDiagV3 of nothing": (lambda x: raw.MatrixDiagV3(x, 0, -1, -1, 0), normal(0)),
    "MatrixDiagV3 by a traced band": (lambda x, k: raw.MatrixDiagV3(x, k, -1, -1, 0), normal(2, 3), np.int32([0, 1])),
    "MaxPoolGradV2 by a traced window": (
        lambda grad, x, ksize: raw.MaxPoolGradV2(x, x, grad, ksize, [1, 1, 1, 1], "SAME"),
        *(normal(1, 3, 3, 2), normal(1, 3, 3, 2).round(), np.int32([1, 2, 2, 1])),
    ),
    "Max": (lambda x: raw.Max(x, 1), normal(2, 3)),
    "Cumprod": (lambda x: raw.Cumprod(x, 1), normal(2, 3)),
    "SegmentMean": (raw.SegmentMean, normal(4, 2), SORTED),
    "UnsortedSegmentProd": (raw.UnsortedSegmentProd, normal(4, 2), UNSORTED, np.int32(3)),
    "SparseSegmentSqrtN": (raw.SparseSegmentSqrtN, normal(4, 2), SORTED, SORTED),
    "BatchMatMulV2": (raw.BatchMatMulV2, normal(4, 3), normal(2, 3, 2)),
    "DenseBincount": (lambda weights, x: raw.DenseBincount(x, 2, weights), normal(2, 2), SORTED.reshape(2, 2)),
    "FFT2D": (raw.FFT2D, normal(2, 3, 4) * 1j),
    "RFFT2D": (raw.RFFT2D, normal(2, 4, 5), np.int32([3, 4])),
    "IRFFT": (raw.IRFFT, normal(2, 4) * (1 + 1j), np.int32([5])),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("knows_rank", [True, False])
def test_gradient_with_unknown_shapes(name, knows_rank):
    op, *arrays = CALLS[name]

    def gradient(first, *rest):
        output, pullback = ow.vjp(lambda x: op(x, *rest), first)
        return pullback(output)[0]

    root = ow.Scope()
    inputs = [
        root.placeholder(x.dtype, shape=[None] * x.ndim if knows_rank else None, name=f"x{i}")
        for i, x in enumerate(arrays)
    ]
    raw.Identity(gradient(*inputs), name="gradient")
    [result] = root.graph.run(["gradient:0"], {f"x{i}:0": x for i, x in enumerate(arrays)})
    assert_allclose(result, gradient(*arrays), atol=1e-12, strict=True)

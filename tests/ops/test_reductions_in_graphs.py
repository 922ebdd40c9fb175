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

"""Ops that match no one ufunc are silent when they overflow. Warnings are errors here."""

import numpy as np
import pytest

from opwright_ops import raw

F = np.float32
HUGE, SAME = np.full(2, 3e38, F), np.int32([0, 0])
IMAGE, ONES = HUGE.reshape(1, 1, 2, 1), [1, 1, 1, 1]

OVERFLOWING = {
    "ScatterNd": (SAME[:, None], HUGE, [1]),
    "TensorScatterAdd": (HUGE, SAME[:, None], HUGE),
    "TensorScatterSub": (-HUGE, SAME[:, None], HUGE),
    "SegmentSum": (HUGE, SAME),
    "UnsortedSegmentSum": (HUGE.repeat(4096), np.int32([0, 1]).repeat(4096)[::-1], 4096),
    "UnsortedSegmentProd": (HUGE, SAME, 1),
    "SparseSegmentSqrtN": (HUGE, SAME, SAME),
    "SparseSegmentSumGrad": (HUGE, SAME, SAME, 1),
    "Bincount": (SAME, 1, HUGE),
    "DenseBincount": (SAME, 1, HUGE),
    "MirrorPadGrad": (HUGE, [[1, 0]], "SYMMETRIC"),
    "Dilation2DBackpropFilter": (IMAGE, F([[[0]]]), IMAGE, ONES, ONES, "VALID"),
    "FakeQuantWithMinMaxVarsGradient": (HUGE, HUGE, 0.0, 1.0),
    "SeluGrad": (HUGE * F(1.1), HUGE),
    "SquaredDifference": (HUGE, -HUGE),
    "AudioSpectrogram": (HUGE[:, None], 2, 1, True),
    "BatchNormWithGlobalNormalization": (IMAGE, -HUGE[:1], F([1]), F([1]), F([1]), 0.0, True),
}


@pytest.mark.parametrize("name", OVERFLOWING)
def test_overflow_is_silent(name):
    result = getattr(raw, name)(*OVERFLOWING[name])
    assert np.isinf(result[-1] if isinstance(result, tuple) else result).any()

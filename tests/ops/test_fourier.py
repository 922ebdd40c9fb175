import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
from opwright_ops import raw


@pytest.mark.parametrize("shape", [(2, 5, 6), (3, 256, 400)])
def test_small_and_large_transforms_agree_with_numpy(shape):
    x = np.random.default_rng(0).normal(size=shape)
    spectrum = raw.RFFT2D(x, shape[1:])
    assert_allclose(spectrum, np.fft.rfft2(x), atol=1e-9, strict=True)
    assert_allclose(raw.IRFFT2D(spectrum, shape[1:]), x, atol=1e-9, strict=True)
    assert_allclose(raw.IFFT3D(x + 0j), np.fft.ifftn(x), atol=1e-9, strict=True)


@pytest.mark.parametrize(("length", "cause"), [(5, "at least"), (-1, "negative")])
def test_bad_lengths_are_refused(length, cause):
    with pytest.raises(ow.OpError, match=cause):
        raw.RFFT(np.ones(4), [length])


def test_an_empty_batch_has_an_empty_gradient():
    output, pullback = ow.vjp(lambda x: raw.RFFT(x, [4]), np.ones((0, 6)))
    assert output.shape == (0, 3)
    assert pullback(output)[0].shape == (0, 6)

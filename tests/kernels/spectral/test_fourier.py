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


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (4, 6)])
@pytest.mark.parametrize(("op", "dtype"), [(raw.RFFT2D, "float64"), (raw.IRFFT2D, "complex128")])
def test_a_signal_of_unknown_size_may_be_empty_or_too_long(op, dtype, shape):
    root, signal = ow.Scope(), np.ones(shape, dtype)
    x = root.placeholder(dtype, [None, None])
    y = op(x, [3, 4])
    [found] = root.graph.run([ow.gradients([y], [x], [y])[0].name], {x.name: signal})
    output, pullback = ow.vjp(lambda x: op(x, [3, 4]), signal)
    assert_allclose(found, pullback(output)[0], atol=1e-12, strict=True)


@pytest.mark.parametrize("spoiler", [1.0, np.inf])
def test_a_short_transform_agrees_with_a_tall_stack_of_them(spoiler):
    x = np.random.default_rng(0).normal(size=(400, 3, 4)).astype(np.float32)
    x[0, 0, 0] = spoiler
    z = x + np.complex64(1j) * x[:, ::-1, ::-1].clip(-9, 9)
    for op, stack, lengths in [
        (raw.FFT, z, ()),
        (raw.IFFT2D, z.mT, ()),
        (raw.RFFT2D, x, ([2, 3],)),
        (raw.IRFFT2D, z, ([3, 5],)),
    ]:
        np.testing.assert_allclose(op(stack[:2], *lengths), op(stack, *lengths)[:2], atol=2e-6, strict=True)

"""Second-order sections with traced coefficients. The table of random calls cannot hold a coefficient fixed at 1."""

import numpy as np
import pytest
import scipy.signal

import opwright as ow
from opwright.scipy import signal

SAMPLES = np.sin(np.arange(20.0) ** 2)
COEFFICIENTS = np.delete(scipy.signal.butter(4, 0.3, output="sos"), 3, axis=1)


@pytest.mark.parametrize(
    "apply",
    [
        lambda module, sos: module.sosfilt(sos, SAMPLES),
        lambda module, sos: module.sosfiltfilt(sos, SAMPLES, padlen=4),
        lambda module, sos: module.freqz_sos(sos, 5)[1],
    ],
)
def test_traced_sections(apply):
    def function(coefficients, module=signal):
        return apply(module, np.insert(coefficients, 3, 1.0, axis=1))

    np.testing.assert_allclose(ow.jit(function)(COEFFICIENTS), function(COEFFICIENTS, scipy.signal), atol=1e-12)
    ow.check_gradients(function, COEFFICIENTS, order=2)

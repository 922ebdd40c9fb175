"""Values that SciPy refuses are refused when they are traced, too."""

import numpy as np
import pytest

import opwright as ow
from opwright.scipy import integrate, signal, spatial


@pytest.mark.parametrize("transform", [ow.jit, ow.jacobian])
@pytest.mark.parametrize(
    ("function", "x", "message"),
    [
        (lambda w: spatial.distance.euclidean([1, 2], [0, 0], w), [3, -0.1], "negative"),
        (lambda x: integrate.cumulative_simpson([1.0, 2, 3], x=x), [3.0, 1, 2], "strictly increasing"),
        (lambda sos: signal.sosfilt(sos, np.ones(3)), [[1.0, 0, 0, 2, 0, 0]], "all ones"),
    ],
)
def test_a_traced_value_is_checked(transform, function, x, message):
    for each in (function, transform(function)):
        with pytest.raises(ValueError, match=message):
            each(np.array(x))

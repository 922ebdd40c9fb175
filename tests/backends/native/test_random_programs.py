"""The two back ends agree on random programs. `--hypothesis-profile thorough` tries many more."""

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import opwright as ow
from tests.backends.native.random_programs import draw_program


def compare_back_ends(seed):
    function, arguments, has_gradients = draw_program(seed)
    originals = [argument.copy() for argument in arguments]
    with np.errstate(all="ignore"):
        expected = ow.jit(function)(*arguments)
        native = ow.jit(function, backend="native")
        for _ in range(2):  # The second call finds the workspace as the first left it.
            for found, wanted in zip(native(*arguments), expected, strict=True):
                allowed = 1e-4 * np.abs(wanted).max(initial=1) if has_gradients else 0
                np.testing.assert_allclose(found, wanted, rtol=0, atol=allowed, strict=True)
    np.testing.assert_equal(arguments, originals)


@settings(phases=[Phase.generate])  # A smaller seed is no simpler program.
@given(seed=st.integers(0, 2**32))
def test_the_back_ends_agree(three_threads, seed):
    compare_back_ends(seed)

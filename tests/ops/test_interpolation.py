"""Special functions of many float32 numbers, against the same ops in float64."""

import numpy as np
import pytest

from opwright_ops import raw

BESSEL = [f"Bessel{kind}" for kind in ("I0e", "I1e", "K0", "K1", "K0e", "K1e")]
OTHERS = ["Dawsn", "Digamma", "Erfinv", "Expint", "FresnelCos", "FresnelSin", "Lgamma", "Ndtri", "Spence"]


@pytest.mark.parametrize("name", BESSEL + OTHERS)
def test_every_piece_is_within_rounding_of_the_function(name):
    pieces = np.arange(2**16, dtype=np.uint32) << 16
    starts = pieces.view(np.float32)
    near_one = pieces[(abs(starts) > 2.0**-14) & (abs(starts) < 2.0**14)]
    inside = near_one + np.random.default_rng(0).integers(0, 2**16, (6, len(near_one)), np.uint32)
    x = np.concatenate([near_one, near_one - 1, inside.ravel(), pieces[::64]]).view(np.float32)
    op = getattr(raw, name)
    with np.errstate(all="ignore"):
        found, exact = op(x), op(x.astype(np.float64))
        is_close = abs(found - exact) <= 0.6 * abs(np.spacing(exact.astype(np.float32))).astype(np.float64)
        a_few_at_a_time = np.concatenate(list(map(op, np.array_split(x[~is_close], 16))))
    np.testing.assert_array_equal(found[~is_close], a_few_at_a_time, strict=True)


def test_any_layout_gives_the_same():
    x = np.random.default_rng(0).normal(size=(200, 200)).astype(np.float32)
    np.testing.assert_array_equal(raw.Dawsn(x.T[::-2]), raw.Dawsn(x).T[::-2])

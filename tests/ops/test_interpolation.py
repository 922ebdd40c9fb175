"""Special functions of many float32 numbers, against the same ops in float64."""

import numpy as np
import pytest

import opwright as ow
from opwright.kernels.shared import interpolation
from opwright_ops import raw

BESSEL = [f"Bessel{kind}" for kind in ("I0e", "I1e", "K0", "K1", "K0e", "K1e")]
OTHERS = ["Dawsn", "Digamma", "Erfinv", "Expint", "FresnelCos", "FresnelSin", "Lgamma", "Ndtri", "Spence"]
SLOPES = ["BesselI1", "BesselI0e", "BesselI1e", "BesselK0e", "BesselK1e", "Dawsn", "Digamma"]


def slope_of(op):
    return lambda x: ow.vjp(op, x)[1](np.ones_like(x))[0]


@pytest.mark.parametrize(
    "op",
    [pytest.param(getattr(raw, name), id=name) for name in BESSEL + OTHERS]
    + [pytest.param(slope_of(getattr(raw, name)), id=f"{name} slope") for name in SLOPES],
)
def test_every_piece_is_within_rounding_of_the_function(op):
    pieces = np.arange(2**16, dtype=np.uint32) << 16
    starts = pieces.view(np.float32)
    near_one = pieces[(abs(starts) > 2.0**-14) & (abs(starts) < 2.0**14)]
    inside = near_one + np.random.default_rng(0).integers(0, 2**16, (6, len(near_one)), np.uint32)
    x = np.concatenate([near_one, near_one - 1, inside.ravel(), pieces[::64]]).view(np.float32)
    with np.errstate(all="ignore"):
        found, exact = op(x), op(x.astype(np.float64))
        is_close = abs(found - exact) <= 0.6 * abs(np.spacing(exact.astype(np.float32))).astype(np.float64)
        a_few_at_a_time = np.concatenate(list(map(op, np.array_split(x[~is_close], 16))))
    np.testing.assert_array_equal(found[~is_close], a_few_at_a_time, strict=True)


def test_any_layout_gives_the_same():
    x = np.random.default_rng(0).normal(size=(200, 200)).astype(np.float32)
    np.testing.assert_array_equal(raw.Dawsn(x.T[::-2]), raw.Dawsn(x).T[::-2])


def test_a_fitted_slope_can_still_be_differentiated():
    x = np.linspace(0.5, 4, 10_000, dtype=np.float32)
    np.testing.assert_allclose(slope_of(slope_of(raw.Digamma))(x), raw.Polygamma(2, x), 1e-6)


@pytest.mark.parametrize("name", SLOPES)
def test_debug_nans_does_not_blame_the_caller_for_a_fit(name):
    slope, x = slope_of(getattr(raw, name)), np.linspace(0.5, 4, 10_000, dtype=np.float32)
    interpolation._cubics.cache_clear()
    with ow.debug_nans():
        found = slope(x)
    np.testing.assert_allclose(found, slope(x), 1e-6)

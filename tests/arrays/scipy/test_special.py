"""Derivatives of special functions where their closed forms fail, beside mpmath's."""

import mpmath
import numpy as np
import pytest

import opwright as ow
from opwright.scipy import special

CASES = [
    (special.erfcx, lambda x: mpmath.exp(x * x) * mpmath.erfc(x), [-3, 49, 51, 1e6]),
    (special.log_ndtr, lambda x: mpmath.log(mpmath.ncdf(x)), [-300, 0, 6]),
    (special.rgamma, mpmath.rgamma, [-3, 0, 0.5, 20]),
    (special.exprel, lambda x: mpmath.hyp1f1(1, 2, x), [0, 1e-9, 0.19, 0.21, -50]),
    (special.ellipk, mpmath.ellipk, [0, 1e-9, 0.999, -20]),
    (special.ellipe, mpmath.ellipe, [0, 0.999, -20]),
    (lambda power: special.boxcox(3.0, power), lambda c: mpmath.log(3) * mpmath.hyp1f1(1, 2, c * mpmath.log(3)), [0]),
    (lambda x: special.jv(2, x), lambda x: mpmath.besselj(2, x), [-2, 1e-5, 40]),
    (lambda v: special.kv(v, 1e-4), lambda v: mpmath.besselk(v, 1e-4), [0.1, 1.5, 10]),
    (lambda v: special.iv(v, 50.0), lambda v: mpmath.besseli(v, 50), [0.5, 30]),
    (lambda a: special.betainc(a, 200, 0.55), lambda a: mpmath.betainc(a, 200, 0, 0.55, regularized=True), [150, 300]),
    (lambda b: special.betainc(0.3, b, 1e-8), lambda b: mpmath.betainc(0.3, b, 0, 1e-8, regularized=True), [0.1, 50]),
]


@pytest.mark.parametrize(("function", "exact", "points"), CASES)
def test_a_derivative_has_nine_digits(function, exact, points):
    with mpmath.workdps(60):
        expected = [float(mpmath.diff(exact, mpmath.mpf(point))) for point in points]
    np.testing.assert_allclose([ow.grad(function)(float(point)) for point in points], expected, rtol=1e-9)


def test_logsumexp_ignores_masked_terms_and_does_not_overflow():
    x = np.array([1000.0, 1000.0, -np.inf])
    np.testing.assert_array_equal(ow.grad(special.logsumexp)(x), [0.5, 0.5, 0])
    np.testing.assert_array_equal(ow.grad(lambda x: special.logsumexp(x, b=[1, 0]))(np.array([0.0, 1e4])), [1, 0])


def test_logsumexp_of_no_terms_has_the_sign_that_scipy_gives():
    found = ow.vjp(lambda x: special.logsumexp(x, 0, return_sign=True), np.empty((0, 2)))[0]
    np.testing.assert_array_equal(found, [[-np.inf, -np.inf], [-1, -1]])


def test_logsumexp_over_no_axes_keeps_an_empty_shape():
    assert ow.vjp(lambda x: special.logsumexp(x, ()), np.empty(0))[0].shape == (0,)


def test_spence_is_undefined_at_infinity_as_in_scipy():
    np.testing.assert_array_equal(ow.vjp(special.spence, np.array([1, np.inf]))[0], [0, np.nan])

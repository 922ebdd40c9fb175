"""Frozen distributions, and the edges of supports."""

import copy
import pickle

import numpy as np
import pytest
import scipy.stats

import opwright as ow
from opwright.scipy import stats

COVARIANCE = np.array([[2.0, 0.3], [0.3, 1.0]])
POINTS = np.array([[0.1, 0.7], [0.9, 0.3]])

FROZEN = {
    "norm": lambda stats, p: stats.norm(p[0], scale=p[1]).logpdf(POINTS),
    "gamma": lambda stats, p: stats.gamma(a=p[0], scale=p[1]).cdf(POINTS),
    "binom": lambda stats, p: stats.binom(5, p[0]).logpmf([1, 4]),
    "a traced point": lambda stats, p: stats.beta(2, 3).pdf(p),
    "multivariate_normal": lambda stats, p: stats.multivariate_normal(p, p[0] * COVARIANCE, seed=1).logpdf(POINTS),
    "a traced vector": lambda stats, p: stats.multivariate_normal([0, 1], COVARIANCE).pdf(p),
    "entropy": lambda stats, p: stats.multivariate_normal(cov=p[0] * COVARIANCE).entropy(),
    "dirichlet": lambda stats, p: stats.dirichlet(p + 1).logpdf(POINTS),
}


@pytest.mark.parametrize("use", FROZEN.values(), ids=FROZEN)
def test_a_frozen_distribution_takes_traced_values(use):
    p = np.array([0.4, 0.8])
    np.testing.assert_array_equal(use(stats, p), use(scipy.stats, p))
    np.testing.assert_allclose(ow.jit(lambda p: use(stats, p))(p), use(scipy.stats, p), rtol=1e-12)
    ow.check_gradients(lambda p: use(stats, p), p, order=1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_of_a_distribution_still_traces(duplicate):
    assert ow.grad(duplicate(stats.norm(1.0)).logpdf)(3.0) == -2
    assert ow.grad(duplicate(stats.norm).logpdf)(3.0) == -3
    assert ow.grad(duplicate(stats.multivariate_normal([1.0])).logpdf)(3.0) == -2


def test_what_is_not_traced_is_scipys():
    data = scipy.stats.gamma.rvs(2, size=20, random_state=0)
    assert isinstance(stats.gamma, scipy.stats.rv_continuous)
    assert stats.gamma.fit(data, floc=0) == scipy.stats.gamma.fit(data, floc=0)
    np.testing.assert_array_equal(stats.gamma(2).rvs(20, random_state=0), data)
    ours, theirs = (each.multivariate_normal([0, 1], COVARIANCE, seed=3) for each in (stats, scipy.stats))
    np.testing.assert_array_equal(ours.rvs(2), theirs.rvs(2))
    np.testing.assert_array_equal(ours.cov, theirs.cov)


def test_a_multivariate_distribution_keeps_the_parameters_that_it_was_frozen_with():
    def log_density(mean):
        frozen = stats.multivariate_normal(mean)
        mean += 5
        return frozen.logpdf([1.0, 2.0])

    np.testing.assert_allclose(ow.grad(log_density)(np.zeros(2)), [1, 2])


@pytest.mark.parametrize("transform", [lambda f: f, ow.jit])
@pytest.mark.parametrize("name", ["norm", "logistic", "expon", "rayleigh"])
def test_infinite_edges_of_bins_add_nothing_to_a_gradient(name, transform):
    def total(p, edges):
        return getattr(stats, name).cdf(edges, p[0], p[1]).sum()

    gradient, p = transform(ow.grad(total)), np.array([0.2, 1.5])
    np.testing.assert_allclose(gradient(p, np.array([-np.inf, 1.0, np.inf])), gradient(p, np.array([1.0])))


def test_a_point_outside_the_support_has_no_slope_and_an_invalid_parameter_has_nan():
    np.testing.assert_array_equal(ow.grad(lambda a: stats.gamma.pdf(-1.0, a))(2.0), 0)
    assert np.isnan(ow.grad(lambda scale: stats.norm.pdf(1.0, scale=scale))(-1.0))


def test_far_tails_keep_their_digits():
    value, slope = ow.value_and_grad(stats.norm.logcdf)(-1e4)
    np.testing.assert_allclose([value, slope], [scipy.stats.norm.logcdf(-1e4), 1e4 + 1e-4], rtol=1e-13)
    np.testing.assert_allclose(ow.jit(lambda x: stats.gamma.logcdf(x, 2))(60.0), -61 * np.exp(-60.0), rtol=1e-12)


def test_a_normal_distribution_may_be_truncated_on_one_side():
    ow.check_gradients(lambda a, x: stats.truncnorm.logpdf(x, a, np.inf), 0.5, 1.0)


def test_a_singular_covariance_confines_the_density_to_its_range():
    def log_density(stats, x):
        return stats.multivariate_normal.logpdf(x, cov=np.ones((2, 2)), allow_singular=True)

    x = np.array([[1.0, 1.0], [1.0, 0.0]])
    np.testing.assert_allclose(ow.jit(lambda x: log_density(stats, x))(x), log_density(scipy.stats, x))


def test_the_logarithm_of_a_gompertz_tail_does_not_underflow():
    np.testing.assert_allclose(ow.value_and_grad(stats.gompertz.logsf)(8.0, 1.0), [-np.expm1(8), -np.exp(8)])

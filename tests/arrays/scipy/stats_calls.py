"""Random calls of the traced functions of `scipy.stats`."""

import functools

import numpy as np
import scipy.stats

import opwright as ow
from tests.arrays.numpy_calls import Traced, call, row

stats = functools.partial(row, prefix="scipy.stats.")

SHAPE_RANGES = {"p": (0.1, 0.9), "truncnorm a": (-2, 0.5), "truncnorm b": (1, 3), "skewnorm a": (-2, 2)}
SHAPE_RANGES |= {"loguniform a": (0.1, 0.4), "loguniform b": (3, 6)}


def uniform(d, low, high, shape):
    """Among tied values are the ends of supports, and parameters that are not allowed."""
    array = np.asarray(d.generator.uniform(low, high, shape))
    return array if d.values == "generic" else np.asarray(np.round(2 * array - (high - low) * d.chance(0.15)) / 2)


def call_univariate(name, method, d):
    distribution, shape = getattr(scipy.stats, name), d.choice((), (1,), (3,), (2, 3))
    is_discrete = isinstance(distribution, scipy.stats.rv_discrete)

    def parameter(low, high):
        return uniform(d, low, high, d.choice((), shape, shape[1:]))

    shapes = {}
    for each in (distribution.shapes or "").replace(",", " ").split():
        limits = SHAPE_RANGES.get(f"{name} {each}", SHAPE_RANGES.get(each, (1, 4)))
        is_count = each == "n" and name != "nbinom"
        shapes[each] = d.integer(1, 6) if is_count else Traced(parameter(*limits))
    if is_discrete:
        others = {"loc": d.maybe(0, 1)}
        point = d.generator.integers(-1, 6, shape) / d.choice(1, 1, 1, 2)
    else:
        # Far out SciPy's Gompertz tail underflows before its logarithm is taken. `test_stats.py` has the true value.
        least_scale = 1.5 if (name, method) == ("gompertz", "logsf") else 0.5
        others = {"loc": d.maybe(0.5, Traced(parameter(-1, 1))), "scale": Traced(parameter(least_scale, 2))}
        point = uniform(d, *((0.05, 0.95) if method in ("ppf", "isf") else d.choice((1.1, 1.5), (-2, 4))), shape)
        if d.values == "special":
            point = np.where(d.generator.random(shape) < 0.3, np.nan, point)
        point = d.choice(Traced(point), point)
    points = [] if method in ("mean", "var", "std", "entropy") else [point]
    return call(*points, *shapes.values(), **others) if d.chance(0.5) else call(*points, **shapes, **others)


UNIVARIATE_METHODS = []
for full_name in ow.traceable_numpy_functions():
    match full_name.split("."):
        case ["scipy", "stats", name, method] if hasattr(getattr(scipy.stats, name), "shapes"):
            UNIVARIATE_METHODS.append(full_name)
            stats(f"{name}.{method}")(functools.partial(call_univariate, name, method))


def draw_mean_and_covariance(d):
    size = d.integer(1, 3)
    noise = d.generator.normal(size=(size, size)) / 4
    matrix = (noise + np.diag(np.arange(2.0, 2 + size))) * d.choice(*[1] * 9, -1)
    cov = d.choice(matrix, matrix, matrix.diagonal().copy(), np.asarray(matrix[0, 0]))
    return size, Traced(d.generator.normal(size=d.near(size) or 1)), Traced(cov)


def draw_points(d, size):
    return Traced(d.generator.normal(size=(*d.choice((), (1,), (4,), (2, 3)), size)))


@stats("multivariate_normal.logpdf multivariate_normal.pdf")
def normal(d):
    size, mean, cov = draw_mean_and_covariance(d)
    return call(draw_points(d, size), mean, cov, allow_singular=d.flag())


@stats("multivariate_t.logpdf multivariate_t.pdf")
def student(d):
    size, mean, cov = draw_mean_and_covariance(d)
    return call(draw_points(d, size), mean, cov, df=d.maybe(1e3, -1, 3, Traced(np.asarray(2.5))))


@stats("dirichlet.logpdf dirichlet.pdf")
def dirichlet(d):
    size = d.integer(2, 4)
    x = d.generator.dirichlet([5] * size, d.choice(None, 3)).T * d.choice(*[1] * 9, 3)
    return call(d.choice(x, Traced(x[:-1])), Traced(uniform(d, 0.5, 4, size)))


@stats("multinomial.logpmf multinomial.pmf")
def multinomial(d):
    p = d.generator.dirichlet([5] * 3, d.choice(None, 2))
    return call(d.generator.multinomial(5, [0.3, 0.3, 0.4], d.choice(None, 2)), d.choice(5, 5, 5, 4, -1), Traced(p))


stats("multivariate_normal.entropy")(lambda d: call(*draw_mean_and_covariance(d)[1:]))
stats("dirichlet.entropy dirichlet.mean dirichlet.var")(lambda d: call(Traced(uniform(d, 0.5, 4, d.integer(1, 4)))))
stats("zscore")(lambda d: call(Traced(d.generator.normal(size=(3, 4))), axis=d.maybe(1, None), ddof=d.maybe(1)))
stats("entropy")(
    lambda d: call(
        Traced(uniform(d, 0.1, 2, (3, 2))),
        qk=d.maybe(Traced(uniform(d, 0.1, 2, d.choice((3, 2), (3, 1))))),
        base=d.maybe(2, 10, -1),
        axis=d.maybe(1, -1),
    )
)

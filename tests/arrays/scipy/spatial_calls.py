"""Random calls of the traced functions of `scipy.spatial`."""

import numpy as np

from tests.arrays.numpy_calls import call, row

DOUBLE = ["float64"]
WEIGHTED = "braycurtis canberra chebyshev cityblock correlation cosine euclidean minkowski sqeuclidean"


def draw_options(d, metric):
    d.values = "generic" if metric in ("correlation", "cosine", "mahalanobis", "seuclidean") else d.finite().values
    weights = d.generator.uniform(0.5, 2, 3)
    if metric in WEIGHTED.split():
        return {"w": d.rarely(weights), **({"p": d.maybe(1, 1.5, 3, np.inf)} if metric == "minkowski" else {})}
    return {"V": weights} if metric == "seuclidean" else {"VI": np.diag(weights) + 0.1}


def add_row(metric):
    @row(metric, "scipy.spatial.distance.")
    def of_vectors(d):
        options = draw_options(d, metric)
        return call(d.array((3,), DOUBLE), d.operand((d.choice(*[3] * 9, 2),), DOUBLE), **options)


METRICS = [*WEIGHTED.split(), "seuclidean", "mahalanobis"]
for each in METRICS:
    add_row(each)


def draw_metric(d):
    metric = d.choice(*METRICS, "euclidean", "sqeuclidean")
    options = draw_options(d, metric)
    return {"metric": metric, **(options if d.chance(0.7) else {})}


@row("cdist", "scipy.spatial.distance.")
def cdist(d):
    options = draw_metric(d)
    return call(d.array((d.integer(3, 4), 3), [*DOUBLE, "float32"]), d.operand((4, d.near(3)), DOUBLE), **options)


@row("pdist", "scipy.spatial.distance.")
def pdist(d):
    options = draw_metric(d)
    return call(d.array((6, 3), DOUBLE), **options)


row("distance_matrix", "scipy.spatial.")(
    lambda d: call(d.finite().array((3, 2), DOUBLE), d.operand((2, d.near(2)), DOUBLE), p=d.maybe(1, 3))
)
row("squareform", "scipy.spatial.distance.")(
    lambda d: call(d.array(d.choice((1,), (3,), (6,), (4,), (3, 3), (2, 3))), force=d.rarely("tovector"), checks=False)
)

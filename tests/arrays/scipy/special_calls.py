"""Random calls of the traced functions of `scipy.special`."""

import numpy as np

from tests.arrays.numpy_calls import call, pair, row, shaped

row(
    "dawsn digamma erf erfc erfinv expit expm1 gammaln i0e i1e j0 j1 log1p log_expit logit ndtr ndtri",
    "scipy.special.",
)(lambda d: call(d.widely().array()))
row("xlog1py xlogy", "scipy.special.")(lambda d: call(*pair(d)))


@row("i0 i1", "scipy.special.")
def modified_bessel(d):
    x = d.widely().array()
    if x.array.dtype.kind == "f":  # In this band SciPy overflows early, and the ops give the true value.
        np.copyto(x.array, 700, where=(abs(x.array) > 709) & (abs(x.array) < 715))
    return call(x)


row("softmax", "scipy.special.")(shaped()(lambda d, x, s: call(x, axis=d.any_axes(s))))

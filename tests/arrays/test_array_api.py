"""Libraries that are written for the array API standard differentiate as they are."""

import os
import subprocess
import sys

import array_api_strict
import einops.array_api as einops
import numpy as np
import pytest

import opwright as ow

X = np.array([0.7, 1.3, 2.1, 0.4, 1.9, 1.1])

SCIPY_SCRIPT = """
import numpy as np, pytest
from scipy import fft, integrate, linalg, signal, special, stats
from scipy.spatial.transform import Rotation
import opwright as ow

x = np.array([0.7, 1.3, 2.1, 0.4, 1.9, 1.1])
for function in (
    special.logsumexp, special.softmax, lambda x: special.rel_entr(x, x[::-1]), fft.rfft, signal.hilbert,
    stats.zscore, stats.skew, stats.gstd, stats.tmean, stats.variation, integrate.cumulative_simpson,
    lambda x: Rotation.from_rotvec(x[:3]).apply(x[3:]),
):
    ow.check_gradients(function, x, order=1)
    np.testing.assert_allclose(ow.jit(function)(x), function(x), atol=1e-12)
for function in (special.expit, fft.dct, stats.norm.logpdf, lambda x: linalg.expm(x[:4].reshape(2, 2))):
    with pytest.raises(ow.TracerError, match="import it from opwright.scipy"):
        ow.vjp(function, x)

from opwright.scipy import special, stats
for function in (special.expit, special.gammaln, special.ndtr, lambda x: stats.gamma.logpdf(np.ones(6), x)):
    ow.check_gradients(function, x, order=1)
"""


def test_the_namespace_has_the_names_of_the_standard():
    def check(x):
        xp = x.__array_namespace__(api_version="2023.12")
        for ours, theirs in (
            (xp, array_api_strict),
            (xp.linalg, array_api_strict.linalg),
            (xp.fft, array_api_strict.fft),
        ):
            standard = [name for name in theirs.__all__ if "strict" not in name.lower() and name != "Device"]
            assert [name for name in standard if not hasattr(ours, name)] == []
        with pytest.raises(ValueError, match="2017"):
            x.__array_namespace__(api_version="2017.01")
        return x

    ow.vjp(check, X)


@pytest.mark.parametrize("transform", [lambda f: lambda x: ow.vjp(f, x)[0], ow.jit])
@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.sort(x, descending=True),
        lambda xp, x: xp.argsort(xp.round(x), descending=True),
        lambda xp, x: xp.std(x, correction=1) + xp.var(x, correction=0.5),
        lambda xp, x: xp.clip(x, min=0.5) + xp.zeros_like(x, device=x.device) + xp.ones(6, device=x.device),
        lambda xp, x: xp.astype(xp.asarray(x, device=x.device, copy=True), xp.float32, device=x.device),
        lambda xp, x: xp.concat([xp.permute_dims(xp.reshape(x, (2, 3), copy=True), (1, 0))] * 2, axis=None),
        lambda xp, x: xp.vecdot(xp.reshape(x, (2, 3)), xp.reshape(x, (2, 3)), axis=-2),
        lambda xp, x: xp.full((2,), 1.5, device=x.device) * xp.linspace(0, 1, 2, device=x.device) * x[:2],
    ],
)
def test_the_keywords_of_the_standard_work(function, transform):
    found = transform(lambda x: function(x.__array_namespace__(), x))(X)
    expected = np.from_dlpack(function(array_api_strict, array_api_strict.asarray(X)))
    np.testing.assert_allclose(found, expected, strict=True)


def test_masks_and_scalars_join_the_namespace_only_once_it_is_asked_for():
    def check(x):
        assert type(x > 1) is np.ndarray
        xp = x.__array_namespace__()
        assert all(each.__array_namespace__() is xp for each in (x > 1, xp.any(x > 1), xp.asarray(1.0)[()] * 2))
        return x

    for _ in range(2):
        ow.vjp(check, X)


def test_einops_differentiates():
    def pool(x):
        pairs = einops.repeat(einops.rearrange([x, x * x], "k (a b) -> a k b", a=2), "a k b -> a k b 2")
        return einops.pack([einops.reduce(pairs, "a k b c -> k", "max"), x], "*")[0]

    ow.check_gradients(pool, X)
    np.testing.assert_allclose(ow.jit(pool)(X), pool(X))


def test_scipy_differentiates_where_it_follows_the_standard():
    subprocess.run([sys.executable, "-c", SCIPY_SCRIPT], env=os.environ | {"SCIPY_ARRAY_API": "1"}, check=True)

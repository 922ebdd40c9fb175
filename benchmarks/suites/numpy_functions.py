"""Gradients of NumPy's functions.

`grad` of the sum of squares of each of about seventy expressions on a 6x6 float64 matrix, in a long loop, after
checking that both give the same gradient. The worst and the best are listed.
"""

import functools
import statistics
from collections.abc import Iterator
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np

import opwright as ow
from benchmarks.measuring import Result, compare

EXPRESSIONS = """
x*x x/c 1/x -x x**3 x**0.5 2**x np.exp(x) np.log(x) np.sqrt(x) np.tanh(x) np.abs(x) np.maximum(x,0) np.clip(x,0.2,0.8)
np.logaddexp(x,0) np.arctan2(x,c) np.where(c>0.5,x,0.0) np.where(x>1,x,c)
x[1:] x[0] x[0,1] x[:,None,0] x[rows] x[rows,rows] x[c>0.5] x.T x.reshape(-1) np.ravel(x) np.expand_dims(x,0)
np.squeeze(x[None]) np.swapaxes(x,0,1) np.concatenate([x,c]) np.stack([x,x]) np.hstack([x,c]) np.split(x,2)[0]
np.tile(x,(2,1)) np.repeat(x,2,0) np.roll(x,1,0) np.pad(x,1,"constant") np.diag(x) np.diag(x[0]) np.tril(x)
np.sum(x,0) np.mean(x,axis=1,keepdims=True) np.max(x,1) np.prod(x,0) np.var(x,0) np.std(x) np.cumsum(x,0) np.diff(x)
np.sort(x[0]) np.trace(x) np.dot(x,c) np.dot(x,v) np.dot(x[0],v) x@c v@x np.outer(x[0],v) np.tensordot(x,c,1)
np.einsum("ij,jk->ik",x,c) np.kron(x[:2,:2],c) np.cross(x[0,:3],v[:3]) np.real(np.fft.fft(x)) np.linalg.norm(x)
np.linalg.norm(x,axis=1) np.linalg.solve(x,v) np.linalg.inv(x) np.linalg.det(x) np.linalg.slogdet(x)[1]
np.linalg.cholesky(x@x.T) np.linalg.eigh(x+x.T)[0]
"""
_WARM_UP = 120


def comparisons() -> Iterator[Result]:
    random = np.random.default_rng(0)
    x = random.random((6, 6)) + 3 * np.eye(6)
    names = {"c": random.random((6, 6)), "v": random.random(6), "rows": np.array([0, 2, 2, 5])}

    def gradient(grad: Any, module: Any, expression: str) -> Any:
        loss = eval(f"lambda x: np.sum(({expression}) ** 2)", {"np": module, **names})
        return functools.partial(grad(loss), x)

    for expression in EXPRESSIONS.split():
        ours, theirs = gradient(ow.grad, np, expression), gradient(autograd.grad, anp, expression)
        for _ in range(_WARM_UP):
            ours()
        np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
        yield from compare(f"`{expression}`", ours, {"autograd": theirs}, seconds=0.002)


def run() -> Iterator[Result]:
    results = sorted(comparisons(), key=lambda result: result.ratio)
    ours = statistics.geometric_mean(result.ours for result in results)
    theirs = statistics.geometric_mean(result.theirs for result in results)
    yield Result(f"Geometric mean of {len(results)} expressions", ours, "autograd", theirs)
    yield from (*results[:5], results[-1])

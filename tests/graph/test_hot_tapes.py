"""A backward pass gives the same results, to rounding, once compiled, and is compiled only for tapes that it fits."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.autodiff.reverse import ReverseTrace

ENOUGH = 110
RANDOM = np.random.default_rng(0)


@pytest.fixture
def walks(monkeypatch):
    calls, backward = [], ReverseTrace.backward
    monkeypatch.setattr(ReverseTrace, "backward", lambda *args, **kwargs: calls.append(1) or backward(*args, **kwargs))
    return calls


def loss(p, labels, axis=0, alpha=0.2, swap=False):
    first, second = (p["b"], p["w"]) if swap else (p["w"], p["b"])
    logits = ops.leaky_relu(first @ second, alpha) ** 3 * p["scale"]
    return ops.sum(ops.sparse_softmax_cross_entropy_with_logits(logits, labels).loss * logits.sum(axis), 0)


def drawn(size=3, dtype=np.float64):
    w, b = RANDOM.normal(size=(2, size, size)).astype(dtype)
    return {"w": w, "b": b, "scale": dtype(RANDOM.normal()), "unused": np.ones(2)}, RANDOM.integers(0, size, size)


def assert_as_walked(parameters, labels, **options):
    _, pullback = ow.vjp(lambda p: loss(p, labels, **options), parameters)
    gradient = ow.grad(loss)(parameters, labels, **options)
    for name, expected in pullback(1.0)[0].items():
        np.testing.assert_allclose(gradient[name], expected, rtol=1000 * np.finfo(expected.dtype).eps, strict=True)
    assert isinstance(gradient["scale"], np.floating)
    assert gradient["unused"].flags.writeable


def test_results_stay_the_same_and_the_walk_stops(walks):
    for _ in range(ENOUGH):
        assert_as_walked(*drawn())
    walks.clear()
    ow.grad(loss)(*drawn())
    assert not walks
    for options in ({"axis": 1}, {"alpha": 0.5}, {"swap": True}):
        assert_as_walked(*drawn(), **options)
    assert_as_walked(*drawn(size=4))
    assert_as_walked(*drawn(dtype=np.float32))


def test_outer_transforms_and_debug_nans_still_see_a_hot_tape():
    slope = ow.grad(lambda x: np.sqrt(x) * x)
    for _ in range(ENOUGH):
        slope(4.0)
    assert (slope(4.0), ow.grad(slope)(4.0), ow.jit(slope)(4.0)) == (3, 0.375, 3)
    with ow.debug_nans(), pytest.raises(ow.NonFiniteError, match="backward"):
        slope(0.0)


def test_a_gradient_that_is_registered_later_takes_over(monkeypatch):
    slope, bindings = ow.grad(ops.cosh), ow.op_of(ops.cosh).bindings
    for _ in range(ENOUGH):
        slope(1.0)
    for name in ("gradient", "rules"):  # so that both are put back
        monkeypatch.setattr(bindings, name, getattr(bindings, name))
    ow.register_gradient(ops.cosh)(lambda grad: {"x": grad * 7})
    assert [slope(1.0) for _ in range(ENOUGH)] == [7] * ENOUGH


def test_a_custom_gradient_runs_every_time():
    calls = []
    slope = ow.grad(ow.custom_gradient(lambda x: (x, lambda grad: calls.append(1) or grad)))
    for _ in range(ENOUGH):
        slope(1.0)
    assert len(calls) == ENOUGH

"""A backward pass gives the same results, to rounding, once compiled, and is compiled only for tapes that it fits."""

import zlib

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.autodiff.reverse import ReverseTrace
from opwright.graph import hot_tapes
from opwright.testing import Report, ops_in
from opwright.testing.sampling import Sampler, is_opaque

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


def test_a_gradient_that_is_registered_later_takes_over(borrowed):
    slope = ow.grad(borrowed(ops.cosh))
    for _ in range(ENOUGH):
        slope(1.0)
    ow.register_gradient(ops.cosh)(lambda grad: {"x": grad * 7})
    assert [slope(1.0) for _ in range(ENOUGH)] == [7] * ENOUGH


def test_a_custom_gradient_runs_every_time():
    calls = []
    slope = ow.grad(ow.custom_gradient(lambda x: (x, lambda grad: calls.append(1) or grad)))
    for _ in range(ENOUGH):
        slope(1.0)
    assert len(calls) == ENOUGH


def test_lists_are_compiled_and_told_apart_by_their_lengths(walks):
    def gated(x, cut):
        parts = [x, np.ones(2), x * x]
        first, second = ops.split(0, np.concatenate(parts[:cut] + parts[:1]), 2)
        return np.sum(first * second) + np.sum(np.stack(parts[cut:] + parts[:1]) ** 2)

    for cut in (1, 2):
        for _ in range(ENOUGH):
            x = RANDOM.normal(size=2)
            np.testing.assert_allclose(ow.grad(gated)(x, cut), ow.vjp(lambda x: gated(x, cut), x)[1](1.0)[0])  # noqa: B023
        walks.clear()
        ow.grad(gated)(x, cut)
        assert not walks


DIFFERENTIABLE = [op for op in ops_in("opwright_ops").values() if op.gradient and not (op.is_stateful or is_opaque(op))]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", DIFFERENTIABLE, ids=lambda op: op.name)
def test_no_rule_keeps_the_values_that_it_was_compiled_for(op, monkeypatch):
    monkeypatch.setattr(hot_tapes, "_SIGHTINGS_BEFORE_COMPILING", 0)
    monkeypatch.setattr(hot_tapes.hot_tapes, "_tapes", {})
    sampler = Sampler(op, Report(op), np.random.default_rng(zlib.crc32(op.name.encode())))
    sampler.collect([])
    for call in [sample.call for sample in sampler.samples if sample.is_thorough][:3]:
        places = [place for place, value in enumerate(call.values) if value.dtype.char in "fdFD"]

        def total(values, call=call, places=places):
            results = [y for y in call.replacing(places, values).run() if y.dtype.char in "fdFD"]
            return sum((np.sum(np.sin(y.real + 2 * y.imag)) for y in results), np.float64(0))

        for scale in (1, 0.75):
            values = [call.values[place] * scale for place in places]
            try:
                expected = ow.vjp(total, values)[1](1.0)[0]
            except ow.OpError as error:
                with pytest.raises(type(error)):
                    ow.grad(total)(values)
            else:
                for found, walked in zip(ow.grad(total)(values), expected, strict=True):
                    np.testing.assert_allclose(found, walked, rtol=1e-4, atol=1e-6, strict=True)

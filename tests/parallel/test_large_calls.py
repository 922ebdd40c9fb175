"""Large eager calls give what the kernel gives on the whole array."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import opwright as ow
import opwright_ops as ops
from opwright.core.dtypes import as_dtype
from opwright.core.op import Argument, Attr, Op
from opwright.dispatch import calls as dispatch
from opwright.dispatch.attrs import with_defaults
from opwright.dispatch.entry_points import install_entry_point
from opwright.parallel import blocked_executor as blocks
from opwright.parallel import threads

pytestmark = pytest.mark.usefixtures("three_threads")
ELEMENTWISE = [op for name in dir(ops.raw) if (op := ow.op_of(getattr(ops.raw, name))).is_elementwise]
ATTRS = {"Cast": {"DstT": np.dtype("f2")}, "Bucketize": {"boundaries": [0.0, 1.0]}}
DTYPES = ["float16", "bfloat16", "float32", "float64", "complex64", "int8", "int64", "bool"]


def outcome(function, *arguments, **keywords):
    try:
        with np.errstate(all="ignore"):
            result = function(*arguments, **keywords)
    except ow.OpError as error:
        return type(error), str(error)
    result = np.stack(result) if isinstance(result, tuple) else result
    return result.dtype, result


@pytest.mark.parametrize("op", ELEMENTWISE, ids=lambda op: op.name)
def test_every_elementwise_op_in_blocks(op, request):
    random = np.random.default_rng(0)
    attrs = with_defaults(op, ATTRS.get(op.name, {})) if op.name in ATTRS else {}
    calls = []
    for dtype in map(as_dtype, DTYPES):
        values = 3 * random.normal(size=(len(op.inputs), 301)) + (1j if dtype.kind == "c" else 0)
        types = [dtype if a.type in {attr.name for attr in op.attrs} else as_dtype(a.type) for a in op.inputs]
        calls.append([(x if to.kind == "c" else x.real).astype(to) for to, x in zip(types, values, strict=True)])
    expected = [outcome(op.function, *inputs, **attrs) for inputs in calls]
    assert any(isinstance(kind, np.dtype) for kind, _ in expected)
    request.getfixturevalue("small_blocks")
    for inputs, (kind, wanted) in zip(calls, expected, strict=True):
        for x in inputs:
            x.setflags(write=False)
        found_kind, found = outcome(op.function, *inputs, **attrs)
        assert found_kind == kind
        if isinstance(wanted, str):
            assert found == wanted
        else:
            np.testing.assert_allclose(found.astype(complex), wanted.astype(complex), rtol=1e-6)


@st.composite
def laid_out(draw, shape):
    """An array of this shape, with its axes stored in any order, perhaps reversed or with gaps."""
    order, steps = draw(st.permutations(range(len(shape)))), [draw(st.sampled_from([1, 1, -1, 2])) for _ in shape]
    sizes = [shape[axis] * abs(steps[axis]) for axis in order]
    stored = np.random.default_rng(draw(st.integers(0, 9))).integers(-9, 9, sizes).astype(float)
    return stored.transpose(np.argsort(order).astype(int))[(*(slice(None, None, step) for step in steps), ...)]


SHAPES = arrays.array_shapes(min_dims=1, max_dims=4, max_side=9).map(lambda shape: (*shape[:-1], 8 * shape[-1]))


def test_any_layout_and_broadcast(small_blocks):
    @given(st.data(), SHAPES)
    def check(data, shape):
        x, y = data.draw(laid_out(shape)), data.draw(arrays.broadcastable_shapes(shape, max_dims=4).flatmap(laid_out))
        np.testing.assert_array_equal(ops.sub(y, x), y - x, strict=True)
        np.testing.assert_array_equal(ops.squared_difference(x, y), (x - y) ** 2, strict=True)
        np.testing.assert_array_equal(ops.select_v2(y > 0, x, y), np.where(y > 0, x, y), strict=True)

    check()


def test_reductions_in_pieces(small_blocks, monkeypatch):
    ops.cumsum([0], 0)  # which copies the limit when it loads
    monkeypatch.setattr("opwright.kernels.math.reductions.SHORT_SUM", 16)

    @given(st.data(), SHAPES, st.booleans())
    def check(data, shape, keep):
        x, axes = data.draw(laid_out(shape)), data.draw(arrays.valid_tuple_axes(len(shape)))
        for ours, theirs in ((ops.sum, np.sum), (ops.mean, np.mean), (ops.max, np.max), (ops.min, np.min)):
            np.testing.assert_allclose(ours(x, axes, keep), theirs(x, axes, keepdims=keep), strict=True)
        np.testing.assert_allclose(ops.euclidean_norm(x * 1e200, axes) / 1e200, np.sqrt((x * x).sum(axes)))
        np.testing.assert_array_equal(ops.prod(np.sign(x + 0.5), axes), np.sign(x + 0.5).prod(axes))
        np.testing.assert_array_equal(ops.all(x > -9, axes), (x > -9).all(axes))
        np.testing.assert_array_equal(ops.any(x > 7, axes), (x > 7).any(axes))
        axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
        np.testing.assert_array_equal(ops.arg_min(x, axis), x.argmin(axis))
        x[x == 3] = np.nan
        np.testing.assert_array_equal(ops.arg_max(x, axis), np.nan_to_num(x, nan=-np.inf).argmax(axis))

    check()


def test_results_do_not_depend_on_the_count():
    x = np.random.default_rng(0).normal(size=(2**11, 1027)).astype("f")
    results = []
    for count in (1, 2, 5):
        ow.set_num_threads(count)
        results.append([ops.softplus(x), ops.sum(x, [0, 1]), ops.mean(x, 0), ops.sum(x.T, 0)])
    np.testing.assert_equal(results[1:], results[:-1])


def test_views_stay_views_and_transposed_inputs_keep_their_layout(small_blocks):
    z = np.ones((30, 40), complex)
    assert ops.identity(z) is z
    assert np.shares_memory(ops.real(z), z)
    assert ops.exp(z.T).flags.f_contiguous


def test_errors_are_those_of_a_small_call(small_blocks):
    x = np.arange(1000)[::-1]
    assert outcome(ops.floor_div, x, x) == outcome(ops.floor_div, x[-2:], x[-2:])
    with pytest.raises(ow.OpValueError, match=r"AddV2.*1000.*999"):
        ops.add_v2(x, x[1:])
    assert ops.equal(x, x[1:], incompatible_shape_error=False) == False  # noqa: E712


def test_a_large_first_call_does_not_let_small_ones_skip_their_cast(small_blocks):
    op = users_op(lambda x, gain: x.astype(float) * gain)
    install_entry_point(op)
    assert [op.call(np.ones(size, "f"), 2.0, None, None).dtype for size in (999, 3, 3, 3)] == [np.float32] * 4


def users_op(kernel, outputs=1, gain_type="float"):
    return Op(
        "Mine",
        "mine",
        "mine.yaml:1",
        (Argument("x", "T"),),
        tuple(Argument(f"y{place}", "T") for place in range(outputs)),
        (Attr("T", "dtype", inferred=True), Attr("gain", gain_type)),
        ("elementwise", "thread_safe"),
        kernel,
        result_type=(lambda *results: results) if outputs > 1 else None,
    )


def cautious(x, gain):
    try:
        return x * gain if x.min() >= 0 else np.where(x < 0, 0, x * gain)
    except Exception:  # noqa: BLE001
        return x


@pytest.mark.parametrize(
    ("kernel", "outputs"),
    [
        (lambda x, gain: np.tanh(x * gain) + x, 1),
        (lambda x, gain: np.copysign(x, gain) * np.float64(2), 1),
        (lambda x, gain: np.modf(x + gain), 2),
        (lambda x, gain: (np.where(x > 0, x, gain), x), 2),
        (lambda x, gain: (x * gain,) * 2, 2),
        (cautious, 1),
    ],
)
def test_a_users_op_is_split_too(small_blocks, monkeypatch, kernel, outputs):
    runs, run = [], blocks.Plan.run
    monkeypatch.setattr(blocks.Plan, "run", lambda *arguments: runs.append(1) or run(*arguments))
    op, x = users_op(kernel, outputs), np.linspace(-3, 3, 999, dtype="f")
    for gain in (1.5, 0.0, -0.0):
        found = dispatch.call(op, (x,), {"gain": gain})
        np.testing.assert_array_equal(found, np.asarray(kernel(x, gain), "f"), strict=True)
    assert len(runs) == 3


def test_lists_of_tensors_that_print_alike_do_not_share_a_plan(small_blocks):
    op, x = users_op(lambda x, gain: x * gain[0], gain_type="list[tensor]"), np.ones(999)
    for gain in (1.0, 1.0 + 1e-12):
        np.testing.assert_array_equal(dispatch.call(op, (x,), {"gain": [gain]}), gain)


def test_a_registered_kernel_gets_the_whole_array(small_blocks):
    op, seen = users_op(None), []
    ow.register_kernel(op)(lambda x, gain: seen.append((x.size, threading.get_ident())) or x * gain)
    dispatch.call(op, (np.ones(999),), {"gain": 2.0})
    assert seen == [(999, threading.get_ident())]


@pytest.fixture
def shared(monkeypatch):
    """How many parts each call that reached the threads had."""
    counts, share = [], threads.parallel_map
    monkeypatch.setattr(threads, "parallel_map", lambda work, items: (counts.append(len(items)), share(work, items))[1])
    return counts


def test_short_broadcast_rows_are_shared_sooner_than_equal_shapes(shared):
    x = np.ones((2**17, 8), np.float32)
    ops.mul(x, x)
    assert not shared
    np.testing.assert_array_equal(ops.mul(x, x[0]), x)
    assert shared[0] > 1


def test_a_costly_op_is_shared_at_a_size_at_which_a_quick_one_is_not(shared):
    x = np.ones(2**17, np.float32)
    for quick in (ops.exp, ops.erf, lambda x: ops.div_no_nan(x, x)):
        quick(x)
    assert not shared
    np.testing.assert_array_equal(ops.igamma(x, x), ops.igamma(x[0], x[0]))
    assert shared[0] > 1

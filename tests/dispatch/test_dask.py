"""Dask arrays stay lazy, or are refused."""

import dask.array as da
import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.op import Argument, Attr, Op
from opwright.runtime import implements

pytestmark = pytest.mark.usefixtures("three_threads")
X = np.arange(24, dtype="f").reshape(4, 6) - 7


def untouchable(*chunks):
    pytest.fail("the array was computed")


NEVER = da.map_blocks(untouchable, da.from_array(X, (2, 3)), meta=X[:0, :0])


@pytest.mark.parametrize(
    "function",
    [
        ops.sigmoid,
        lambda x: ops.mul(2, x),
        lambda x: ops.sub(x, [1, 2, 3, 4, 5, 6]),
        lambda x: ops.add_v2(x[:, :1], X),
        lambda x: ops.add_v2(x, x[0, 0]),
        lambda x: ops.exp(x[0, 0]),
        lambda x: ops.mul(x, ow.Variable(X[0])),
        lambda x: ops.cast(x, "int8"),
        lambda x: ops.leaky_relu(x, alpha=0.5),
        lambda x: ops.select_v2(ops.less(x, 0), x, 1),
        lambda x: ops.clip_by_value(x, 0, X / 2 + 4),
        lambda x: ops.raw.TanhGrad(y=x, dy=X),
    ],
)
def test_elementwise_ops_are_lazy(function):
    expected, lazy = function(X), function(NEVER)
    assert (type(lazy), lazy.shape, lazy.dtype) == (da.Array, expected.shape, expected.dtype)
    np.testing.assert_array_equal(function(da.from_array(X, (3, 4))).compute(), expected, strict=True)


def test_unlike_and_unknown_chunks():
    x = da.from_array(X, (3, 4))
    np.testing.assert_array_equal(ops.mul(x, x.rechunk((1, 5))).compute(), X * X)
    np.testing.assert_array_equal(ops.sqrt(x[x > 0]).compute(), np.sqrt(X[X > 0]))


def test_calls_that_differ_only_in_an_attr_stay_apart():
    x = da.from_array(X)
    np.testing.assert_array_equal((ops.leaky_relu(x, 0.5) - ops.leaky_relu(x, 0.25)).compute(), np.minimum(X, 0) / 4)


def extremes(values, name=None, device=None):
    return extremes.op.call(values, name, device)


implements(
    extremes,
    Op(
        "Extremes",
        "mine",
        "mine.yaml:1",
        (Argument("values", "T", "N"),),
        (Argument("least", "T"), Argument("greatest", "T")),
        (Attr("T", "dtype", inferred=True), Attr("N", "int", inferred=True)),
        ("elementwise",),
        lambda values: (np.minimum(*values), np.maximum(*values)),
        result_type=lambda *results: results,
    ),
)


def test_a_users_op_with_a_list_and_two_outputs():
    np.testing.assert_array_equal(da.compute(*extremes((da.from_array(X, 2), 0))), extremes([X, 0]))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.add_v2(x, X.astype(float)), "AddV2.*cast"),
        (lambda x: ops.add_v2(x, X.T), "AddV2.*broadcast"),
        (lambda x: ops.relu_grad(x, X[0]), "ReluGrad.*one shape"),
        (lambda x: ops.sum(x, 0), "Sum.*map_blocks"),
        (lambda x: ops.mat_mul(X.T, x), "MatMul.*`b`.*map_blocks"),
        (lambda x: ops.concat_v2([X, x], 0), "map_blocks"),
        (lambda x: ops.sum([x, x], 0), "map_blocks"),
        (lambda x: ops.exp([x, x]), "map_blocks"),
        (ow.jit(ops.exp), "map_blocks"),
        (ow.grad(lambda x: ops.sum(x, [0, 1])), "map_blocks"),
        (ow.vmap(ops.exp), "map_blocks"),
        (lambda x: ow.vjp(lambda w: ops.mul(w, x), X), "map_blocks"),
        (lambda x: ow.vjp(lambda w: w * x, X), "map_blocks"),
        (ow.Variable, "map_blocks"),
    ],
)
def test_bad_calls_fail_at_once_and_compute_nothing(function, message):
    with pytest.raises(ow.OpError, match=message):
        function(NEVER)


def test_strings_meet_a_plain_array():
    words = da.from_array(np.array([[b"a", b"b"], [b"c", b"a"]], object), chunks=1)
    assert ops.equal(words, ["a", "b"]).compute().tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_later_write_to_a_plain_operand_changes_nothing(shape):
    factor = np.full(shape, 2.0)
    product = ops.mul(da.ones(2, chunks=1), factor)
    factor[...] = 0
    assert product.compute().tolist() == [2, 2]


def test_the_same_call_has_the_same_name():
    x = da.ones(8, chunks=4)
    first = ops.relu(x).name
    ops.relu(np.ones(2, np.int8))  # which fills the op's caches
    assert ops.relu(x).name == first
    assert ops.add_v2(x, np.ones(8)).name == ops.add_v2(x, np.ones(8)).name
    others = [ops.relu(x + 1), ops.leaky_relu(x, 0.1), ops.leaky_relu(x, 0.2), ops.mul(x, 2), ops.mul(x, 3)]
    assert len({first, *(array.name for array in others)}) == 6


MATRICES = np.random.default_rng(0).random((4, 6, 3, 3)) + 3 * np.eye(3)


@pytest.mark.parametrize("chunks", [(2, -1, -1, -1), (3, 2, -1, -1), (2, 2, 2, 1), -1])
@pytest.mark.parametrize(
    "function",
    [
        ops.softmax,
        ops.matrix_inverse,
        ops.matrix_determinant,
        ops.log_matrix_determinant,
        lambda x: ops.matrix_solve(x, MATRICES[..., :2]),
        lambda x: ops.top_kv2(x, 2),
    ],
)
def test_a_batchwise_op_is_lazy_over_its_leading_axes(function, chunks):
    blocks = []
    lazy = da.from_array(MATRICES, chunks).map_blocks(lambda block: blocks.append(block) or block, meta=MATRICES[:0])
    found, expected = function(lazy), function(MATRICES)
    assert not blocks
    for each, value in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
        assert (each.chunks[:2], each.shape, each.dtype) == (lazy.chunks[:2], value.shape, value.dtype)
        np.testing.assert_allclose(each.compute(), value)


def test_a_batchwise_op_refuses_to_gather_one_large_example():
    with pytest.raises(ow.OpError, match="no leading batch axis"):
        ops.matrix_inverse(da.eye(4, chunks=2))

"""Many small reads of a large array have the right gradient, at the cost of a few arrays of its size."""

import tracemalloc

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.arrays.snapshots import Snapshots
from opwright.core.tracers import flatten
from opwright.dispatch.execution import watch_calls
from opwright.graph.ir import every_function

SHAPE = (64, 70, 2)
X = np.random.default_rng(0).normal(size=SHAPE)
READS = {
    "row": lambda x, i: x[i],
    "element": lambda x, i: x[-i, i, 1],
    "column": lambda x, i: x[:, i],
    "rows": lambda x, i: x[i : i + 2],
    "block": lambda x, i: x[None, i + 9 : i : -4, 2:9:3, ..., :1],
    "strided": lambda x, i: x[:, None, i + 5 : i : -3],
    "listed rows": lambda x, i: x[[i, 3]],
    "listed columns": lambda x, i: x[:, [[i], [0]]],
    "coordinates": lambda x, i: x[[i, 0, i], [1, i, 1]],
    "gather": lambda x, i: ops.gather(x, np.int32(i)),
    "gather in batches": lambda x, i: ops.gather_v2(x, np.full(64, i), 1, batch_dims=1),
    "gather_nd": lambda x, i: ops.gather_nd(x, np.array([i, 2], np.int32)),
    "slice": lambda x, i: ops.slice(x, [0, i, 0], [-1, 2, 1]),
    "mixed": lambda x, i: list(READS.values())[i % 4](x, i),
}


def make_loss(read, count):
    def loss(x):
        parts = [read(x, i) for i in range(count)]
        return sum(np.sum(part * part * np.arange(part.size).reshape(part.shape)) for part in parts) / 2

    return loss


def find_curvature(read, count):
    """The loss's Hessian, which is diagonal."""
    numbers, total = np.arange(X.size).reshape(SHAPE), np.zeros(X.size)
    for i in range(count):
        places = np.ravel(read(numbers, i))
        np.add.at(total, places, np.arange(places.size))
    return total.reshape(SHAPE)


def differentiate_variable(loss):
    def gradient(x):
        variable = ow.Variable(x)
        with ow.GradientTape() as tape:
            value = loss(variable)
        return tape.gradient(value, variable)

    return gradient


GRADIENTS = {
    "grad": ow.grad,
    "variable": differentiate_variable,
    "reshaped": lambda f: lambda x: ow.grad(lambda v: f(v.reshape(SHAPE)))(x.ravel()).reshape(SHAPE),
    "second order": lambda f: ow.grad(lambda x: np.sum(ow.grad(f)(x) * X)),
    "forward over reverse": lambda f: lambda x: ow.jvp(ow.grad(f), (x,), (X,))[1],
    "vmap": lambda f: lambda x: ow.vmap(ow.grad(f))(x[None])[0],
    "through vmap": lambda f: lambda x: ow.grad(lambda xs: ow.vmap(f)(xs).sum())(x[None])[0],
    "jit": lambda f: ow.jit(ow.grad(f)),
}


@pytest.mark.parametrize(
    ("read", "transform"), [*((read, "grad") for read in READS), *(("mixed", name) for name in GRADIENTS)]
)
def test_few_arrays_of_the_whole_size_are_made(read, transform):
    count, large = 56, []

    def watch(op, inputs, result):
        large.extend(op for y in flatten(op.split(result)) if np.size(y) >= X.size and "reads_state" not in op.traits)

    gradient = GRADIENTS[transform](make_loss(READS[read], count))
    with watch_calls(watch):
        found = gradient(X)
    np.testing.assert_allclose(found, find_curvature(READS[read], count) * X, atol=1e-9)
    assert 0 < len(large) < count * 0.75


@pytest.mark.parametrize("transform", ["grad", "variable", "second order", "jit"])
@pytest.mark.parametrize(
    "read",
    [
        lambda x, i: x.T[1, i],
        lambda x, i: x.reshape(-1)[i],
        lambda x, i: x.swapaxes(0, 1).reshape(70, -1)[i],
        lambda x, i: x[1:][i],
        lambda x, i: np.moveaxis(x, 2, i % 2)[1, 1],
    ],
)
def test_a_view_that_is_retaken_for_each_read_has_one_large_cotangent(read, transform):
    def loss(x):
        return sum(np.sum(read(x, i) ** 2) for i in range(56)) / 2

    numbers, scatters = np.arange(X.size).reshape(SHAPE), []
    counts = np.bincount(np.ravel([read(numbers, i) for i in range(56)]), minlength=X.size).reshape(SHAPE)
    with watch_calls(lambda op, *_: scatters.append(op.name == "ScatterNd")):
        found = GRADIENTS[transform](loss)(X)
    np.testing.assert_allclose(found, counts * X, atol=1e-9)
    assert 0 < sum(scatters) <= 8


def test_a_repeated_view_that_is_a_source_keeps_its_own_gradient():
    with ow.GradientTape() as tape:
        x = tape.watch(X)
        first, second, third = x.T, x.T, x.T
        total = first[0, 0, 0] + 2 * second[0, 0, 0] + 4 * third[0, 0, 0]
    assert [gradient.sum() for gradient in tape.gradient(total, [x, first, second])] == [7, 1, 2]


def test_reads_do_not_copy_or_compare_the_array(monkeypatch):
    sizes, snapshot = [], Snapshots.take
    monkeypatch.setattr(Snapshots, "take", lambda self, value: sizes.append(np.size(value)) or snapshot(self, value))
    for read in READS.values():
        ow.grad(make_loss(read, 2))(X)
    assert max(sizes) < X.size


def test_indices_may_be_traced():
    def loss(x, rows):
        return sum(x[i].sum() + x[:, i].sum() + ops.slice(x, ops.pack([i, i, 0]), [1, 1, 2]).sum() for i in rows)

    rows = np.array([[5, 7, 5], [0, 63, 1]])
    expected = np.zeros((2, *SHAPE))
    for example, row in zip([0, 0, 0, 1, 1, 1], rows.ravel(), strict=True):
        for key in (row, np.s_[:, row], (row, row)):
            expected[example][key] += 1
    np.testing.assert_array_equal(ow.jit(ow.grad(loss))(X, rows[0]), expected[0])
    np.testing.assert_array_equal(ow.vmap(ow.grad(loss), (None, 0))(X, rows), expected)


@pytest.mark.parametrize("transform", [name for name in GRADIENTS if name != "variable"])
@pytest.mark.parametrize("count", [0, 56])
def test_reads_in_a_staged_loop_are_added_up_once(transform, count):
    def loss(x):
        def step(total, i):
            return total + np.sum(x[i] ** 2) + np.sum(x[:, i] ** 2) + x[3, 4, 1] ** 2, None

        return ow.scan(step, 0.0, np.arange(count))[0] / 2

    curvature, large = np.zeros(SHAPE), []
    for key in (np.s_[:count], np.s_[:, :count], *[(3, 4, 1)] * count):
        curvature[key] += 1
    gradient = ow.jit(GRADIENTS[transform](loss))
    np.testing.assert_allclose(gradient(X), curvature * X, atol=1e-9)
    for function in every_function([gradient.graph(X)])[1:]:
        large += [node for node in function.nodes if node.op is ow.op_of(ops.scatter_nd)]
    assert not large


def test_a_registered_rule_may_return_one(borrowed):
    gather = borrowed(ops.gather)
    ow.register_gradient(ops.gather)(
        lambda grad, params, indices: {"params": ow.SparseCotangent(2 * grad, indices[:, None], params.shape)}
    )
    rows = np.array([2, 0, 2])
    np.testing.assert_array_equal(ow.grad(lambda x: gather(x, rows).sum())(np.ones(3)), [2, 0, 4])
    np.testing.assert_array_equal(ow.jvp(lambda x: gather(x, rows), (np.ones(3),), (np.arange(3.0),))[1], [4, 0, 4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(1), [[0.5]], (3,)), "must be integers"),
        ((np.ones(1), [0], (3,)), "a matrix of coordinates"),
        ((np.ones(1), [[0, 1]], (3, 3), (1, 0)), "increasing axes"),
        ((np.ones((1, 2)), [[0]], (3, 3)), r"must have shape \(1, 3\)"),
    ],
)
def test_a_malformed_one_is_refused(arguments, message):
    with pytest.raises(ow.OpError, match=message):
        ow.SparseCotangent(*arguments)


def test_adding_a_slice_in_place_spares_a_cotangent_that_is_shared():
    def function(x, y):
        first = x[1:] + x[:-1]
        return np.sum(first**2) + np.sum((x + y) ** 2)

    x, y = np.arange(4.0), np.ones(4)
    of_x, of_y = ow.grad(function, argnums=(0, 1))(x, y)
    np.testing.assert_array_equal(of_y, 2 * (x + y))
    np.testing.assert_array_equal(of_x, 2 * (x + y) + [2, 8, 16, 10])


def test_the_tape_does_not_keep_large_arrays_that_no_rule_reads():
    def diffuse(u):
        for _ in range(50):
            u = 0.5 * (u + u[::-1]) - 0.1 * u
        return np.sum(u)

    start = np.ones(100_000)
    ow.grad(diffuse)(start)
    tracemalloc.start()
    gradient = ow.grad(diffuse)(start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(gradient, 0.9**50)
    assert peak < 10 * start.nbytes


def test_the_tape_does_not_keep_the_grids_that_a_stencil_assigns_or_takes_edges_from():
    def diffuse(u):
        u = u.copy()
        for _ in range(30):
            u[1:-1] += 0.1 * (u[2:] - u[:-2])
            u[:, 0] = u[:, 1]
        return np.sum(u)

    start = np.random.default_rng(0).normal(size=(300, 300))
    ow.grad(diffuse)(start)
    tracemalloc.start()
    gradient = ow.grad(diffuse)(start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(np.vdot(gradient, start), diffuse(start))  # The function is linear.
    assert peak < 10 * start.nbytes


def test_a_slice_is_not_added_into_a_cotangent_that_is_shared():
    def shift(x, y):
        head = x[:3]
        return x + y, head

    seeds = np.ones(5), np.full(3, 2.0)
    for_x, for_y = ow.vjp(shift, np.zeros(5), np.zeros(5))[1](seeds)
    np.testing.assert_array_equal(for_x, [3, 3, 3, 1, 1])
    np.testing.assert_array_equal([for_y, seeds[0]], np.ones((2, 5)))


def test_slices_with_long_rows_are_added_without_changing_numpys_buffer():
    x, weights = np.random.default_rng(0).normal(size=(2, 130, 140))
    before, expected = np.getbufsize(), 2 * x
    expected[1:, 2:] += weights[1:, 2:]
    expected[:-1, :-2] += 3
    found = ow.grad(lambda x: (x[1:, 2:] * weights[1:, 2:]).sum() + 3 * x[:-1, :-2].sum() + (x * x).sum())(x)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert np.getbufsize() == before

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw
from tests.memory import traced_memory


def test_gradient_conjugates():
    _, pullback = ow.vjp(lambda a: raw.MatMul(a, [[1j]]), np.ones((1, 1), complex))
    assert pullback(np.ones((1, 1), complex))[0] == -1j


def test_empty_inner_axis_gives_zeros():
    assert_array_equal(raw.MatMul(np.ones((2, 0)), np.ones((0, 3))), np.zeros((2, 3)), strict=True)


@pytest.mark.parametrize("batches", [((5,), ()), ((), (5,)), ((1, 1), (5,)), ((5,), (1, 1)), ((2, 1), (3,))])
@pytest.mark.parametrize("sizes", [(9, 30, 8), (1, 90, 8), (9, 90, 1), (200, 1, 70)])
def test_every_arrangement_agrees_with_numpy(batches, sizes):
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(*batch, *sizes[i : i + 2], 2)) @ [1, 1j] for i, batch in enumerate(batches))
    for adj_x, adj_y in itertools.product((False, True), repeat=2):
        given = (m.conj().mT.copy() if adjoint else m for m, adjoint in ((x, adj_x), (y, adj_y)))
        assert_allclose(raw.BatchMatMulV2(*given, adj_x, adj_y), x @ y, strict=True)


@pytest.mark.parametrize("in_axes", [(0, None), (None, 0), (0, 0)])
@pytest.mark.parametrize("transposes", list(itertools.product((False, True), repeat=2)))
def test_vmap_with_a_shared_matrix(in_axes, transposes):
    rng = np.random.default_rng(1)
    a, b = (rng.normal(size=(2, 2, 2) if axis is None else (3, 2, 2, 2)) @ [1, 1j] for axis in in_axes)
    mapped = ow.vmap(lambda a, b: raw.MatMul(a, b, *transposes), in_axes)
    assert_allclose(mapped(a, b), (a.mT if transposes[0] else a) @ (b.mT if transposes[1] else b))
    ow.check_gradients(mapped, a, b, order=1)


def test_gradient_of_a_shared_matrix_is_not_held_per_example():
    weights, examples = np.ones((100, 100)), np.ones((200, 1, 100))
    gradient = ow.grad(lambda w: raw.Sum(ow.vmap(lambda x: raw.MatMul(x, w))(examples), [0, 1, 2]))
    gradient(weights)
    with traced_memory() as memory:
        result = gradient(weights)
    assert_array_equal(result, 200)
    assert memory.peak < 30 * weights.nbytes

"""Derivatives where eigenvalues or singular values are equal."""

import numpy as np
import pytest
from numpy.linalg import eigh, eigvalsh, inv, pinv, svd
from numpy.testing import assert_allclose

import opwright as ow
import opwright_ops as ops

RNG = np.random.default_rng(0)
ROTATION = np.linalg.qr(RNG.normal(size=(3, 3)))[0]
EYE, TURNED = np.eye(3), ROTATION * [1, 1, 3] @ ROTATION.T


def forward(f):
    return lambda a: np.stack([ow.jvp(f, (a,), (unit.reshape(a.shape),))[1] for unit in np.eye(a.size)], -1).reshape(
        a.shape
    )


GRADIENTS = {
    "reverse": ow.grad,
    "forward": forward,
    "jit": lambda f: ow.jit(ow.grad(f)),
    "of jit": lambda f: ow.grad(ow.jit(f)),
    "vmap": lambda f: lambda a: ow.vmap(ow.grad(f))(np.stack([a, 2 * a]))[0],
    "of vmap": lambda f: ow.grad(lambda a: ow.vmap(f)(a[None])[0]),
    "forward, of a checkpoint": lambda f: forward(ow.checkpoint(f)),
}
HESSIANS = {
    "hessian": ow.hessian,
    "jit": lambda f: ow.jit(ow.hessian(f)),
    "forward over reverse": lambda f: (
        lambda a: np.reshape(
            [ow.jvp(ow.grad(f), (a,), (unit.reshape(a.shape),))[1] for unit in np.eye(a.size)], a.shape * 2
        )
    ),
}


def differences(f, a, step=1e-6):
    slopes = [(f(a + change) - f(a - change)) / (2 * step) for change in step * np.eye(a.size).reshape(-1, *a.shape)]
    return np.reshape(slopes, a.shape + np.shape(slopes[0]))


def logarithm(a):
    e, v = eigh(a)
    return (v * np.log(e) @ v.T)[0, 1]


def polar(a):
    u, _, vh = svd(a)
    return (u @ vh)[0, 1]


@pytest.mark.parametrize("mode", GRADIENTS)
@pytest.mark.parametrize("matrix", [EYE, np.diag([1.0, 1, 3]), TURNED], ids=["identity", "diagonal", "rounded"])
@pytest.mark.parametrize(
    "function", [logarithm, polar, lambda a: eigh(a)[1][0, 0], lambda a: abs(ops.eig(a, np.complex128).v).sum()]
)
def test_vectors_of_repeated_values_have_no_derivative(function, matrix, mode):
    assert np.isnan(GRADIENTS[mode](function)(matrix)[1, 0])


@pytest.mark.parametrize("mode", GRADIENTS)
def test_a_singular_vector_that_a_zero_leaves_open_has_no_derivative(mode):
    tall = np.array([[1.0, 0], [0, 0], [0, 0]])
    assert np.isnan(GRADIENTS[mode](lambda a: svd(a, False).U[1, 1])(tall)).any()
    assert np.isnan(GRADIENTS[mode](lambda a: svd(a).U[1, 2])(tall)).any()
    assert np.isfinite(GRADIENTS[mode](lambda a: svd(a, False).Vh[1, 0])(tall)).all()


@pytest.mark.parametrize("mode", GRADIENTS)
@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.sum(np.log(eigh(a)[0])),
        lambda a: eigh(a)[1][0, -1] ** 2,
        lambda a: (eigh(a)[1].T[::-1] ** 2)[0] @ np.arange(3.0),
        lambda a: np.take(eigh(a)[1], np.argmax(eigvalsh(a)), 1)[1] ** 2,
        lambda a: eigh(a, "U")[1][0, -1] ** 2,
        lambda a: abs(eigh(a + 0j)[1][1, -1]),
        lambda a: svd(a).U[0, 0] ** 2 + svd(a).Vh[0, 1] ** 2,
        lambda a: svd(np.linalg.qr(ROTATION)[0][:2] + (a - TURNED)[:2]).Vh[-1, 0] ** 2,
    ],
    ids=["values", "column", "reordered", "chosen", "upper", "complex", "singular", "null vector"],
)
def test_unused_vectors_of_repeated_values_do_no_harm(function, mode):
    assert_allclose(GRADIENTS[mode](function)(TURNED), differences(function, TURNED), atol=1e-7)


@pytest.mark.parametrize("mode", HESSIANS)
@pytest.mark.parametrize(
    "values", [eigvalsh, lambda a: eigh(a)[0], np.linalg.svdvals, lambda a: ops.eig(a, np.complex128, False).e.real]
)
def test_the_curvature_of_repeated_values_is_not_taken_for_zero(values, mode):
    assert np.isnan(HESSIANS[mode](lambda a: np.sum(values(a) ** 2))(EYE)[1, 0, 1, 0])


@pytest.mark.parametrize("mode", HESSIANS)
@pytest.mark.parametrize("largest", [lambda a: eigvalsh(a)[-1], lambda a: np.linalg.svdvals(a)[0]])
def test_the_curvature_of_a_simple_value_is_not_spoilt_by_repeated_ones(largest, mode):
    assert_allclose(HESSIANS[mode](largest)(TURNED), differences(ow.grad(largest), TURNED), atol=1e-7)


@pytest.mark.parametrize("mode", GRADIENTS)
@pytest.mark.parametrize(
    ("matrix", "rcond"),
    [(EYE, 1e-15), (np.eye(4, 2), 1e-15), (np.eye(2, 4), 1e-15), (np.ones((3, 4)), 1e-3), (TURNED, 0.5)],
    ids=["identity", "tall", "wide", "rank one", "truncated"],
)
def test_the_pseudoinverse_is_smooth_at_repeated_values(matrix, rcond, mode):
    weights = np.arange(matrix.size).reshape(matrix.T.shape) ** 2

    def function(a):
        return np.sum(pinv(a, rcond) * weights)

    assert_allclose(GRADIENTS[mode](function)(matrix), differences(function, matrix), atol=1e-6)


@pytest.mark.parametrize("mode", HESSIANS)
def test_the_pseudoinverse_has_the_curvature_of_the_inverse(mode):
    assert_allclose(HESSIANS[mode](lambda a: pinv(a)[0, 1])(EYE), ow.hessian(lambda a: inv(a)[0, 1])(EYE), atol=1e-14)


@pytest.mark.parametrize("rcond", [1e-15, 0.6])
@pytest.mark.parametrize("shape", [(2, 3, 3), (4, 2), (2, 3)])
def test_the_pseudoinverse_of_a_complex_matrix(shape, rcond):
    real, imaginary = np.random.default_rng(1).normal(size=(2, *shape))
    ow.check_gradients(lambda a: pinv(a, rcond), real + 1j * imaginary, order=2)


@pytest.mark.parametrize(
    "function",
    [
        ops.matrix_square_root,
        np.linalg.det,
        np.linalg.norm,
        lambda a: ops.matrix_solve_ls(a, ROTATION, 0.0, fast=False),
    ],
)
def test_other_smooth_functions_of_a_matrix_are_smooth_at_the_identity(function):
    ow.check_gradients(function, EYE, order=2)


@pytest.mark.parametrize("mode", GRADIENTS)
def test_the_values_of_a_jordan_block_have_no_derivative(mode):
    def values(a):
        return ops.eig(a, np.complex128, False).e.real

    jordan = np.array([[1.0, 1, 0], [0, 1, 0], [0, 0, 3]])
    assert np.isnan(GRADIENTS[mode](lambda a: np.sum(values(a) ** 2))(jordan)[1, 0])
    assert_allclose(GRADIENTS[mode](lambda a: values(a)[2])(jordan), np.diag([0, 0, 1]), atol=1e-12)

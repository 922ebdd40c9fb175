"""What the random calls of `scipy.linalg` do not reach."""

import numpy as np
import pytest
import scipy.linalg

import opwright as ow
from opwright.scipy import linalg

DEFINITE = np.array([[4.0, 1.0], [1.0, 3.0]])


@pytest.mark.parametrize("function", [linalg.sqrtm, linalg.logm])
@pytest.mark.parametrize("transform", [ow.jit, ow.jacobian])
def test_a_real_matrix_on_the_branch_cut_is_refused(function, transform):
    with pytest.raises(ValueError, match="negative eigenvalue"):
        transform(function)(-DEFINITE)


def test_overwriting_is_allowed_and_never_done():
    def solve(a):
        return linalg.solve(a, np.ones(2), overwrite_a=True, overwrite_b=True), a

    solution, unchanged = ow.vjp(solve, DEFINITE)[0]
    np.testing.assert_allclose(DEFINITE @ solution, 1)
    np.testing.assert_array_equal(unchanged, DEFINITE)


@pytest.mark.parametrize("solve", [linalg.solve_continuous_are, linalg.solve_discrete_are])
def test_a_riccati_solution_is_differentiable_in_both_costs(solve):
    a, b = np.array([[1.0, 0.1], [-0.2, 1.1]]), np.array([[0.3, 0.0], [1.0, 0.5]])
    ow.check_gradients(lambda q, r: solve(a, b, q + q.T, r + r.T), DEFINITE, np.eye(2))


def test_an_eigenvector_is_exact_beside_repeated_eigenvalues():
    def lowest(shift):
        return linalg.eigh(np.ones((3, 3)) * -1 + np.diag([1.0, 0, 0]) * shift)[1][:, 0] ** 2

    ow.check_gradients(lowest, 0.0, order=1)


def test_the_gradient_of_a_cholesky_factor_is_for_the_triangle_that_is_read():
    gradient = ow.grad(lambda a: 2 * np.log(np.diag(linalg.cholesky(a))).sum())(DEFINITE)
    inverse = scipy.linalg.inv(DEFINITE)
    np.testing.assert_allclose(gradient, np.triu(inverse) + np.triu(inverse, 1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("matrix", [DEFINITE, [[1, -2], [3, 1]]])
def test_eig_has_scipys_dtypes_under_a_derivative(matrix, dtype):
    a = np.array(matrix, dtype)
    values, vectors = ow.vjp(linalg.eig, a)[0]
    assert [values.dtype, vectors.dtype] == [each.dtype for each in scipy.linalg.eig(a)]
    np.testing.assert_allclose(a @ vectors, vectors * values, atol=1e-5)
    np.testing.assert_array_equal(ow.vjp(lambda a: linalg.eig(a, right=False), a)[0], values)


@pytest.mark.parametrize("options", [{"b": DEFINITE}, {"left": True}, {"homogeneous_eigvals": True}])
def test_the_other_problems_of_eig_are_refused(options):
    with pytest.raises(ow.TracerError, match=r"scipy\.linalg\.eig with these arguments"):
        ow.vjp(lambda a: linalg.eig(a, **options), DEFINITE)


@pytest.mark.parametrize("shape", [(3, 4), (4, 3), (6, 6)])
def test_single_precision_vectors_have_scipys_signs(shape):
    """A few matrices in a hundred get other signs from NumPy's routines, which compute in double precision."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, *shape))
    matrices = (noise + np.eye(*shape) * np.arange(2, 2 + 2 * shape[1], 2)).astype(np.float32)

    def find_vectors(module, a):
        return [*module.svd(a), module.eigh(a[:, :3, :3], driver="evd")[1]]

    found = ow.vjp(lambda a: find_vectors(linalg, a), matrices)[0]
    for ours, theirs in zip(found, find_vectors(scipy.linalg, matrices), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_solve_names_an_unknown_structure_before_anything_else():
    with pytest.raises(ValueError, match="assume_a"):
        ow.vjp(lambda a: linalg.solve(a, np.ones(2), assume_a="wrong", transposed=True), 1j * np.eye(2))

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.errors import MissingGradientError


def draw(*shape, dtype=np.float64):
    rng = np.random.default_rng(shape)
    return (rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)).astype(dtype)


def gram(x):
    return ops.batch_mat_mul_v2(x, x, adj_y=True)


SQUARE, TALL, WIDE, RHS = (2, 3, 3), (4, 2), (2, 4), (2, 3, 2)
FUNCTIONS = {
    "cholesky": (lambda a: ops.cholesky(gram(a)), (2, 3, 5)),
    "lu": (lambda a: ops.lu(a).lu, SQUARE),
    "qr tall": (ops.qr, TALL),
    "qr wide": (ops.qr, WIDE),
    "eigh": (ops.self_adjoint_eig_v2, SQUARE),
    "eig": (lambda a: ops.eig(a, np.complex128), SQUARE),
    "eigvals": (lambda a: ops.eig(a, np.complex128, False).e, SQUARE),
    "svd tall": (ops.svd, TALL),
    "svd wide": (ops.svd, WIDE),
    "svd full tall": (lambda a: ops.svd(a, full_matrices=True), (3, 2)),
    "svd full wide": (lambda a: ops.svd(a, full_matrices=True), (2, 3)),
    "svd values": (lambda a: ops.svd(a, False).s, TALL),
    "inverse": (lambda a: ops.matrix_inverse(a, True), SQUARE),
    "determinant": (ops.matrix_determinant, SQUARE),
    "log determinant": (ops.log_matrix_determinant, SQUARE),
    "root": (lambda a: ops.matrix_square_root(a + 5 * np.eye(3)), SQUARE),
    "solve": (lambda a, b: ops.matrix_solve(a, b, True), SQUARE, RHS),
    "triangular": (lambda a, b: ops.matrix_triangular_solve(a + 3 * np.eye(3), b, False, True), (3, 3), RHS),
    "ridge tall": (lambda a, b: ops.matrix_solve_ls(a, b, 0.3), TALL, (4, 1)),
    "ridge wide": (lambda a, b: ops.matrix_solve_ls(a, b, 0.3), WIDE, (2, 1)),
    "deficient": (lambda a, b, c: ops.matrix_solve_ls(ops.batch_mat_mul_v2(a, b), c, 0.0, False), TALL, WIDE, (4, 1)),
    "tridiagonal solve": (ops.tridiagonal_solve, SQUARE, RHS),
    "tridiagonal product": (ops.tridiagonal_mat_mul, (2, 1, 3), (2, 1, 3), (2, 1, 3), RHS),
}


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_to_second_order(name, dtype):
    function, *shapes = FUNCTIONS[name]
    ow.check_gradients(function, *(draw(*shape, dtype=dtype) for shape in shapes), order=2)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_empty_batch_has_an_empty_gradient(name, dtype):
    function, *shapes = FUNCTIONS[name]
    inputs = [np.zeros((0, *shape[-2:]), dtype) for shape in shapes]
    result, pullback = ow.vjp(function, *inputs)
    assert [x.shape for x in pullback(result)] == [x.shape for x in inputs]


@pytest.mark.parametrize(
    ("matrix", "cofactors"),
    [
        ([[1.0, 2.0], [3.0, 6.0]], [[6, -3], [-2, 1]]),
        ([[1j, 2j], [1, 2]], [[2, -1], [2j, -1j]]),
        ([[0.0]], [[1]]),
        (np.ones((3, 3)), np.zeros((3, 3))),
        (np.eye(2, dtype=np.float32) * 1e-30, np.eye(2) * 1e-30),
        (np.eye(2, dtype=np.float32) * 1e30, np.eye(2) * 1e30),
    ],
)
def test_the_determinants_gradient_does_not_divide_by_it(matrix, cofactors):
    determinant, pullback = ow.vjp(ops.matrix_determinant, np.array(matrix))
    (gradient,) = pullback(np.ones_like(determinant))
    np.testing.assert_allclose(gradient, cofactors, 1e-6, 1e-14 * np.abs(matrix).max())


def test_the_triangle_of_a_full_qr_has_the_gradient_of_the_reduced_one():
    full, reduced = (ow.grad(lambda a, f: ops.sum(ops.qr(a, f).r, [0, 1]))(draw(5, 2), f) for f in (True, False))
    np.testing.assert_allclose(full, reduced)


@pytest.mark.parametrize("factorize", [ops.qr, ops.svd])
def test_columns_that_are_not_unique_have_no_gradient(factorize):
    result, pullback = ow.vjp(lambda a: factorize(a, full_matrices=True), draw(5, 2))
    with pytest.raises(MissingGradientError, match="not unique"):
        pullback(result)


@pytest.mark.parametrize("shape", [(5, 5), (100, 4, 4), (2, 40, 40)])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_lu_recomposes(shape, dtype):
    matrix = draw(*shape, dtype=dtype)
    factors, rows = ops.lu(matrix)
    recomposed = (np.tril(factors, -1) + np.eye(shape[-1])) @ np.triu(factors)
    np.testing.assert_allclose(recomposed, np.take_along_axis(matrix, rows[..., None], -2))


@pytest.mark.parametrize("size", [3, 40])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("adjoint", [False, True])
def test_a_triangular_solve_reads_one_triangle(size, lower, adjoint):
    read = np.tri(size, dtype=bool) if lower else np.tri(size, dtype=bool).T
    matrix, rhs = read * draw(2, 1, size, size, dtype=complex) + 9 * np.eye(size), draw(3, size, 2, dtype=complex)
    solution = ops.matrix_triangular_solve(np.where(read, matrix, np.nan), rhs, lower, adjoint)
    np.testing.assert_allclose((matrix.conj().mT if adjoint else matrix) @ solution, [rhs, rhs])


def test_nan_stays_in_the_rows_that_depend_on_it():
    solution = ops.matrix_triangular_solve([[1.0, 0.0], [np.nan, 1.0]], [[2.0], [3.0]])
    np.testing.assert_array_equal(solution, [[2], [np.nan]])


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        (ops.cholesky, -np.eye(3)),
        (ops.matrix_square_root, -np.eye(3)),
        (lambda a: ops.svd(a).u, np.diag([np.inf, 1, 1])),
        (lambda a: ops.log_matrix_determinant(a).sign[..., None, None], np.diag([np.nan, 1, 1])),
        (lambda a: ops.tridiagonal_solve(a, np.ones_like(a)), np.zeros((3, 3))),
        (lambda a: ops.tridiagonal_solve(a, np.ones_like(a)), np.full((3, 3), np.nan)),
    ],
)
def test_a_bad_matrix_gives_nan_and_spares_its_neighbours(function, bad):
    good = gram(draw(3, 5))
    before, failed, after = function(np.stack([good, bad, good]))
    assert np.isnan(failed[-1]).all()
    np.testing.assert_allclose([before, after], [function(good)] * 2)


def test_a_perturbed_singular_system_gives_a_null_vector():
    solution = ops.tridiagonal_solve([[2.0, 0.0], [1.0, 4.0], [0.0, 2.0]], [[1.0], [1.0]], perturb_singular=True)
    assert solution[0] / solution[1] == pytest.approx(-2)


@pytest.mark.parametrize(
    "function", [ops.lu, ops.matrix_inverse, lambda a: ops.matrix_solve(a, a), lambda a: ops.matrix_solve_ls(a, a, 0.0)]
)
@pytest.mark.parametrize("count", [1, 50])
def test_singular_matrices_are_refused(function, count):
    with pytest.raises(ow.OpError, match=r"ingular|rank deficient"):
        function(np.ones((count, 4, 4)))


@pytest.mark.parametrize("rank", range(5))
def test_the_determinant_has_a_second_derivative_at_every_rank(rank):
    random = np.random.default_rng(rank)
    matrix = (random.integers(-3, 4, (4, rank)) @ random.integers(-3, 4, (rank, 4))).astype(float)
    # The determinant is linear in each element, so differences of whole steps are exact.
    units, det = np.eye(16).reshape(16, 4, 4), np.linalg.det
    expected = det(matrix + units[:, None] + units) - det(matrix + units)[:, None] - det(matrix + units) + det(matrix)
    for hessian in (ow.hessian(ops.matrix_determinant), ow.jit(ow.hessian(ops.matrix_determinant))):
        np.testing.assert_allclose(hessian(matrix).reshape(16, 16), expected, atol=1e-9)


def test_the_determinant_has_a_third_derivative_at_repeated_singular_values():
    ow.check_gradients(ops.matrix_determinant, np.eye(3), order=3)


def test_the_second_derivative_of_a_determinant_that_underflows():
    matrix = np.eye(3, dtype=np.float32) * np.float32(1e-16)
    assert ow.hessian(ops.matrix_determinant)(matrix)[0, 0, 1, 1] == pytest.approx(1e-16, rel=1e-5, abs=0)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("dominance", [0, 9])
def test_a_tridiagonal_solve_of_many_columns_is_that_of_each(dominance, dtype):
    random = np.random.default_rng(0)
    diagonals = random.uniform(-1, 1, (2, 3, 301)) + np.array([[0], [dominance], [0]])
    diagonals, rhs = diagonals * np.sqrt(dtype(1j if dtype is np.complex128 else 1)), random.normal(size=(2, 301, 40))
    rhs = rhs.astype(dtype)
    each = np.concatenate([ops.tridiagonal_solve(diagonals, part) for part in np.split(rhs, 8, -1)], -1)
    np.testing.assert_allclose(ops.tridiagonal_solve(diagonals, rhs), each, rtol=1e-9)
    rhs[0, 5, 0] = np.nan
    np.testing.assert_allclose(ops.tridiagonal_solve(diagonals, rhs)[1], each[1], rtol=1e-9)

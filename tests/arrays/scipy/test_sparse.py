"""Sparse matrices with traced values, beside SciPy's own."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

import opwright as ow
from opwright.scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

ROWS, COLUMNS = np.array([2, 0, 1, 1, 3, 3, 0, 1]), np.array([2, 0, 1, 3, 3, 0, 2, 1])
VALUES = np.array([3.0, 2.5, 1.5, -0.5, 4.0, 0.7, 0.3, 1.25])
PLAIN = scipy.sparse.csr_array(np.array([[2.0, 0, 1, 0], [0, 3, 0, 0], [0, -1, 4, 0], [1, 0, 0, 5]]))

# In these expressions `A` is the traced matrix, `v` its values, `x` a traced vector, and `P` and `M` are SciPy's own.
OPERATIONS = """
A; A.T; A + A.T; A - P; P - A; M + A; -A; abs(A); A + np.outer(x, x); x - A.toarray(); 2 * A; A * v[0]; A / v[0]
A @ x; x @ A; A @ np.outer(x, v); np.ones((2, 4)) @ A; A @ np.arange(4); A.dot(x); A @ A; A @ P; P @ A; M * A; A * A
A.multiply(P); A.multiply(x[:, None]); A.power(2); A ** 2; A.sum(); A.sum(0); A.sum(axis=-1); A.mean(1); A.trace()
A.diagonal(1); A.reshape(2, 8); A.tocsc().data; A.tocsr().data * A.tocsr().indices; A.astype(complex).conj()
A.tocsr()[1:3]; A.tocsc()[:, [3, 0]]; A.tocsr()[1, 1]; A.tocsr()[0, 1]; A.tocsr()[np.ix_([0, 3], [0, 2])]; A.tocsr()[1]
A.tocsr()[[0, 1], [0, 3]]; A.tocsr()[np.array([True, False, True, True])][:, 1:]; sp.tril(A); sp.triu(A, 1)
sp.kron(A, P); sp.kron(M, A, "csr"); sp.kronsum(A, M); sp.hstack([A, P]); sp.vstack([P, A], format="csc")
sp.bmat([[A, None], [P, A.T]]); sp.block_array([[A, P]]); sp.block_diag([A, np.eye(2)]); sp.linalg.norm(A)
sp.linalg.spsolve(A.tocsr(), x); sp.linalg.spsolve(A.tocsc(), np.outer(x, v))
sp.linalg.spsolve(A.tocsr() * (1 + 2j), x)
sp.linalg.splu(A.tocsc()).solve(x, "T"); sp.linalg.factorized(A.tocsc())(x); A @ v; A + P[:2]; A.tocsr()[4, 0]
sp.linalg.spsolve_triangular(sp.tril(A, format="csr"), x); sp.linalg.spsolve(A.tocsr(), v)
sp.linalg.inv(A.tocsc()); A.transpose(copy=True); sp.csr_matrix(A).getrow(1); sp.csr_matrix(A).getcol(-1)
x * [sp.isspmatrix(A), sp.isspmatrix_csc(A), sp.isspmatrix_coo(A), sp.isspmatrix(x)]
"""
CONSTRUCTIONS = """
P @ x; x @ P; M * x; x * M; M @ np.outer(x, v); P.dot(x); v[0] * P; P * v[0]; M / v[0]; P * x; P + np.outer(x, x)
np.outer(x, x) - P; sp.linalg.spsolve(P, x); sp.diags(x); sp.diags([x[1:], x, v[0]], [-1, 0, 2])
sp.diags_array([v[0], -2, v[1]], offsets=[-1, 0, 1], shape=(4, 5), format="csc"); sp.diags([x, x], [0, 0])
sp.spdiags(v.reshape(2, 4), [0, 1], 4, 4); sp.dia_array((v.reshape(2, 4), [-1, 2]), shape=(4, 4))
sp.csr_array((v[:4], [2, 0, 1, 1], [0, 2, 2, 4]), shape=(3, 3)); sp.csc_matrix((v[:3], [0, 2, 1], [0, 2, 3]))
sp.csr_array((v, (ROWS, COLUMNS))); sp.csc_array(v.reshape(2, 4)); sp.coo_matrix(x); sp.bsr_array(sp.diags(x))
sp.coo_array((v, (ROWS, COLUMNS)), shape=(2, 2)); sp.coo_array(([v[0], 1.0], ([0, 1], [1, 0])))
sp.linalg.splu(P.tocsc()).solve(x, "T"); sp.linalg.factorized(P.tocsc())(x); sp.lil_array(P).multiply(x)
"""


def split(text):
    return [expression.strip() for expression in text.replace("\n", ";").split(";") if expression.strip()]


def as_array(result):
    result = result.toarray() if hasattr(result, "toarray") else result
    return np.asarray(result) if isinstance(result, np.matrix) else result


def compare(program):
    """`program` takes a module and the values."""

    def function(values):
        return as_array(program(sparse, values))

    try:
        expected = as_array(program(scipy.sparse, VALUES.copy()))
    except (ValueError, IndexError) as error:
        with pytest.raises(type(error)):
            ow.vjp(function, VALUES)
        return
    batch = ow.vmap(function)(np.stack([2 * VALUES, VALUES]))
    for found in (function(VALUES.copy()), ow.vjp(function, VALUES)[0], ow.jit(function)(VALUES), batch[1]):
        np.testing.assert_allclose(found, expected, atol=1e-12, strict=True)
    ow.check_gradients(function, VALUES, order=2)


def evaluate(expression, kind="coo_array"):
    def program(sp, v):
        names = {"np": np, "sp": sp, "v": v, "x": v[:4] ** 2, "P": PLAIN, "M": scipy.sparse.csr_matrix(PLAIN)}
        return eval(expression, globals() | names | {"A": getattr(sp, kind)((v, (ROWS, COLUMNS)), shape=(4, 4))})

    return program


@pytest.mark.parametrize("kind", ["coo_array", "csc_matrix"])
@pytest.mark.parametrize("expression", split(OPERATIONS))
def test_operations(expression, kind):
    compare(evaluate(expression, kind))


@pytest.mark.parametrize("expression", split(CONSTRUCTIONS))
def test_constructions_and_plain_matrices(expression):
    compare(evaluate(expression))


@pytest.mark.parametrize("kind", ["lil_matrix", "lil_array", "dok_array"])
def test_assembly_by_assignment(kind):
    def assemble(sp, v):
        matrix = getattr(sp, kind)((4, 4))
        for row, column, value in zip(ROWS, COLUMNS, v, strict=True):
            matrix[row, column] += value
        matrix[np.ix_([0, 3], [1, 2])] += v[:4].reshape(2, 2)
        matrix[1:3, 1:3] += np.eye(2) * v[5]
        matrix[0, :] = 0
        matrix[0, 0] = 1
        matrix.setdiag(v[:2], -2)
        return matrix.tocsr()

    compare(assemble)


@pytest.mark.parametrize("expression", ["sp.eye(4, format='lil')", "sp.diags_array(np.ones(4), format='dok')"])
def test_a_plain_matrix_in_a_format_for_filling_takes_traced_values(expression):
    def fill(sp, v):
        matrix = evaluate(expression)(sp, v)
        matrix[0, 1] = v[0]
        return matrix.tocsr()

    compare(fill)


def test_a_factorization_from_outside_a_transform_solves_inside_one():
    matrix = PLAIN.tocsc()
    ours, theirs = sparse.linalg.splu(matrix), scipy.sparse.linalg.splu(matrix)
    matrix.data[:] = 0
    assert isinstance(ours, sparse.linalg.SuperLU)
    np.testing.assert_array_equal(ours.L.toarray(), theirs.L.toarray())
    np.testing.assert_array_equal(ours.solve(VALUES[:4]), theirs.solve(VALUES[:4]), strict=True)
    np.testing.assert_allclose(ow.grad(lambda x: ours.solve(x).sum())(VALUES[:4]), theirs.solve(np.ones(4), "T"))


def test_nonzero_leaves_out_a_traced_zero():
    gradient = ow.grad(lambda x: x[sparse.diags(x).nonzero()[0]].sum())(np.array([1.0, 0.0, 2.0]))
    np.testing.assert_array_equal(gradient, [1, 0, 1])


def test_a_matrix_that_is_filled_with_plain_values_becomes_scipys_own():
    def function(x):
        matrix = sparse.lil_array((2, 2))
        matrix[0, 1] = 3
        assert type(matrix.tocsr()) is scipy.sparse.csr_array
        return np.sum(matrix.tocsr() @ x)

    np.testing.assert_array_equal(ow.grad(function)(np.ones(2)), [0, 3])


def test_the_classes_stand_for_scipys():
    class Own(sparse.csr_array):
        pass

    assert type(sparse.csr_array(PLAIN)) is scipy.sparse.csr_array
    assert isinstance(PLAIN, sparse.csr_array)
    assert not isinstance(PLAIN, (sparse.csc_array, Own))
    assert type(Own(PLAIN)) is Own
    assert pickle.loads(pickle.dumps([sparse.csr_array, sparse.kron])) == [sparse.csr_array, sparse.kron]

    def check(x):
        assert sparse.issparse(sparse.diags(x))
        assert isinstance(sparse.diags_array(x).tocsr(), sparse.csr_array)
        assert not sparse.issparse(x)
        return x

    ow.vjp(check, VALUES)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (PLAIN.multiply, "convert it with opwright.scipy.sparse.lil_array"),
        (lambda x: PLAIN.tolil().__setitem__((0, 0), x[0]), "convert it with opwright.scipy.sparse.lil_array"),
        (lambda x: scipy.sparse.linalg.spsolve(PLAIN, x), "import it from opwright.scipy"),
        (lambda x: sparse.linalg.cg(sparse.diags(x), np.ones(4)), "cg is not traced"),
        (lambda x: sparse.linalg.eigsh(sparse.diags(x), 1), "eigsh is not traced"),
        (lambda x: sparse.csgraph.laplacian(sparse.diags(x)), "csgraph.laplacian is not traced"),
    ],
)
def test_scipys_other_functions_refuse_traced_values(function, message):
    with pytest.raises(ow.TracerError, match=message):
        ow.vjp(function, np.ones(4))

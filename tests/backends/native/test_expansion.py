"""Routines and complex arithmetic are machine code, and give what NumPy's back end gives."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core import trees
from opwright_ops import raw

RNG = np.random.default_rng(0)


def draw(*shape, dtype="float64"):
    values = RNG.normal(size=shape)
    return (values + 1j * RNG.normal(size=shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def compare(function, *arguments):
    compiled = ow.jit(function, backend="native")
    assert compiled.explain(*arguments) == "Every node is machine code."
    found, expected = (trees.flatten(f(*arguments))[0] for f in (compiled, ow.jit(function)))
    for mine, theirs in zip(found, expected, strict=True):
        assert (mine.dtype, mine.shape) == (theirs.dtype, theirs.shape)
        tolerance = 2000 * np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(mine, theirs, rtol=0, atol=tolerance * scale)


@pytest.fixture
def with_reruns(monkeypatch, no_reruns):
    monkeypatch.undo()


@pytest.mark.parametrize(("stack", "size"), [((), 1), ((), 2), ((), 5), ((2, 19), 3), ((), 12)])
def test_linear_algebra(stack, size):
    def routines(a, b):
        square = a @ np.swapaxes(a, -1, -2) + np.eye(size)
        triangles = [raw.MatrixTriangularSolve(square, b, lower=lower, adjoint=size > 2) for lower in (False, True)]
        return np.linalg.solve(a, b), np.linalg.det(a), tuple(np.linalg.slogdet(a)), raw.Cholesky(square), triangles

    compare(routines, draw(*stack, size, size), draw(*stack, size, 2))


def test_gradients_of_linear_algebra_in_a_loop():
    def loss(a, rows):
        def step(matrix, row):
            factor = np.linalg.cholesky(matrix @ matrix.T + np.eye(3))
            return np.linalg.inv(factor) + a, np.linalg.det(factor) + row @ np.linalg.solve(factor, row)

        return np.sum(ow.scan(step, a, rows)[1])

    compare(ow.value_and_grad(loss), draw(3, 3), draw(6, 3))


def test_rows_are_exchanged():
    compare(np.linalg.solve, np.array([[0, 1, 2], [1e-18, 3, 1], [4, 1, 0]], "float32"), draw(3, 1, dtype="float32"))


@pytest.mark.usefixtures("with_reruns")
def test_lapack_judges_a_matrix_that_may_be_singular():
    singular = np.array([[1.0, 2.0], [2.0, 4.0]])
    for function in (np.linalg.inv, np.linalg.cholesky):
        with pytest.raises(np.linalg.LinAlgError):
            ow.jit(function, backend="native")(singular)
    for matrix in (singular, singular * np.nan, np.diag([1e200, 1e200, 1e-300])):
        compare(lambda a: (np.linalg.det(a), tuple(np.linalg.slogdet(a)), raw.Cholesky(-a)), matrix)


@pytest.mark.parametrize("shape", [(1,), (2,), (3, 7), (37,), (2, 90), (2048,), (6, 35)])
def test_fourier_transforms(shape):
    def transforms(x, z):
        axes = range(len(shape))
        spectrum = np.fft.rfftn(x)
        return np.fft.fftn(z), np.fft.ifft(z), spectrum, np.fft.irfftn(spectrum * 1j, shape, axes)

    compare(transforms, draw(*shape), draw(*shape, dtype="complex128"))


@pytest.mark.parametrize("size", [1, 2, 7, 64])
def test_searching(size):
    rows = np.sort(RNG.integers(0, 9, (2, size))).astype(float)
    rows[1, -1] = np.nan
    values = np.tile([-np.inf, np.nan, *np.arange(-1, 10, 0.5), np.inf], (2, 1))
    compare(lambda rows, values: (raw.LowerBound(rows, values), raw.UpperBound(rows, values)), rows, values)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_arithmetic(dtype):
    def arithmetic(z, w):
        moved = np.concatenate([z[::-1], w.T]), np.where(z.real > 0, z, w), np.pad(z, 1), z[[3, 0]], np.cumsum(z, 1)
        return z * w - z / w, np.exp(z), np.abs(z), np.sign(z), z == w, z @ w.conj(), z.sum(0), z.imag, moved

    compare(arithmetic, draw(5, 5, dtype=dtype), draw(5, 5, dtype=dtype))


@pytest.mark.usefixtures("with_reruns")
@pytest.mark.parametrize("function", [ops.mul, ops.real_div, lambda z, w: (np.exp(z), np.abs(z), np.sign(z))])
def test_complex_arithmetic_at_special_values(function):
    parts = [0.0, 1.5, -1e-310, np.inf, np.nan]
    z = np.array([complex(a, b) for a in parts for b in parts])
    with np.errstate(all="ignore"):
        found, expected = (ow.jit(function, backend=backend)(z[:, None], z) for backend in ("native", "numpy"))
    for part in (np.real, np.imag):
        np.testing.assert_allclose(part(found), part(expected), rtol=1e-9, atol=1e-320)


def back_through_convolution(grad, filter):
    return raw.Conv2DBackpropInput([1, 4, 4, 1], filter, grad, [1, 2, 2, 1], "SAME")


def resample(scale, images):
    scale = scale.astype("float32")
    return raw.ScaleAndTranslate(images, [6, 6], 1 + 0 * scale, 0 * scale, "triangle")


def solve_diagonal(values, rhs):
    return raw.SparseSolve(values, np.arange(3), np.arange(3), rhs)


@pytest.mark.parametrize("special", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize(
    ("function", "first", "second"),
    [
        (np.convolve, (6,), (3,)),
        (raw.Convolve, (2, 3), (2, 5)),
        (lambda a, v: np.convolve(a * 1j, v).imag, (6,), (3,)),
        (back_through_convolution, (1, 2, 2, 1), (3, 3, 1, 1)),
        (resample, (2,), (1, 6, 6, 1)),
        (solve_diagonal, (3,), (3, 1)),
    ],
)
def test_an_infinity_reaches_only_the_sums_that_it_is_a_term_of(monkeypatch, function, first, second, special):
    x, y = draw(*first), draw(*second)
    compare(function, x, y)
    monkeypatch.undo()  # Only from here on may machine code turn to NumPy.
    y.flat[0] = special
    with np.errstate(all="ignore"):
        assert np.isfinite(function(x, y)).any()
        compare(function, x, y)


@pytest.mark.parametrize("size", [2, 20])
def test_complex_state_and_lists(size):
    def loss(angles, matrix):
        def step(z, angle):
            z = ow.cond(angle > 0, lambda: np.exp(1j * angle) * (matrix @ z), lambda: z.conj())
            return z / np.linalg.norm(z), z

        return np.abs(ow.scan(step, matrix[0], angles)[1] + 1).sum()

    compare(ow.value_and_grad(loss, (0, 1)), draw(7), draw(size, size, dtype="complex128"))

"""Random calls of the traced functions of `scipy.linalg`."""

import functools

import numpy as np
import scipy.linalg

from tests.arrays.numpy_calls import SPECIFIED_PARTS, Traced, as_complex, call, row

linalg = functools.partial(row, prefix="scipy.linalg.")

DTYPES = ["float64", "float32", "complex128"]


def noise(d, *shape):
    """Generic numbers in the call's dtype."""
    dtype = np.dtype(d.usual_dtype if d.usual_dtype in DTYPES else "float64")
    parts = d.generator.uniform(-0.5, 0.5, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0], dtype)


def dominant(d, size, batch=(), columns=None):
    """Matrices that either triangle makes positive definite, with eigenvalues well apart."""
    array = noise(d, *batch, size, columns or size)
    places = np.arange(min(size, columns or size))
    array[..., places, places] += 2.0 + 2 * places
    return array


def sizes(d):
    return d.integer(1, 4), d.choice((), (), (), (2,))


def spoil(d, array):
    """The array as an argument, which is sometimes not positive definite, not finite or not square."""
    return Traced(d.choice(*[array] * 17, -array, array * np.nan, np.concatenate([array, array], -1)))


def square(d):
    return spoil(d, dominant(d, *sizes(d)))


def rectangular(d):
    return Traced(dominant(d, *sizes(d), columns=d.integer(1, 4)))


def sides(d, size, batch=()):
    b = noise(d, *d.choice((size,), (size, 2), (*batch, size, 3), (*batch, size, 1)))
    return d.choice(Traced(b), Traced(b), b)


def system(d, **options):
    size, batch = sizes(d)
    return call(spoil(d, dominant(d, size, batch)), sides(d, size, batch), **options)


def real_diagonal(d, *args):
    """A matrix that `assume_a="her"` takes, on whose diagonal SciPy expects no imaginary part."""
    array = dominant(d, *args)
    np.einsum("...ii->...i", array)[...] = np.einsum("...ii->...i", array).real
    return array


STRUCTURES = ["gen", "sym", "her", "pos", "diagonal", "upper triangular", "lower triangular", "wrong"]


@linalg("solve")
def solve(d):
    size, batch = sizes(d)
    structure = d.maybe(*STRUCTURES, "tridiagonal", "banded")
    options = {"lower": d.flag(), "transposed": d.rarely(True), "overwrite_a": d.rarely(False)}
    return call(Traced(real_diagonal(d, size, batch)), sides(d, size, batch), assume_a=structure, **options)


@linalg("cho_solve")
def cho_solve(d):
    size, batch = sizes(d)
    return call((Traced(real_diagonal(d, size, batch)), d.chance(0.5)), sides(d, size, batch))


@linalg("lu_solve")
def lu_solve(d):
    size, batch = sizes(d)
    factors, pivots = scipy.linalg.lu_factor(dominant(d, size, batch)[..., d.generator.permutation(size), :])
    return call((Traced(factors), pivots), sides(d, size, batch), trans=d.maybe(0, 1, 2))


@linalg("solve_banded")
def solve_banded(d):
    size, below, above = d.integer(2, 5), d.integer(0, 2), d.integer(0, 2)
    bands = noise(d, below + above + 1 + d.chance(0.05), size)
    bands[above] += 3
    return call((below, above), Traced(bands), sides(d, size))


def definite_bands(d):
    size, lower = d.integer(3, 5), d.chance(0.5)
    bands = noise(d, d.integer(1, 3), size)
    bands[0 if lower else -1] += d.choice(*[3] * 9, -3)
    return Traced(bands), size, lower


@linalg("solveh_banded")
def solveh_banded(d):
    bands, size, lower = definite_bands(d)
    return call(bands, sides(d, size), lower=lower)


@linalg("cholesky_banded")
def cholesky_banded(d):
    bands, _, lower = definite_bands(d)
    return call(bands, lower=lower)


@linalg("cho_solve_banded")
def cho_solve_banded(d):
    bands, size, lower = definite_bands(d)
    return call((bands, lower), sides(d, size))


@linalg("solve_toeplitz")
def solve_toeplitz(d):
    size = d.integer(2, 4)
    column = Traced(dominant(d, size)[0])
    return call(d.choice(column, (column, Traced(noise(d, size)))), sides(d, size))


@linalg("eigh_tridiagonal eigvalsh_tridiagonal")
def tridiagonal(d):
    size = d.integer(2, 6)
    diagonal = d.generator.permutation(dominant(d, size).real.diagonal())
    subset = d.choice({}, {"select": "i", "select_range": (d.integer(0, 1), d.integer(1, size - 1))})
    return call(Traced(diagonal), Traced(noise(d, d.near(size - 1)).real), **subset)


@linalg("lstsq")
def lstsq(d):
    rows = d.integer(1, 4)
    return call(Traced(dominant(d, rows, (), d.integer(1, 4))), sides(d, rows), lapack_driver=d.rarely("gelss"))


@linalg("solve_sylvester")
def solve_sylvester(d):
    (rows, batch), columns = sizes(d), d.integer(1, 3)
    return call(Traced(dominant(d, rows, batch)), Traced(dominant(d, columns)), Traced(noise(d, rows, columns)))


@linalg("solve_continuous_lyapunov solve_lyapunov")
def continuous_lyapunov(d):
    size, batch = sizes(d)
    return call(spoil(d, dominant(d, size, batch)), Traced(noise(d, size, size)))


@linalg("solve_discrete_lyapunov")
def discrete_lyapunov(d):
    d.usual_dtype = d.usual_dtype.replace("float32", "float64")
    size, batch = sizes(d)
    return call(
        Traced(noise(d, *batch, size, size) / 2), Traced(noise(d, size, size)), d.choice(None, "direct", "bilinear")
    )


@linalg("solve_continuous_are solve_discrete_are")
def riccati(d):
    """SciPy refuses costs that are not symmetric, so finite differences can move only one that has a single element."""
    d.usual_dtype, size = "float64", d.integer(1, 3)
    q = np.eye(size) + 0.1 + np.tri(size) * d.chance(0.1)
    return call(
        Traced(noise(d, size, size) - np.eye(size) / 2), Traced(noise(d, size, 1) + 1), q, Traced(noise(d, 1, 1) + 2)
    )


@linalg("eigh eigvalsh")
def eigh(d):
    size, batch = sizes(d)
    options = (
        {"b": Traced(real_diagonal(d, size) / 4 + np.eye(size, dtype="float32")), "type": d.maybe(1, 2, 3)}
        if d.chance(0.4)
        else {}
    )
    subset = d.rarely((0, 0), (0, size - 1), (size - 1, size))
    return call(Traced(real_diagonal(d, size, batch) * 2), lower=d.flag(), subset_by_index=subset, **options)


@linalg("eig eigvals")
def eig(d):
    """In single precision SciPy's order and signs are not NumPy's, which ours are."""
    d.usual_dtype = d.usual_dtype.replace("float32", "float64")
    size, batch = sizes(d)
    return call(spoil(d, noise(d, *batch, size, size)), overwrite_a=d.rarely(False), check_finite=d.maybe(True))


SPECIFIED_PARTS["scipy.linalg.eig"] = as_complex


@linalg("lu lu_factor")
def lu(d):
    size, batch = d.integer(2, 4), d.choice((), (2,))
    return call(Traced(dominant(d, size, batch)[..., d.generator.permutation(size), :]))


linalg("lu")(lambda d: call(*lu(d)[0], permute_l=d.flag(), p_indices=d.flag()))
linalg("cholesky cho_factor")(lambda d: call(square(d), lower=d.flag(), check_finite=d.maybe(True)))
linalg("solve_triangular")(
    lambda d: system(d, trans=d.maybe(0, 1, 2, "T", "C"), lower=d.flag(), unit_diagonal=d.flag())
)
linalg("inv")(
    lambda d: call(
        Traced(real_diagonal(d, *sizes(d))), assume_a=d.maybe("general", "pos", "sym", "her"), lower=d.flag()
    )
)
linalg("det")(lambda d: call(square(d)))
linalg("expm cosm sinm coshm sinhm")(lambda d: call(Traced(noise(d, *d.choice((), (2,)), *[d.integer(1, 4)] * 2))))
linalg("sqrtm logm")(lambda d: call(Traced(dominant(d, *sizes(d)))))


def as_typed_norm(function, a, *args, **kwargs):
    """Some norms come straight from LAPACK as Python floats, which have no dtype of their own."""
    result = function(a, *args, **kwargs)
    return a.real.dtype.type(result) if type(result) is float else result


SPECIFIED_PARTS["scipy.linalg.norm"] = as_typed_norm
linalg("norm")(
    lambda d: call(rectangular(d), d.choice(None, 1, 2, np.inf, "fro"), axis=d.maybe((-2, -1), -1), keepdims=d.flag())
)
linalg("svd")(lambda d: call(rectangular(d), full_matrices=False, compute_uv=d.flag()))
linalg("svdvals")(lambda d: call(rectangular(d)))
linalg("qr")(
    lambda d: d.choice(call(rectangular(d), mode=d.choice("economic", "r", "thin")), call(Traced(dominant(d, 3))))
)
linalg("pinv")(lambda d: call(rectangular(d), atol=d.rarely(3, -1), rtol=d.rarely(0.01), return_rank=d.flag()))
linalg("pinvh")(
    lambda d: call(Traced(real_diagonal(d, *sizes(d))), atol=d.rarely(3), lower=d.flag(), return_rank=d.flag())
)

linalg("toeplitz hankel")(lambda d: call(d.array((d.integer(1, 4),)), r=d.maybe(d.operand((d.integer(1, 3),)))))
linalg("circulant fiedler")(lambda d: call(d.array(d.choice((3,), (1,), (2, 3)))))
linalg("leslie")(lambda d: call(d.array((3,)), d.operand((d.near(2),))))
linalg("convolution_matrix")(
    lambda d: call(d.array((d.integer(1, 4),)), d.integer(0, 4), mode=d.maybe("same", "valid"))
)
linalg("diagsvd")(lambda d: call(Traced(noise(d, 2)), *d.choice((2, 3), (3, 2), (2, 2), (3, 3))))
linalg("block_diag")(
    lambda d: call(d.array(d.shape(0, 2)), *(d.operand(d.shape(0, 2)) for _ in range(d.integer(0, 2))))
)
linalg("companion")(lambda d: call(Traced(noise(d, *d.choice((3,), (2,), (1,), (2, 4))) + 1)))
linalg("khatri_rao")(lambda d: call(d.array((2, 3)), d.operand((3, d.near(3)))))

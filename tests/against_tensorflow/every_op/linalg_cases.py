"""Cases for matrix products, factorisations, solvers and Fourier transforms."""

import numpy as np

from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, case

FULL = "float32 float64 complex64 complex128"
# The matrices are well conditioned, so errors stay within a small multiple of their order.
FACTORISED = {"ulps": 64, "floor": LARGEST, "special": FINITE, "dtypes": FULL}


@case("MatMul", ulps=16, floor=LARGEST)
def multiply_matrices(op, draw):
    inner = draw.side * 2
    op(draw(draw.rows, inner), draw(inner, draw.columns))
    op(draw(inner, draw.rows), draw(3, inner), transpose_a=True, transpose_b=True)
    op(draw(1, draw.rows), draw())


@case("BatchMatMul BatchMatMulV2 BatchMatMulV3", ulps=16, floor=LARGEST, dtypes=f"{FULL} float16 int32")
def multiply_batches(op, draw):
    attrs = {"Tout": draw.dtype} if op.takes("Tout") else {}
    op(draw(2, draw.rows, draw.side), draw(2, draw.depth, draw.side), adj_y=True, **attrs)
    op(draw(draw.rows, 3, 2), draw(draw.rows, 3, 4), adj_x=True, **attrs)
    if op.name != "BatchMatMul":
        op(draw(2, 1, draw.rows, draw.side), draw(3, draw.side, 5), **attrs)
        op(draw(2, draw.rows, draw.side), draw(draw.side, 5), **attrs)


@case("Einsum", ulps=16, floor=LARGEST, dtypes=f"{FULL} float16 int32")
def einsum(op, draw):
    op([draw(2, draw.rows, draw.depth), draw(2, draw.side, draw.depth)], "bqd,bkd->bqk")
    op([draw(2, draw.rows, 3), draw(3, draw.side, 2)], "...ij,jkl->...lik")
    op([draw(draw.rows, draw.rows)], "ii->i")
    op([draw(), draw()], "ij,ij->j")
    op([draw(draw.rows, 3)], "ij->ii")


@case("Cross", ulps=2, floor=16)
def cross(op, draw):
    op(draw(draw.rows, draw.depth, 3), draw(draw.rows, draw.depth, 3))


def list_matrices(draw):
    """One big matrix and a batch of small ones, each close to the identity."""
    for batch, order in [(draw.batch // 2, draw.side * 3 - 12), (draw.rows, 3)]:
        yield draw(batch, order, order) / draw.scalar(16 * order**0.5) + np.eye(order, dtype=draw.dtype)


def adjoint(matrices):
    return matrices.mT.conj()


@case("MatrixInverse MatrixSquareRoot MatrixDeterminant Lu", **FACTORISED)
@case("LogMatrixDeterminant", **FACTORISED | {"floor": 1})
def take_one_matrix(op, draw):
    for matrices in list_matrices(draw):
        op(matrices if op.name == "MatrixSquareRoot" else np.roll(matrices, 1, -2))


@case("Cholesky", **FACTORISED)
def cholesky(op, draw):
    for matrices in list_matrices(draw):
        op(matrices @ adjoint(matrices))


@case("Qr", **FACTORISED)
def qr(op, draw):
    for matrices in list_matrices(draw):
        op(matrices)
        op(matrices[..., :-1], full_matrices=True)


# Vectors have no definite sign or phase, so they are compared through the matrix that they rebuild.
@case("SelfAdjointEigV2", **FACTORISED | {"ulps": 256})
def self_adjoint_eig(op, draw):
    for matrices in list_matrices(draw):
        op(matrices + adjoint(matrices), view=lambda e, v: (e, v * e[..., None, :] @ adjoint(v)))


@case("Svd", **FACTORISED | {"ulps": 256})
def svd(op, draw):
    for matrices in list_matrices(draw):
        op(matrices[..., 1:], view=lambda s, u, v: (s, u * s[..., None, :] @ adjoint(v)))


@case("Eig", **FACTORISED | {"ulps": 1024, "special": None})
def eig(op, draw):
    def rebuild(e, v):
        return np.sort(e.real), v * e[..., None, :] @ np.linalg.inv(v)

    for matrices in list_matrices(draw):
        op(matrices[..., :40, :40], np.result_type(draw.dtype, np.complex64), view=rebuild)


@case("MatrixSolve MatrixTriangularSolve", **FACTORISED)
def solve(op, draw):
    for matrices in list_matrices(draw):
        for is_adjoint in (False, True):
            op(matrices, draw(*matrices.shape[:-1], draw.depth), adjoint=is_adjoint)


@case("MatrixSolveLs", **FACTORISED)
def solve_least_squares(op, draw):
    for matrices in list_matrices(draw):
        for part, is_fast in [(matrices[..., 1:], True), (matrices[..., 1:, :], True), (matrices[..., 1:], False)]:
            op(part, draw(*part.shape[:-1], 2), np.array(0.5), is_fast)


@case("TridiagonalMatMul", ulps=4, floor=32)
def multiply_tridiagonal(op, draw):
    op(*(draw(1, draw.rows) for _ in range(3)), draw())


@case("TridiagonalSolve", **FACTORISED)
def solve_tridiagonal(op, draw):
    for is_pivoting in (False, True):
        diagonals = draw(2, 3, draw.rows) + np.array([[0], [16], [0]], draw.dtype)
        op(diagonals, draw(2, draw.rows, draw.depth), is_pivoting)


def draw_signal(draw):
    return draw(draw.batch, draw.depth // 2 + 1, draw.side, draw.side * 2)


def find_rank(op):
    return int(op.name[-2]) if op.name.endswith("D") else 1


@case("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", ulps=8, floor=LARGEST, dtypes="complex64 complex128")
def transform(op, draw):
    op(draw_signal(draw))


@case("RFFT RFFT2D RFFT3D", ulps=8, floor=LARGEST, special=FINITE, dtypes="float32 float64", empty=False)
def transform_real(op, draw):
    x = draw_signal(draw)
    for cut in (0, 1):
        op(x, np.int32(x.shape[-find_rank(op) :]) - cut, np.result_type(draw.dtype, np.complex64))


@case("IRFFT IRFFT2D IRFFT3D", ulps=8, floor=LARGEST, dtypes="complex64 complex128", empty=False)
def invert_real_transform(op, draw):
    x = draw_signal(draw).real
    for signal in (x, x[..., 1:]):
        spectrum = np.fft.rfftn(signal, axes=range(-find_rank(op), 0))
        op(spectrum, signal.shape[-find_rank(op) :], x.dtype)

"""Gradients of factorisations, of complex inputs and through handles, against TensorFlow's tape."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

RANDOM = np.random.default_rng(0)


def real(*shape):
    return RANDOM.normal(size=shape)


def complex_(*shape):
    return real(*shape) + 1j * real(*shape)


def assert_agree(function, *primals):
    """In the value of `function(ops, *primals)` and in its gradient."""
    tensors = list(map(tf.constant, primals))
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        expected = function(tf.raw_ops, *tensors)
    found, pullback = ow.vjp(lambda *values: function(raw, *values), *primals)
    seed = (complex_ if found.dtype.kind == "c" else real)(*found.shape)
    gradients = tape.gradient(expected, tensors, tf.constant(seed), unconnected_gradients="zero")
    for ours, theirs in zip([found, *pullback(seed)], [expected, *gradients], strict=True):
        assert_allclose(ours, tf.convert_to_tensor(theirs).numpy(), 1e-7, 1e-9)


def squared_size(ops, x):
    """What is left of a factor without its sign or phase, which is arbitrary."""
    return ops.Mul(x=x, y=ops.Conj(input=x) if "complex" in x.dtype.name else x)


@pytest.mark.parametrize("draw", [real, complex_])
def test_eigenvectors_of_a_hermitian_matrix(draw):
    def sizes(ops, x):
        hermitian = ops.BatchMatMulV2(x=x, y=x, adj_x=True)
        return squared_size(ops, ops.SelfAdjointEigV2(input=hermitian).v)

    assert_agree(sizes, draw(2, 3, 3))


@pytest.mark.parametrize("draw", [real, complex_])
def test_eigenvectors_of_any_matrix(draw):
    def weighted_sizes(ops, x):  # summed over the eigenvalues, whose order is arbitrary too
        values, vectors = ops.Eig(input=x, Tout="complex128")
        return ops.Sum(input=ops.Mul(x=squared_size(ops, vectors), y=values), axis=1)

    assert_agree(weighted_sizes, draw(3, 3))


@pytest.mark.parametrize("draw", [real, complex_])
@pytest.mark.parametrize("shape", [(3, 3), (2, 4, 2), (2, 4)])
@pytest.mark.parametrize("factor", [0, 1])
def test_qr(draw, shape, factor):
    assert_agree(lambda ops, x: squared_size(ops, ops.Qr(input=x)[factor]), draw(*shape))


def near_identity(size):
    return 3 * np.eye(size) + complex_(size, size) / 3


# Each with the point at which it is differentiated.
ON_COMPLEX = {
    "SegmentProd": (lambda ops, x: ops.SegmentProd(data=x, segment_ids=[0, 0, 0, 2]), complex_(4, 2)),
    "UnsortedSegmentProd": (
        lambda ops, x: ops.UnsortedSegmentProd(data=x, segment_ids=[1, 0, 1, -1], num_segments=3),
        complex_(4, 2),
    ),
    "MatrixSquareRoot": (lambda ops, x: ops.MatrixSquareRoot(input=x), near_identity(3)),
    "LogMatrixDeterminant": (lambda ops, x: ops.LogMatrixDeterminant(input=x)[1], near_identity(3)),
    "its sign": (lambda ops, x: ops.LogMatrixDeterminant(input=x)[0], near_identity(3)),
    "TridiagonalSolve": (lambda ops, x: ops.TridiagonalSolve(diagonals=x, rhs=x[:, :2]), complex_(3, 3)),
    "EuclideanNorm": (lambda ops, x: ops.EuclideanNorm(input=x, axis=1), complex_(2, 3)),
    "Sign": (lambda ops, x: ops.Sign(x=x), complex_(3)),
    "Xlog1py": (lambda ops, x: ops.Xlog1py(x=x[0], y=x[1]), complex_(2, 3)),
}


@pytest.mark.parametrize("name", ON_COMPLEX)
def test_complex_gradients_are_the_slopes_of_tensorflows_values(name):
    """Its own gradients of these are missing, zero or not conjugated, so its kernels are differenced instead."""
    function, x = ON_COMPLEX[name]
    found, pullback = ow.vjp(lambda x: function(raw, x), x)
    seed, step = complex_(*found.shape), 1e-6 * complex_(*x.shape)
    ahead, behind = (function(tf.raw_ops, x + sign * step).numpy() for sign in (1, -1))
    assert_allclose(found, (ahead + behind) / 2, 1e-8, 1e-9)
    assert_allclose(np.vdot(pullback(seed)[0], step).real, np.vdot(seed, ahead - behind).real / 2, 1e-5)


KNOWN = {"element_shape": [2], "element_dtype": "float64"}


def rows(ops, x):
    return ops.TensorListFromTensor(tensor=x, element_shape=[2])


def stacked(ops, handle):
    return ops.TensorListStack(input_handle=handle, **KNOWN)


def pushed(ops, x, row):
    handle = ops.EmptyTensorList(max_num_elements=-1, **KNOWN)
    for item in (row, x[0], row):
        handle = ops.TensorListPushBack(input_handle=handle, tensor=item)
    return stacked(ops, handle)


def rejoined(ops, x, _):
    shape = np.int64([-1, 2])
    pieces = ops.TensorListSplit(tensor=x, element_shape=shape, lengths=[1, 2])
    return ops.TensorListConcatV2(input_handle=pieces, element_shape=shape, leading_dims=[], element_dtype="float64")[0]


THROUGH_LISTS = {
    "push": pushed,
    "pop": lambda ops, x, _: ops.TensorListPopBack(input_handle=rows(ops, x), **KNOWN)[1],
    "get": lambda ops, x, _: ops.TensorListGetItem(input_handle=rows(ops, x), index=1, **KNOWN),
    "set": lambda ops, x, row: stacked(ops, ops.TensorListSetItem(input_handle=rows(ops, x), index=1, item=row)),
    "gather": lambda ops, x, _: ops.TensorListGather(input_handle=rows(ops, x), indices=[2, 0], **KNOWN),
    "scatter": lambda ops, x, _: stacked(ops, ops.TensorListScatter(tensor=x, indices=[3, 0, 1], element_shape=[2])),
    "resize": lambda ops, x, _: stacked(ops, ops.TensorListResize(input_handle=rows(ops, x), size=2)),
    "split": rejoined,
}


@pytest.mark.parametrize("name", THROUGH_LISTS)
def test_through_tensor_lists(name):
    assert_agree(THROUGH_LISTS[name], real(3, 2), real(2))


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("ReadVariableOp", {}),
        ("ResourceGather", {"indices": [[2, 0], [2, 2]]}),
        ("ResourceGatherNd", {"indices": [[2, 1], [0, 0], [2, 1]]}),
    ],
)
def test_through_variables(op, arguments):
    table, found = real(3, 2), []
    for library, ops in [(ow, raw), (tf, tf.raw_ops)]:
        variable = library.Variable(table)
        with library.GradientTape() as tape:
            tape.watch(variable)
            result = ops.Sin(x=getattr(ops, op)(resource=variable.handle, dtype="float64", **arguments))
        found.append([result, tf.convert_to_tensor(tape.gradient(result, variable))])
    for ours, theirs in zip(*found, strict=True):
        assert_allclose(ours, theirs, 1e-12)

"""Where NumPy's errors, signs and slopes are not those of the ops beneath it, and what its derivatives cost."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import special

import opwright as ow
import opwright_ops as ops
from tests.memory import traced_memory

X = np.random.default_rng(0).normal(size=(3, 3))
NAMES = {"np": np, "special": special, "inf": np.inf, "nan": np.nan}


def under_vjp(function):
    return lambda x: ow.vjp(function, x)[0]


def under_vmap(function):
    return lambda x: ow.vmap(function)(np.stack([x, x]))[1]


TRANSFORMS = pytest.mark.parametrize("transform", [ow.jit, under_vjp, under_vmap])


def parse(expression):
    return eval(f"lambda x: {expression}", NAMES)


@TRANSFORMS
@pytest.mark.parametrize(
    ("expression", "x"),
    [
        ("np.linalg.cholesky(x)", [[1.0, 2.0], [2.0, 1.0]]),
        ("np.linalg.cholesky(x, upper=True)", [[1.0, 2.0], [0.0, 1.0]]),
        ("np.linalg.inv(x)", np.ones((2, 2))),
        ("np.linalg.inv(x)", np.ones((2, 3))),
        ("np.linalg.solve(x, x[0])", np.ones((2, 2))),
        ("np.linalg.matrix_power(x, -2)", np.ones((2, 2))),
        *((f"np.linalg.{call}", [[1.0, np.nan], [0.0, 1.0]]) for call in ("svd(x).S", "pinv(x)", "norm(x, 2)")),
    ],
)
def test_an_unfit_matrix_raises_numpys_error(transform, expression, x):
    for function in (parse(expression), transform(parse(expression))):
        with pytest.raises(np.linalg.LinAlgError) as raised:
            function(np.array(x))
    assert isinstance(raised.value, ow.OpError)


@pytest.mark.parametrize("function", [np.linalg.cholesky, np.linalg.inv, lambda a: np.linalg.solve(a, a)])
def test_a_compiled_gradient_raises_it_on_a_later_call(function):
    gradient = ow.jit(ow.grad(lambda a: function(a).sum()))
    assert np.isfinite(gradient(np.eye(2))).all()
    with pytest.raises(np.linalg.LinAlgError):
        gradient(np.ones((2, 2)))


def test_a_failed_factorization_can_be_retried_with_jitter():
    def log_determinant(k):
        try:
            factor = np.linalg.cholesky(k)
        except np.linalg.LinAlgError:
            factor = np.linalg.cholesky(k + 2 * np.eye(2))
        return 2 * np.log(np.diag(factor)).sum()

    np.testing.assert_allclose(ow.grad(log_determinant)(np.diag([2.0, -1.0])), np.diag([0.25, 1]))
    assert np.isnan(ops.cholesky(-np.eye(1)))


@TRANSFORMS
@pytest.mark.parametrize(
    ("expression", "x"),
    [
        ("np.linalg.eigh(x, 'U').eigenvectors", X),
        ("np.linalg.eigh(x + 1j * x.T).eigenvectors", X),
        ("np.linalg.svd(x + 1j * x.T).Vh", X),
        ("np.linalg.pinv(x, rtol=None)", np.diag([1, 6e-16])),
        ("np.trapezoid(x, dx=np.array([1.0, 5.0]), axis=0)", X[:, :2]),
        ("np.interp(x, [0, 1, 2, 3, 4], [inf, 1, nan, 3, -inf])", np.arange(-1, 5, 0.5)),
        ("np.nan_to_num(x, nan=inf, posinf=-inf)", np.array([np.inf, np.nan, -np.inf, 1])),
        ("special.xlogy(0, x) + special.xlog1py(0, x)", np.array([np.nan, 0, -1, np.inf])),
        ("np.einsum('ij,ij->i', x, x[:1])", X),
        ("np.floor(x.astype(int)) + np.isnan(x.astype(int))", 5 * X),
        ("np.nanvar(x, correction=1) + np.nanstd(x, correction=1)", np.array([1, 2, np.nan])),
        ("np.gradient(x)", np.array([1, 2, np.nan, 4, 8])),
        ("np.convolve(x[:3], x[3:])", np.array([1, 2, 3, 4, np.nan])),
        ("np.floor(np.log10(x)) + np.ceil(np.log2(x)) + np.floor(np.cbrt(x))", np.array([64, 1000, 2.0**29])),
        ("np.full_like(x, x[:1, :1, None])", X),
        ("np.float_power(x, 2.1)", np.float32([3])),
        ("x.astype(np.uint64) > -1", np.array([0.0, 2.0**63])),
    ],
)
def test_values_are_numpys(transform, expression, x):
    function = parse(expression)
    np.testing.assert_allclose(transform(function)(x), function(x), rtol=1e-12, atol=1e-14, strict=True)


@TRANSFORMS
def test_a_number_too_large_for_the_dtype_is_an_infinity(transform):
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert transform(lambda x: np.minimum(x, 1e300))(np.float32([2])).tolist() == [2]


@TRANSFORMS
def test_pad_takes_widths_by_axis(transform):
    padded = transform(lambda x: np.pad(x, {-1: (1, 2)}))(X)
    np.testing.assert_array_equal(padded, np.pad(X, [(0, 0), (1, 2)]))


@TRANSFORMS
@pytest.mark.parametrize("expression", ["np.take(x, [9], mode='warp')", "np.vecdot(x, x[:, :1])"])
def test_what_numpy_refuses_is_refused(transform, expression):
    with pytest.raises(ow.OpValueError):
        transform(parse(expression))(X)


@pytest.mark.parametrize(
    ("expression", "slope"),
    [
        ("np.maximum(x, 0) - x + np.log1p(np.exp(-abs(x)))", -0.5),
        *((f"np.{name}(x, 3 * x)", 2) for name in ("maximum", "minimum", "fmax", "fmin")),
        *((f"np.{name}(x, nan) + np.{name}(nan, x)", 2) for name in ("fmax", "fmin")),
        *((expression, 0.5) for expression in ("np.clip(x, 0, 1)", "x.clip(-1, 0)", "np.max(x, initial=0)")),
        ("np.interp(x, [-3, -1, 0], [0, 1, 5])", 4),
        ("np.interp(x, [0, 1, 2], [0, 3, 5])", 3),
        ("np.interp(x, [-1, 0, 1], [inf, 3, 5])", 2),
        ("np.interp(x, [1, 2], [inf, 3])", 0),
        *((f"np.{name}(x * np.arange(3) + 2, ddof={ddof})", 0) for name in ("std", "nanstd") for ddof in (0, 1)),
    ],
)
def test_slopes_at_kinks(expression, slope):
    function = parse(expression)
    assert ow.grad(function)(0.0) == ow.jit(ow.grad(function))(0.0) == ow.jvp(function, (0.0,), (1.0,))[1] == slope


@pytest.mark.parametrize("op", [ops.maximum, ops.minimum])
def test_the_ops_give_a_tie_to_their_first_argument(op):
    assert ow.grad(op, (0, 1))(1.0, 1.0) == (1, 0)


def test_the_square_of_a_deviation_of_zero_is_not_called_level():
    assert not (ow.hessian(lambda x: np.std(x) ** 2)(np.ones(2)) == 0).any()


@pytest.mark.parametrize(
    "expression",
    [
        *("np.roll(x, 1, 0)", "np.repeat(x, 2, 0)", "np.std(x, 0)", "np.vecdot(x, x)", "np.median(x, 0)"),
        *("np.einsum('ij,ik,il->j', x, np.eye(3), x)", "np.tensordot(x, np.eye(3), (0, 0))", "np.corrcoef(x.T)"),
        "np.interp(0.5, [0, 1, 2], x[:, 0])",
    ],
)
def test_an_axis_may_have_an_unknown_size(expression):
    scope, function = ow.Scope(), parse(expression)
    result = function(scope.placeholder(np.float64, (None, 3), name="x"))
    np.testing.assert_allclose(scope.graph.run(result, {"x:0": X}), function(X))


def test_correlations_of_an_unknown_number_of_variables_are_refused():
    with pytest.raises(ow.TracerError, match="rank"):
        np.corrcoef(ow.Scope().placeholder(np.float64, (None, 3)))


def test_a_numpy_that_lacks_some_functions_still_traces():
    program = """
import numpy as np, opwright as ow, scipy.special
del np.fix, np.rollaxis, np.fft.rfft2
assert ow.grad(lambda x: np.sum(np.trunc(x) * x))(np.array([2.5])) == 2
assert "numpy.fix" not in ow.traceable_numpy_functions()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("optimize", [True, False])
def test_einsum_makes_no_outer_product_that_it_can_avoid(optimize):
    x = np.ones(5000)
    gradient = ow.grad(lambda x: np.einsum("i,j,j->i", x, x, x, optimize=optimize).sum())
    gradient(x[:2])
    with traced_memory() as memory:
        np.testing.assert_array_equal(gradient(x), 15000 * x)
    assert memory.peak < 30 * x.nbytes


@pytest.mark.parametrize(
    "expression",
    [
        *("np.roll(x, 1)", "np.roll(x, (1, -2), (0, 1))", "np.fft.fftshift(x)", "np.rot90(x)", "np.rollaxis(x, 1)"),
        *("np.repeat(x, 2, 0)", "np.resize(x, 20)", "np.delete(x, 1, 1)", "np.insert(x, 1, 0, 0)", "np.diagonal(x, 1)"),
        "np.lib.stride_tricks.sliding_window_view(x, 2, 0)",
    ],
)
def test_regular_rearrangements_gather_nothing(expression):
    scope = ow.Scope()
    parse(expression)(scope.placeholder(np.float64, (3, 3)))
    used = {node.op.name for node in scope.graph.nodes}
    assert len(used) > 1
    assert not [name for name in used if "Gather" in name]


@TRANSFORMS
@pytest.mark.parametrize(
    "expression",
    [
        *(f"np.concatenate([x, {other}], axis=None)" for other in ("2", "0.5", "1j", "True", "[0.5]", "np.float64(1)")),
        "np.concatenate([3, x.astype(np.int8)], None)",
        "np.concatenate([x.astype(np.uint8), 3], None, dtype=np.uint8)",
        *("np.append(x, 0.5)", "np.append(0.5, x)", "np.hstack([x[0], 0.5])", "np.stack([x[0, 0], 0.5])"),
    ],
)
def test_a_number_adapts_only_when_it_is_concatenated_without_an_axis(transform, expression):
    function, x = parse(expression), np.float32([[1, 2]])
    np.testing.assert_array_equal(transform(function)(x), function(x), strict=True)


def test_a_number_that_jit_traces_adapts_too():
    x = np.float32([1, 2])
    assert ow.jit(lambda x, last: np.concatenate([x, last], None))(x, 0.5).dtype == np.float32
    assert ow.jit(np.append)(x, 0.5).dtype == np.float64


@TRANSFORMS
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("function", [np.nanvar, np.nanstd])
@pytest.mark.parametrize("name", ["ddof", "correction"])
def test_a_variance_of_too_few_numbers_is_nan(transform, function, name):
    assert np.isnan(transform(lambda x: function(x, **{name: 2}))(np.array([1, 2, np.nan])))


@pytest.mark.parametrize("function", [np.linalg.eig, np.linalg.eigh, np.linalg.qr, np.linalg.svd, np.unique_all])
def test_a_named_result_is_of_numpys_class(function):
    assert type(ow.jit(function)(X)) is type(function(X))

"""Plain NumPy code on traced values: NumPy's own results, and the right derivatives."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import special

import opwright as ow
import opwright_ops as ops

RANDOM = np.random.default_rng(1)
X = RANDOM.uniform(0.2, 0.9, (3, 4)) * RANDOM.choice([-1, 1], (3, 4))
NAMES = {"np": np, "special": special, "c": RANDOM.normal(size=(3, 4)), "eye": np.eye(3)}
UNARY = """
abs angle arccos arcsin arcsinh arctan arctanh cbrt ceil conj copy cos cosh deg2rad degrees exp exp2 expm1 fabs flip
fliplr flipud floor imag log1p matrix_transpose nan_to_num negative positive rad2deg radians ravel real reciprocal
rint rot90 sign sin sinc sinh square squeeze tan tanh transpose tril triu trunc zeros_like ones_like atleast_3d sum
prod mean var std max min amax amin ptp median cumsum cumprod nansum nanmean sort diff trace diag diagonal cov average
trapezoid linalg.norm linalg.pinv fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.fftn fft.ifftn
fft.fftshift fft.ifftshift isfinite isinf isnan any all argmax argmin argsort logical_not
"""
BINARY = """
add subtract multiply divide arctan2 hypot maximum minimum fmax fmin logaddexp logaddexp2 copysign heaviside remainder
fmod floor_divide less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor inner outer
vdot vecdot kron append tensordot
"""
EXPRESSIONS = [
    *(f"np.{name}(x)" for name in UNARY.split()),
    *(f"np.{name}(x, c * x[0])" for name in BINARY.split()),
    *(f"np.{name}(abs(x))" for name in ("log", "log2", "log10", "sqrt")),
    *(f"special.{name}(x)" for name in ("erf", "erfc", "expit", "gammaln", "log_expit", "ndtr", "log1p", "expm1")),
    *("special.logit(abs(x))", "special.xlogy(x, x * x)", "special.xlog1py(c, x)"),
    *(f"np.{name}([x, c])" for name in ("stack", "vstack", "hstack", "dstack", "column_stack", "concatenate", "block")),
    *(f"np.linalg.{name}(x[:, :3] + 3 * eye)" for name in ("inv", "det", "slogdet", "cholesky", "eigvalsh")),
    *(f"np.linalg.norm(x, {o}, {axis})" for o in (1, 2, "np.inf", -1) for axis in (None, 0)),
    *(f"np.pad(x, ((1, 2), (0, 1)), '{mode}')" for mode in ("constant", "edge", "reflect", "wrap")),
    *(f"np.{f}(x[0], x[1, :{n}], '{m}')" for f in ("convolve", "correlate") for n in (2, 3) for m in ("full", "same")),
    *"""
    np.correlate(x[0, :2], x[1], 'same'); np.convolve(x[0] * 1j, x[1], 'valid'); np.arccosh(x + 2)
    np.sum(np.tanh(x @ c.T) ** 2); 2**x - 1 / x + abs(x) ** x; -x.T @ +x % 7 // 1; np.float_power(x, 2); x[0] @ x[1]
    x @ x[0]; x[:, 0] @ x; x[None] @ x.mT; np.dot(x, 2); x.dot(np.stack([x.T, c.T])); np.tensordot(x, c, (0, 0))
    np.einsum('ij,kj,kl', x, c, x); np.einsum('...j,j->...', x, x[0]); np.cross(x[:, :3], eye[0])
    x.sum(-1, keepdims=True); x.mean((0, 1)); x.var(0, ddof=1); x.max(1); np.add.reduce(x); np.multiply.accumulate(x)
    np.subtract.outer(x[0], x); np.average(x, 1, x[0] ** 2); np.sum(x, where=c > 0); np.median(x, 0)
    x.argmax(1, keepdims=True); x.reshape(2, -1); x.reshape((4, 3), order='F'); x.flatten(); x.transpose(1, 0)
    np.moveaxis(x[None], 0, -1); x.swapaxes(0, -1); np.expand_dims(x, (0, -1)); np.broadcast_to(x, (2, 3, 4))
    np.broadcast_arrays(x, x[0]); np.meshgrid(x[0], x[:, 0]); np.atleast_2d(x[0]); np.atleast_1d(x[0, 0])
    np.split(x, 2, 1); np.array_split(x, 3, -1); np.hsplit(x, [1]); np.vsplit(x, 3); np.unstack(x); list(x)
    np.tile(x, (2, 1, 2)); np.repeat(x, [1, 0, 2], 0); np.roll(x, -1, 1); np.delete(x, 1, 1); np.resize(x, (2, 7))
    np.diag(x[0], -1); np.take(x, [-1, 0, 0], 1); np.take_along_axis(x, np.argsort(c), 1); np.block([[x, c], [c, x]])
    np.full_like(x, x[0, 0]); np.stack([x[0, 0], 2.0]); np.where(x > 0, x, 0); np.select([x > 0.5, x < 0], [x, -x])
    np.clip(x, -0.5, None); x.clip(-0.3, 0.4); x.round(1); np.polyval(x[0], x)
    np.interp(x, [-0.5, 0, 0.6], x[:, 0] ** 2); np.gradient(x); np.gradient(x[0], 0.5); np.trapezoid(x, x[0])
    np.linspace(x[0, 0], x[1], 5); np.diff(x, 2, 0); np.sort(x, None); np.sinc(x * 1e-3)
    np.linalg.solve(x[:, :3] + 3 * eye, x[:, 3]); np.linalg.solve(eye * 2, np.stack([x, c])); np.linalg.svd(x, False).S
    np.linalg.eigh(x[:, :3], 'U').eigenvectors ** 2; np.linalg.qr(x.T).R ** 2
    np.linalg.matrix_power(x[:, :3] + eye * 2, -3); np.linalg.multi_dot([x, c.T, x]); np.linalg.norm(x, 'nuc')
    np.linalg.norm(x, 3, 1, True); np.fft.fft(x, 6, 0, 'ortho'); np.fft.irfft(np.fft.rfft(x, 5), 5); np.abs(x + 1j * c)
    np.angle(x * 1j + c); (x * 1j).conj().imag; np.var(x * 1j + c); x * np.arange(4); x * np.float32(2)
    x + [1, 2, 3, 4]; x * (x > 0); ((x > 0) & ~(x > 0.5)).sum() * x; x[-1, ::-2]; x[..., None, 1:]; x[[0, 0, -1]]
    x[:, [1, 1]]; x[[0, 2], [1, -1]]; x[c > 0]; x[c[:, 0] > 0, 1:]; x[1, [0, 3]]; x[None, [0, 1], None, [2, 3]]
    x[[[0], [1]], [0, 1]]; x[np.argmax(x[:, 0])]; x[[]]; x[True]; x[()]; x[x > 0].sum()
    np.sum(x, 0, None, None, True); np.var(x, 0, None, None, 1); np.roll(a=x, shift=1); x.copy('C'); np.tril(x[0])
    np.zeros_like(x, float, 'K'); np.sum(x, initial=1); np.prod(x, where=c > 0); np.std(x, where=x > 0, ddof=1)
    np.mean(x, 1, where=[True, False, True, True]); np.max(x, 0, where=c > 0, initial=0.1); np.logaddexp.reduce(x, 1)
    np.logical_and.reduce(x > 0); np.array([[x[0, 0], 1]], like=x); np.insert(x, 1, x[:, 0], 1); np.rollaxis(x, 1)
    np.apply_along_axis(lambda r: np.outer(r, r[:2]), 0, x); np.take(x, [-20, 20], mode='clip'); np.diagflat(x[0])
    np.take(x, [-20, 20], mode='wrap'); np.meshgrid(x[0], x[1], sparse=True); np.dsplit(x[None], 2); np.vander(x[0])
    np.lib.stride_tricks.sliding_window_view(x, 2, 1); np.median(x[None], (0, 2), keepdims=True); np.percentile(x, 30)
    np.quantile(x, [0.1, 1], 1, keepdims=True); np.diff(x, prepend=0, append=x); np.gradient(x[0], c[0].cumsum())
    np.gradient(x, 2, 3, axis=(1, 0)); np.interp(x, [-0.5, 0, 0, 0.6], x[0], 5, 6); np.cov(x[0], x[1]); np.corrcoef(x)
    np.cov(x, c, rowvar=False); np.fft.rfft2(x); np.fft.irfftn(x); np.fft.fft2(x, (2, 5)); np.matvec(x, c[0])
    np.vecmat(x[:, 0], c); np.cross(x, c, axis=0); np.linalg.svdvals(x); np.linalg.matrix_norm(x); divmod(x, 0.3)
    np.linalg.matmul(x, c.T); np.linalg.eigvalsh(x[:, :3], 'u'); round(x[0, 0], 1); np.less(x, 0, dtype=bool)
    np.array_split(x, 6, 1); np.diagonal(x, 1, 1, 0); np.diag(x[:0]); np.diag(x[0]); x[1].ravel(); x[c[:, 0] > 9]
    x[..., [1, 0]]; np.tensordot(x, c.T, 1); np.outer(x, x[0]); x[np.array(True)]
    np.linalg.eigh(x[:, :3] + 1j * x[:, 1:]).eigenvalues; np.abs(np.linalg.eigh(x[:, 1:] * 1j + x[:, :3], 'U')[1])
    np.isclose(x, c, atol=0.5); np.count_nonzero(x > 0, 0); (x > 0) > (c > 0); (x > 0) <= (c > 0)
    """.strip()
    .replace("\n", ";")
    .split(";"),
]


def flat(result):
    return list(result) if isinstance(result, (list, tuple)) else [result]


def assert_same(actual, expected):
    for got, wanted in zip(flat(actual), flat(expected), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-12, strict=True)


@pytest.mark.parametrize("expression", [expression.strip() for expression in EXPRESSIONS])
@pytest.mark.filterwarnings("ignore:numpy.dot received arrays:DeprecationWarning")  # of a 3-D operand, from NumPy 2.6
def test_matches_numpy_under_every_transform(expression):
    function = eval(f"lambda x: {expression}", NAMES)
    expected = function(X)
    assert_same(ow.vjp(function, X)[0], expected)
    assert_same(ow.jit(function)(X), expected)
    assert_same([batch[1] for batch in flat(ow.vmap(function)(np.stack([X * 0.9, X])))], expected)
    if flat(expected)[-1].dtype.kind in "fc":
        ow.check_gradients(function, X, order=1)


GAPS = np.array([[1, np.nan, 4, -2], [3, 0.5, np.nan, np.nan]])
BYTES = np.array([-5, 0, 1, 100], np.int8)


@pytest.mark.parametrize(
    ("expression", "x"),
    [
        *((f"np.nan{name}(x, 1)", GAPS) for name in ("sum", "prod", "mean", "var", "std", "max", "min")),
        *((f"np.{call}", GAPS) for call in ("median(x, 0)", "quantile(x, 0.3, 0)", "nan_to_num(x * 1j)")),
        ("np.isclose(x, x[::-1], equal_nan=True)", np.array([np.inf, np.nan, 1, 2, np.nan, np.inf])),
        ("np.logaddexp(x[:, None], x)", np.array([-np.inf, -1e300, 0, 800, np.inf])),
        ("np.interp(x, [0, 1, 1], [1, 2, 3])", np.array([-np.inf, 1, np.inf, np.nan])),
        *((expression, BYTES) for expression in ("x << 9", "x >> 9", "x >> 1", "x < 300", "x.astype('u1') == -5")),
    ],
)
def test_edge_values_match_numpy(expression, x):
    function = eval(f"lambda x: {expression}", NAMES)
    assert_same(ow.jit(function)(x), function(x))


def test_gradients_at_edge_values():
    assert ow.grad(np.logaddexp)(np.inf, 0.0) == 1
    assert ow.grad(np.logaddexp, (0, 1))(-np.inf, -np.inf) == ow.grad(np.logaddexp, (0, 1))(1e30, 1e30) == (0.5, 0.5)
    assert ow.hessian(np.logaddexp)(0.0, 0.0) == 0.25
    assert ow.grad(lambda x: np.linalg.norm(x, 3))(np.zeros(2)).tolist() == [0, 0]
    np.testing.assert_allclose(ow.grad(np.nanvar)(np.array([1, np.nan, 3])), [-1, 0, 1])


def test_a_value_can_be_printed_and_searched_under_grad():
    assert ow.grad(lambda x: (x.sum(), (f"{x[0, 0]:.2f}", 0 in x)), has_aux=True)(np.eye(2))[1] == ("1.00", True)


def test_over_a_hundred_functions_are_listed():
    names = ow.traceable_numpy_functions()
    assert {"numpy.tanh", "numpy.sum", "numpy.linalg.solve", "numpy.add.reduce", "scipy.special.ndtr"} <= set(names)
    assert len(names) > 150


DTYPES = st.sampled_from(["bool", "int8", "uint8", "int32", "int64", "float32", "float64", "complex64"])
OPERANDS = st.sampled_from([2, 0.5, 1j, [1, 2]]) | DTYPES.map(lambda dtype: np.array([1, 2]).astype(dtype))
OPERATORS = st.sampled_from(
    [np.add, np.multiply, np.divide, np.equal, lambda a, b: np.multiply(b, a.sum()), lambda a, b: a * a.mean() + b]
)


@given(DTYPES, st.lists(st.tuples(OPERATORS, OPERANDS), min_size=1, max_size=3))
def test_random_expressions_promote_as_numpy_does(dtype, steps):
    def function(x):
        for operator, other in steps:
            x = operator(x, other)
        return x

    x = np.array([3, 1]).astype(dtype)
    np.testing.assert_allclose(ow.jit(function)(x), function(x), rtol=1e-5, strict=True)


SHAPE = (3, 4, 2)
ITEMS = st.sampled_from([None, 1, -1, slice(None), slice(None, None, -2), [0, -1], [[1], [0]], np.array([True, False])])


@given(arrays.basic_indices(SHAPE, allow_newaxis=True) | st.lists(ITEMS, max_size=4).map(tuple))
def test_random_keys_index_as_numpy_does(key):
    x = np.arange(24.0).reshape(SHAPE)
    try:
        expected = x[key]
    except IndexError:
        with pytest.raises(ow.OpError):
            ow.vjp(lambda x: x[key], x)
        return
    value, pullback = ow.vjp(lambda x: x[key], x)
    np.testing.assert_array_equal(value, expected, strict=True)
    counts = np.zeros(SHAPE)
    np.add.at(counts, key, 1)
    np.testing.assert_array_equal(pullback(np.ones_like(expected))[0], counts)


def assign_into_plain(x):
    np.zeros(3)[0] = x[0, 0]


def accumulate_in_place(x):
    total = np.zeros(4)
    total += x[0]


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (np.asarray, "opwright.numpy"),
        (lambda x: np.array([x[0, 0], 1.0]), "opwright.numpy"),
        (lambda x: float(x[0, 0]), "stop_gradient"),
        (lambda x: math.exp(x[0, 0]), "np.exp"),
        (lambda x: np.sort_complex(x), "sort_complex cannot be traced.*custom_gradient"),
        (lambda x: np.pad(x, 1, "mean", stat_length=2), "with these arguments"),
        (special.softmax, "import it from opwright.scipy"),
        (special.kelvin, "scipy.special.kelvin is not traced"),
        (assign_into_plain, "opwright.numpy"),
        (accumulate_in_place, r"total = total \+ x"),
    ],
)
def test_what_would_lose_the_trace_says_what_to_write(function, advice):
    with pytest.raises(ow.TracerError, match=advice):
        ow.grad(function)(X)


def test_discrete_functions_run_on_the_values():
    assert ow.grad(lambda x: x[np.nonzero(x > 0)].sum() * np.count_nonzero(x) * np.allclose(x, x))(X).max() == 12


def test_variables_and_results_of_closed_tapes_are_arrays_to_numpy():
    variable = ow.Variable(X)
    with ow.GradientTape() as tape:
        loss = np.sum(variable[0] ** 2)
    np.testing.assert_allclose(tape.gradient(loss, variable)[0], 2 * X[0])
    assert np.percentile(variable, 50) == np.percentile(X, 50)
    assert np.isclose(loss, X[0] @ X[0])


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
@pytest.mark.parametrize(("rows", "columns"), [([0, -1], [[2], [-3]]), ([1, 1], [-1, -1]), (1, 2), ([], [])])
def test_an_index_array_for_each_leading_axis(rows, columns, dtype):
    x, key = np.arange(24.0).reshape(2, 3, 4), (np.array(rows, dtype), np.array(columns, dtype))
    picked, pullback = ow.vjp(lambda x: x[key], x)
    uses = np.zeros_like(x)
    np.add.at(uses, key, 1)
    np.testing.assert_array_equal(picked, x[key], strict=True)
    np.testing.assert_array_equal(pullback(np.ones_like(picked))[0], uses)


def test_an_index_out_of_range_is_quoted_as_it_was_typed():
    with pytest.raises(IndexError, match=r"\[-3, 0\]"):
        ow.vjp(lambda x: x[np.array([0, -3]), np.array([0, 0])], np.ones((2, 2)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floor_division_agrees_with_the_remainder_as_in_numpy(dtype):
    listed = [0, -0.0, 0.1, -0.1, 0.3, 1, -1, 6, 1e30, 1e-30, np.inf, -np.inf, np.nan, *np.geomspace(0.01, 5000, 40)]
    with np.errstate(all="ignore"):
        values = np.array(listed, dtype)
        found, expected = ow.jit(np.floor_divide)(values[:, None], values), values[:, None] // values
    np.testing.assert_array_equal(found, expected, strict=True)
    assert (np.signbit(found) == np.signbit(expected))[expected == 0].all()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_is_refused_where_its_product_would_become_elementwise():
    matrix, x = np.matrix([[1.0, 2.0], [3.0, 4.0]]), np.eye(2)
    for transform in (ow.jacobian, ow.jit, ow.vmap):
        for function, argument in ((lambda x: matrix * x, x), (lambda x: x * matrix, x), (lambda x: x * x, matrix)):
            with pytest.raises(ow.OpError, match=r"np\.asarray\(matrix\)"):
                transform(function)(argument)
    assert ow.grad(lambda x: np.sum(np.asarray(matrix) * x))(x).tolist() == matrix.tolist()


@pytest.mark.parametrize("expression", ["x.T", "x.ravel()", "x.reshape(4)", "np.moveaxis(x, 0, 0)"])
def test_a_rearrangement_that_moves_nothing_is_still_a_value_of_its_own(expression):
    with ow.GradientTape() as tape:
        x = tape.watch(X[0])
        y = eval(expression)
        loss = np.sum(2 * y + x)
    assert [gradient.tolist() for gradient in tape.gradient(loss, [y, x])] == [[2] * 4, [3] * 4]


def test_the_degrees_of_freedom_of_a_variance_may_be_traced():
    compiled = ow.jit(lambda x, ddof: np.var(x, ddof=ddof))
    np.testing.assert_allclose([compiled(X, 0), compiled(X, 1)], [X.var(), X.var(ddof=1)])


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("np.array_split(x, 0)", "array_split.*larger than 0"),
        ("np.diag(x[None])", "a vector or a matrix"),
        ("ops.leaky_relu(x, alpha='steep')", "LeakyRelu.*`alpha`: expected float"),
    ],
)
def test_a_bad_call_on_a_traced_value_names_its_cause(expression, message):
    with pytest.raises(ow.OpError, match=message):
        ow.vjp(eval(f"lambda x: {expression}", NAMES | {"ops": ops}), X)


def test_a_zero_element_adds_no_curvature_to_a_higher_norm_of_complex_numbers():
    found = ow.hessian(lambda x: np.linalg.norm(x * 1j, 4))(np.array([0.0, 1.0, 2.0]))
    np.testing.assert_allclose(found, ow.hessian(lambda x: np.sum(x**4) ** 0.25)(np.array([0.0, 1.0, 2.0])))


def test_traced_arrays_have_the_method_trace():
    x = np.arange(9.0).reshape(3, 3)
    for transform in (lambda f: f, ow.jit):
        np.testing.assert_array_equal(transform(ow.grad(lambda x: x.trace(1)))(x), np.eye(3, k=1))
    assert ow.Variable(x).trace() == 12

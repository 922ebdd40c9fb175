"""What elementwise ops do at ties, masks and the ends of their dtypes."""

import itertools
import math
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import opwright as ow
import opwright_ops as ops
from opwright.core import dtype_names
from opwright.core.dtypes import as_dtype
from opwright.dispatch.execution import LARGE


def pulled_back(function, *arguments):
    result, pullback = ow.vjp(function, *arguments)
    return pullback(ops.ones_like(result))


@pytest.mark.parametrize("x", [0.0, 0j])
def test_a_polynomial_written_in_powers_is_smooth_at_zero(x):
    def polynomial(x):
        return ops.add_n([ops.pow(x, n) for n in range(3)])

    assert pulled_back(polynomial, x) == (1,)
    assert pulled_back(lambda x: pulled_back(polynomial, x)[0], x) == (2,)


def test_pow_has_its_mixed_derivative_at_an_exponent_of_zero():
    assert ow.grad(ow.grad(ops.pow), argnums=1)(4.0, 0.0) == 0.25


def test_the_slope_of_pow_in_the_exponent_where_the_base_has_no_logarithm():
    slopes = pulled_back(ops.pow, np.array([0, 0, 0, -2, inf]), np.array([2.0, 1, 0, 2, -1]))[1]
    assert_array_equal(slopes, [0, 0, -inf, nan, 0])


@pytest.mark.parametrize("compiled", [lambda f: f, ow.jit])
def test_a_power_law_has_second_derivatives_at_a_base_of_zero(compiled):
    by_exponent = ow.grad(ops.pow, 1)
    assert [compiled(ow.grad(by_exponent, 1))(0.0, y) for y in (1.0, 2.0)] == [0, 0]
    assert [compiled(ow.grad(by_exponent, 0))(0.0, y) for y in (1.0, 2.0)] == [-inf, 0]


@pytest.mark.parametrize("outer", [lambda f: f, ow.jit, lambda f: lambda p: ow.vmap(f)(np.stack([p, p + 1]))[0]])
@pytest.mark.parametrize("slope", [ow.grad, lambda f: lambda p: ow.jvp(f, (p,), (1.0,))[1]])
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda p: ops.xlogy(p, p), -inf),
        (lambda p: special.xlogy(p, p), -inf),
        (lambda p: special.xlog1py(p, p - 1), -inf),
        (lambda p: ops.xdivy(p, p), inf),
        (lambda p: ops.pow(p, p), -inf),
        (lambda p: p**p, -inf),
    ],
)
def test_an_infinite_slope_at_zero_is_not_masked(function, expected, slope, outer):
    assert outer(slope(function))(np.float64(0)) == expected


def test_the_gradient_of_a_quotient_does_not_square_the_divisor():
    assert_allclose(ow.grad(ops.div, argnums=1)(np.float32(1e-30), np.float32(1e-30)), -1e30, rtol=1e-6)


def test_complex_numbers_of_any_size_divide_by_themselves():
    z = np.array([1e-160, 1, 1e-320j, 1.7e308 + 1.7e308j])
    assert_allclose(ops.div_no_nan(z, z), 1)
    assert_allclose(ops.real_div(z, z), 1)


def test_complex_hard_cases():
    assert abs(ops.sigmoid(-709 - 1j)) < 1e-300
    assert_allclose(ops.log1p(np.complex64(1e-5)), 9.99995e-6, rtol=1e-6)
    assert_allclose(ow.jvp(ops.acosh, (-2 + 1j,), (1 + 0j,))[1], -0.40225 - 0.24860j, atol=1e-5)


@pytest.mark.parametrize("op", [ops.squared_difference, ops.mul_no_nan, ops.xdivy, ops.xlogy, ops.xlog1py, ops.pow])
def test_complex_gradients_are_conjugated(op):
    ow.check_gradients(op, np.array([1 + 2j, -0.5j]), np.array([0.3 - 1j, 2 + 1j]), order=2)


@pytest.mark.parametrize(
    ("op", "y", "slopes"),
    [
        (ops.xlogy, [0, -1, nan], [-inf, nan, nan]),
        (ops.xlog1py, [-1.0, -2], [-inf, nan]),
        (ops.xdivy, [0, nan], [inf, nan]),
    ],
)
def test_a_zero_masks_the_value_and_the_gradient_of_the_other_input(op, y, slopes):
    x, y = np.zeros(len(y)), np.array(y)
    assert_array_equal([op(x, y), *pulled_back(op, x, y)], [x, slopes, x])


def test_a_zero_that_masks_nothing_keeps_its_gradient():
    slopes = [ow.grad(op)(0.0, 2.0) for op in (ops.xlogy, ops.xlog1py, ops.xdivy)]
    assert_allclose(slopes, [np.log(2), np.log(3), 0.5])


@pytest.mark.parametrize("dtype", dtype_names.FLOATING)
@pytest.mark.parametrize("op", [ops.sigmoid, ops.tanh, ops.erf, ops.erfc, ops.atan])
def test_saturated_functions_are_silent_and_flat_to_second_order(op, dtype):
    x = np.array([-1, 1], as_dtype(dtype)) * ml_dtypes.finfo(as_dtype(dtype)).max
    assert_array_equal(pulled_back(op, x)[0], 0)
    assert_array_equal(pulled_back(lambda x: pulled_back(op, x)[0], x)[0], 0)


@pytest.mark.parametrize(("op", "x"), [(ops.bessel_i1, 0.0), (ops.bessel_j1, 0.0), (ops.spence, 1.0), (ops.tanh, 0.0)])
def test_removable_singularities_leave_no_mark_on_higher_derivatives(op, x):
    ow.check_gradients(op, x, order=3)


def test_integers_never_pass_through_floats():
    large = np.int64(2**53 + 1)
    assert ops.truncate_div(large, 1) == ops.floor_div(large, 1) == ops.div(large, 1) == ops.round(large) == large
    assert ops.truncate_div(np.uint64(2**64 - 1), 3) == (2**64 - 1) // 3
    assert ops.bucketize(np.int32(2**25 - 1), [2.0**25]) == 0


def test_rounding_directions():
    assert (ops.floor_div(-3, 2), ops.truncate_div(-3, 2), ops.right_shift(-2, 1)) == (-2, -1, -1)
    assert (ops.floor_mod(-3, 2), ops.truncate_mod(-3, 2)) == (1, -1)


@pytest.mark.parametrize("op", [ops.div, ops.floor_div, ops.truncate_div, ops.floor_mod, ops.truncate_mod, ops.mod])
def test_integer_division_by_zero_is_refused_unless_nothing_is_divided(op):
    with pytest.raises(ow.OpError, match="division by zero"):
        op([1, 2], [1, 0])
    assert op(np.zeros(0, np.int32), 0).shape == (0,)


def test_shifts_are_clipped_to_the_width():
    assert_array_equal(ops.left_shift(np.int8(1), np.int8([-1, 7, 100])), [1, -128, -128])
    assert_array_equal(ops.right_shift(np.uint8(255), np.uint8([0, 8])), [255, 1])


def test_crossed_bounds_give_the_lower_one_and_its_gradient():
    arguments = np.array([0.0, 1.5, 3.0]), np.array(2.0), np.array(1.0)
    assert_array_equal(ops.clip_by_value(*arguments), 2)
    assert [cotangent.sum() for cotangent in pulled_back(ops.clip_by_value, *arguments)] == [0, 3, 0]


@pytest.mark.parametrize("size", [3, 4 * LARGE])
def test_lenient_equality_of_shapes_that_do_not_broadcast(size):
    x, y = np.zeros((2, size)), np.zeros((2, size + 1))
    assert ops.equal(x, y, incompatible_shape_error=False).tolist() is False
    assert ops.not_equal(x, y, incompatible_shape_error=False).tolist() is True
    assert ow.vmap(lambda x, y: ops.equal(x, y, incompatible_shape_error=False))(x, y).tolist() == [False, False]
    with pytest.raises(ow.OpError, match="broadcast"):
        ops.equal(x, y)


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32", "float64", "complex64", "complex128"])
def test_large_selections_keep_every_bit(dtype):
    random = np.random.default_rng(0)
    condition = random.random(5000) < 0.5
    values = random.choice([0.0, -0.0, 1.0, -3.0] + [nan, inf] * ("float" in dtype), (2, 10000)).astype(as_dtype(dtype))
    choices = [values[:, ::2], values[0, 5000:], *(np.array(zero).astype(values.dtype) for zero in (0.0, -0.0))]
    for t, e in itertools.product(choices, repeat=2):
        assert ops.select_v2(condition, t, e).tobytes() == np.where(condition, t, e).tobytes()


def test_strings_are_joined_compared_and_selected():
    assert ops.add(["a", "b"], "c").tolist() == [b"ac", b"bc"]
    assert ops.add("a", "\0").tolist() == b"a\0"
    assert ops.equal(["a", "b"], "a").tolist() == [True, False]
    assert ops.select_v2([True, False], "a", "b").tolist() == [b"a", b"b"]


def test_every_number_dtype_casts_to_every_other():
    names = ["bool", *dtype_names.GROUPS["number"], *dtype_names.SMALL_FLOATS, *dtype_names.SMALL_INTEGERS]
    for source in names:
        for target in names:
            for truncate in (False, True):
                result = ops.cast(ops.cast([0, 1], source), target, truncate)
                assert (result.dtype, result.tolist()) == (as_dtype(target), [0, 1])


def test_a_cast_literal_is_not_rounded_early():
    assert ops.cast(0.2, "float64") == 0.2


def test_truncation_drops_digits_but_keeps_nan():
    x = np.append(np.float32([1.999, -1.999, inf]), np.uint32(0x7FC00001).view(np.float32))
    assert_array_equal(ops.cast(x, "bfloat16", True).astype(float), [1.9921875, -1.9921875, inf, nan])


@pytest.mark.parametrize(("x", "dtype"), [("1", "float32"), (1, "string")])
def test_casts_neither_parse_nor_print(x, dtype):
    with pytest.raises(ow.OpError, match="cannot cast"):
        ops.cast(x, dtype)


def test_zeta_of_a_far_negative_offset():
    assert_allclose(ops.zeta(2.0, -1e14 - 0.5), np.pi**2)


def test_common_ops_and_their_gradients_leave_scipy_unloaded():
    script = """if True:
        import sys, opwright as ow, opwright_ops as ops
        for op in (ops.sigmoid, ops.tanh, ops.log1p, ops.expm1, ops.rsqrt, lambda x: ops.div(x, ops.pow(x, x))):
            ow.grad(op)(0.5)
        sys.exit("scipy" in sys.modules or "ml_dtypes" in sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["erf", "erfc"])
def test_error_functions_of_many_float32s(name):
    x = np.float32([*np.linspace(-11, 11, 20001), *np.logspace(-37, 38, 200), 0, inf, -inf, nan])
    expected = np.array(list(map(getattr(math, name), x.tolist())))
    found = getattr(ops, name)(x)
    assert_allclose(found, expected, rtol=1e-6, atol=1e-44)
    assert_array_equal(found[-4:], expected[-4:])


def test_gelu_does_not_import_scipy():
    code = "import sys, numpy, opwright_ops as o; x = numpy.ones(999, 'f'); o.erf(x), o.erfc(x); print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(dtype_names.SMALL_INTEGERS, 2)))
def test_small_integers_wrap_around_in_each_other(source, target):
    given, wanted = ml_dtypes.iinfo(as_dtype(source)), ml_dtypes.iinfo(as_dtype(target))
    values = np.arange(given.min, given.max + 1)
    expected = (values - wanted.min) % 2**wanted.bits + wanted.min
    assert ops.cast(values.astype(as_dtype(source)), target).tolist() == expected.tolist()

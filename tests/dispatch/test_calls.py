"""Conversion, errors and registration: what every generated function shares."""

import pickle
import subprocess
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops

X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("call", "dtype"),
    [
        (lambda: ops.mul(X, 2), np.float32),
        (lambda: ops.mul([1, 2, 3], X), np.float32),
        (lambda: ops.mul(2, 0.5), np.float64),
        (lambda: ops.mul(2, 3), np.int64),
        (lambda: ops.exp(1), np.float64),
        (lambda: ops.conj(1.0), np.complex128),
        (lambda: ops.mul(np.ones(1, ml_dtypes.bfloat16), 0.5), ml_dtypes.bfloat16),
        (lambda: ops.mul(np.ones(1, np.uint64), 2**63), np.uint64),
        (lambda: ops.mul(X, 10**30), np.float32),
        (lambda: ops.mul(X.astype(">f4"), X), np.float32),
        (lambda: ops.add_v2(np.zeros(0, np.int8), []), np.int8),
        (lambda: ops.cast(X, "float8_e4m3fn"), ml_dtypes.float8_e4m3fn),
        (lambda: ops.cast(X, "int4"), ml_dtypes.int4),
    ],
)
def test_python_values_take_the_dtype_that_is_fixed_or_else_the_nearest(call, dtype):
    assert call().dtype == call().dtype == dtype  # the second call takes the fast path


def test_a_literal_is_not_rounded_early():
    assert ops.cast(0.2, np.float64) == 0.2


@pytest.mark.parametrize("text", ["é", "é".encode(), np.array("é"), np.array("é", object)])
def test_strings_are_object_arrays_of_bytes(text):
    for _ in range(2):
        result = ops.identity(text)
        assert (result.dtype, result.item()) == (object, "é".encode())


def test_trailing_zero_bytes_survive():
    assert ops.identity([b"a\0"]).tolist() == [b"a\0"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.mul(X, np.ones(3)), TypeError, "Mul: `x` is float32 but `y` is float64.*`cast`"),
        (lambda: ops.mul(X, np.float64(2)), TypeError, "never promoted"),
        (lambda: ops.mul(np.int8(1), 0.5), TypeError, "`y`: 0.5 is floating, and cannot become int8"),
        (lambda: ops.mul(np.int8(1), 300), ValueError, "300 does not fit in int8"),
        (lambda: ops.mul(np.uint8(1), [-1]), ValueError, "does not fit in uint8"),
        (lambda: ops.mul(X, 1e300), ValueError, "does not fit in float32"),
        (lambda: ops.mul(X, 1j), TypeError, "cannot become float32"),
        (lambda: ops.mul(X, X[:, :2], name="scale"), ValueError, r"Mul 'scale': shapes \(2, 3\) and \(2, 2\)"),
        (lambda: ops.exp(np.arange(2)), TypeError, "`x` is int64; it accepts floating, complex"),
        (lambda: ops.exp(None), TypeError, "got NoneType"),
        (lambda: ops.exp([[1.0], [1.0, 2.0]]), ValueError, "inhomogeneous"),
        (lambda: ops.exp(np.ma.masked_array([1.0])), TypeError, "mask"),
        (lambda: ops.mat_mul(X, X), ValueError, r"inner sizes must match; got a=float32\[2, 3\]"),
        (lambda: ops.mat_mul(X, X, transpose_b=1), TypeError, "`transpose_b`: expected bool, got 1"),
        (lambda: ops.bias_add(X, X[0], "nhwc"), ValueError, "got 'nhwc'; it accepts 'NHWC', 'NCHW'"),
        (lambda: ops.cast(X, "flaot32"), TypeError, "expected dtype"),
        (lambda: ops.cast(X, ["float32"]), TypeError, r"`DstT`: expected dtype, got \['float32'\]"),
        (lambda: ops.pack(X), TypeError, "expected a list of arrays"),
        (lambda: ops.pack([]), ValueError, "at least 1"),
        (lambda: ops.sparse_softmax_cross_entropy_with_logits(X, [0, -1]), IndexError, "label"),
        (lambda: ops.exp(X, device="tpu"), NotImplementedError, r"register_kernel\(opwright_ops.exp, device='tpu'\)"),
    ],
)
def test_a_bad_call_names_the_cause(call, error, message):
    ops.mul(X, X), ops.mat_mul(X, X.T), ops.exp(X)  # opens the fast paths, which must refuse alike
    with pytest.raises(error, match=message) as raised:
        call()
    assert isinstance(raised.value, ow.OpError)


def test_integer_scalars_wrap_silently_as_arrays_do():
    assert [ops.mul(np.int8(100), np.int8(2)) for _ in range(2)] == [-56, -56]


def test_array_subclasses_do_not_bring_their_own_operators():
    class Matrix(np.ndarray):
        def __mul__(self, other):
            raise AssertionError

    ops.mul(X, X)
    assert type(ops.mul(X.view(Matrix), X)) is np.ndarray


def test_a_device_kernel_gets_attrs_by_keyword_and_is_cast(borrowed):
    @ow.register_kernel(borrowed(ops.mat_mul), device="calls-test")
    def simulated(a, b, *, transpose_a, transpose_b, grad_a, grad_b):
        return np.full((2, 2), 7.0 if transpose_b else 0.0)

    result = ops.mat_mul(X, X, transpose_b=True, device="calls-test")
    np.testing.assert_array_equal(result, np.full((2, 2), 7, np.float32), strict=True)
    assert ops.mat_mul(X, X, transpose_b=True, device="/device:CPU:0")[0, 0] == 3


def test_functions_and_records_pickle():
    assert pickle.loads(pickle.dumps(ops.raw.Mul)) is ops.mul
    assert pickle.loads(pickle.dumps(ow.op_of(ops.mul))) is ow.op_of(ops.mul)


@pytest.mark.parametrize("imports", ["opwright, opwright_ops as ops", "opwright_ops as ops, opwright"])
def test_a_first_call_imports_nothing_that_it_does_not_need(imports):
    code = f"import sys, {imports}; ops.mul(2.0, 3.0); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "opwright_ops.math_ops" in loaded
    assert not loaded & {"scipy", "ml_dtypes", "yaml", "jinja2", "click", "google.protobuf", "opwright_ops.nn_ops"}


def test_a_quiet_op_leaves_the_callers_error_state_as_it_was():
    with np.errstate(all="raise"):
        for _ in range(2):  # through dispatch, then on the fast path
            assert ops.sigmoid(np.array([-1000.0])) == 0
            with pytest.raises(ow.OpError):
                ops.sparse_softmax_cross_entropy_with_logits(np.ones((1, 2)), np.array([2]))
            assert set(np.geterr().values()) == {"raise"}


def test_the_fast_path_of_a_string_op_still_looks_at_each_element():
    for _ in range(2):
        assert ops.string_upper(np.array([b"a"], object)).tolist() == [b"A"]
        assert ops.string_join([np.array([b"a"], object)] * 2).tolist() == [b"aa"]
    assert ops.string_upper(np.array([b"a", "b"], object)).tolist() == [b"A", b"B"]
    assert ops.string_join([np.array([b"a"], object), np.array(["b"], object)]).tolist() == [b"ab"]
    with pytest.raises(ow.OpError, match="got int"):
        ops.string_length(np.array([b"a", 1], object))


def test_strings_in_an_input_of_any_dtype_are_converted_on_every_call():
    for _ in range(3):
        assert ops.identity(np.array(["a"], object)).tolist() == [b"a"]


def test_the_fast_path_takes_only_shapes_that_need_no_conversion():
    for shape in ([None, 3], [None, 3], None, (-1, 3), [np.int8(2), 3]):
        assert ops.ensure_shape(X, shape) is X
    for shape in ([-2, 3], [True, 3], [2.0, 3], [3, None]):
        with pytest.raises(ow.OpError):
            ops.ensure_shape(X, shape)


def test_a_list_of_mixed_dtypes_means_the_same_once_it_has_a_fast_path():
    counts = np.arange(2)
    for _ in range(2):
        assert [item.dtype for item in ops.identity_n([X, counts])] == [X.dtype, counts.dtype]
        assert ops.identity_n([X, np.array(["a"], object)])[1].tolist() == [b"a"]
        assert ops.identity_n([X.astype(">f4"), counts])[0].dtype.isnative
    assert ow.grad(lambda x: ops.identity_n([x, counts])[0].sum())(X).tolist() == X.tolist()


def test_lists_of_floats_are_checked_on_every_call():
    for boundaries in ([0.5, 2.0], (0.5, 2.0), [0, 2]):
        np.testing.assert_array_equal(ops.bucketize(X, boundaries), np.ones(X.shape, np.int32), strict=True)
    with pytest.raises(ow.OpError, match="expected list"):
        ops.bucketize(X, [0.5, "2"])


def test_an_object_that_gives_its_dtype_is_not_kept():
    class Typed:
        dtype = np.dtype(np.int8)

    given = Typed()
    reference = weakref.ref(given)
    assert ops.cast(X, given).dtype == np.int8
    del given
    assert reference() is None


NUMBERS = st.one_of(st.integers(), st.integers(-200, 300), st.floats(), st.sampled_from([2**63, 2**64, 10**400, 7e4]))
DTYPES = ["bool", "int8", "uint8", "int32", "uint64", "float16", "float32", "float64", "complex64", "bfloat16", "int4"]
OPERANDS = st.one_of(
    NUMBERS,
    st.lists(NUMBERS, max_size=2),
    st.sampled_from(DTYPES).flatmap(lambda name: st.sampled_from([ops.cast([1], name), ops.cast([1], name)[0]])),
)


@given(st.sampled_from([ops.exp, ops.maximum, ops.gather, ops.select_v2]), st.tuples(*[OPERANDS] * 3))
def test_the_quick_conversion_of_numbers_agrees_with_the_full_one(function, operands):
    op = ow.op_of(function)
    inputs = operands[: len(op.inputs)]
    # A call with a name takes no quick path.
    outcomes = []
    for name in ("full", None, None):
        try:
            with np.errstate(all="ignore"):
                outcomes.append(function(*inputs, name=name))
        except ow.OpError as error:
            outcomes.append(str(error).replace(" 'full'", ""))
    for quick in outcomes[1:]:
        np.testing.assert_array_equal(quick, outcomes[0], strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ops.clip_by_value(np.ones(2, np.float16), 0.0, 7e4),
        lambda: ops.clip_by_value(np.ones(2, np.uint8), -1, 3),
        lambda: ops.mul(np.ones(2, np.uint64), (1, -1)),
        lambda: ops.mul(np.ones(2, np.float32), [1, 1e39]),
        lambda: ops.mul(np.ones(2), [1.0, 10**400]),
        lambda: ops.gather(X, [2**64]),
    ],
)
def test_a_number_that_does_not_fit_is_refused_wherever_it_stands(call):
    with pytest.raises(ow.OpError, match=r"does not fit|too large"):
        call()

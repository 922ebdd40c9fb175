"""What a definition can say of its inputs: `domain`, `contiguous`, `promotes` and the order of parameters."""

import inspect
import json
import re
import sys

import dask.array as da
import ml_dtypes
import numpy as np
import pytest

import opwright as ow

KERNELS = """
import numpy as np

seen = []

def product(x, y):
    seen.append((x, y))
    return x * y
"""
SCALE = """
ops:
  Scale:
    summary: Multiplies.
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [%s]
    kernel: my_kernels:product
    gradient: {x: "unbroadcast(grad * y, x)", y: "unbroadcast(grad * x, y)"}
    %s
"""
CLOSED = "domain: {0 <= y < 1: the orbit must be closed}"
ONES = np.ones(3)


def build_scale(project, traits="elementwise", more=""):
    project.write("my_kernels.py", KERNELS)
    return project.build(SCALE % (traits, more)).scale


def build_identity(project, condition, rule="kernel: x + 0"):
    return project.build(f"""
        ops:
          Checked:
            summary: Returns `x`.
            inputs: {{x: T, floor: {{type: T, default: null}}}}
            outputs: {{y: T}}
            attrs:
              T: {{type: dtype, allowed: [floating]}}
              strict: {{type: bool, default: true}}
            domain: {{"{condition}": out of range}}
            {rule}
            gradient: {{x: grad, floor: none}}
    """).checked


TRANSFORMS = {
    "eager": lambda f: f,
    "jit": ow.jit,
    "grad": lambda f: ow.grad(lambda y: np.sum(f(y))),
    "jvp": lambda f: lambda y: ow.jvp(f, (y,), (-5 * y,))[1],
    "vmap": ow.vmap,
    "jit of grad": lambda f: ow.jit(ow.grad(lambda y: np.sum(f(y)))),
    "jit of grad of vmap": lambda f: ow.jit(ow.grad(lambda y: np.sum(ow.vmap(f)(y)))),
    "jit of vmap": lambda f: ow.jit(ow.vmap(f)),
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
@pytest.mark.parametrize("rule", ["kernel: x + 0", "decomposition: x + 0", "kernel: x + 0\n            batching: x"])
def test_a_domain_is_checked_under_every_transform(project, transform, rule):
    function = transform(build_identity(project, "0 <= x < 1", rule))
    for _ in range(2):
        assert np.shape(function(np.array([0.0, 0.5, np.nan]))) == (3,)
        with pytest.raises(ow.OpValueError, match="out of range"):
            function(np.array([0.5, 1.0, 2.0]))


def test_a_stateful_decomposition_is_checked_when_it_is_differentiated(project):
    jitter = project.build("""
        ops:
          Jitter:
            summary: Scales noise.
            inputs: {scale: float64}
            outputs: {y: float64}
            traits: [stateful]
            domain: {scale > 0: the scale must be positive}
            decomposition: scale * RandomUniform([2], dtype=float64)
    """).jitter
    gradient = ow.grad(lambda scale: np.sum(jitter(scale)))
    assert 0 <= gradient(1.0) <= 2
    for function in (gradient, ow.jit(gradient)):
        with pytest.raises(ow.OpValueError, match="must be positive"):
            function(np.float64(-1))


@pytest.mark.parametrize("wrap", [lambda f: f, ow.jit])
@pytest.mark.parametrize("kernel", ["np.sqrt(x)", "x * x"])
@pytest.mark.parametrize("size", [3, 2**19])
def test_a_kernel_of_ufuncs_is_checked_at_any_size(project, wrap, kernel, size):
    root = project.build(f"""
        ops:
          Root:
            summary: A root.
            inputs: {{x: float64}}
            outputs: {{y: float64}}
            traits: [elementwise]
            domain: {{x >= 0: it must not be negative}}
            kernel: {kernel}
    """).root
    function, x = wrap(lambda x: root(x) + 1), np.ones(size)
    assert (function(x) == 2).all()
    x[-1] = -1
    with pytest.raises(ow.OpValueError, match="it must not be negative"):
        function(x)


@pytest.mark.parametrize(
    ("condition", "inside", "outside"),
    [
        ("x > 0 and x != 2", 1, 2),
        ("x < -1 or x > 1", -2, 0),
        ("not x > 1", 1, 2),
        ("(x > 0) & ~(x >= 3)", 2, 3),
        ("abs(x) <= 1", -1, -2),
        ("x == np.floor(x)", 2, 2.5),
        ("np.isfinite(x)", 1, np.inf),
        ("not strict or x > 0", 1, 0),
        ("x > 0 if strict else x >= 0", 1, 0),
        ("x < size(x)", 1, 2),
    ],
)
def test_conditions_apply_to_each_element_and_pass_nan(project, condition, inside, outside):
    checked = build_identity(project, condition)
    for dtype in (np.float64, ml_dtypes.bfloat16):
        checked(np.array([inside, np.nan], dtype))
        with pytest.raises(ow.OpValueError, match="out of range"):
            checked(np.array([inside, outside], dtype))
    traced = ow.jit(lambda x: checked.op.domain[0].is_broken(x, None, strict=True))(np.array([np.nan, outside]))
    assert traced.tolist() == [False, True]


@pytest.mark.parametrize("condition", ["x >= floor", "floor is None or x >= floor"])
def test_an_absent_input_breaks_no_condition(project, condition):
    checked = build_identity(project, condition)
    assert checked(-1.0) == -1
    with pytest.raises(ow.OpValueError, match=r"got x=1\.0, floor=2\.0"):
        checked([3.0, 1.0], 2.0)


def test_a_registered_kernel_is_promised_the_same(project):
    scale = build_scale(project, "elementwise, contiguous", CLOSED)
    ow.register_kernel(scale)(lambda x, y: x * (x.flags.c_contiguous and x.shape == y.shape))
    assert scale(np.ones(6)[::2], 0.5).tolist() == [1, 1, 1]
    with pytest.raises(ow.OpValueError, match="closed"):
        scale(ONES, 1.5)


@pytest.mark.parametrize("condition", ["0 <= y < 1", "1000 < y < 1001", "x > y > 5", "y <= -40 or y >= 40"])
def test_verify_draws_inside_the_domain(project, condition):
    build_scale(project, "elementwise, contiguous, promotes", f"domain: {{{condition}: out of range}}")
    assert "fail" not in project.run("verify", "my_ops").output.lower().replace("0 fail", "")


def make_unaligned(x):
    unaligned = np.frombuffer(bytearray(x.nbytes + 1), x.dtype, offset=1).reshape(x.shape)
    unaligned[...] = x
    return unaligned


@pytest.mark.parametrize("traits", ["contiguous", "contiguous, elementwise"])
@pytest.mark.parametrize("transform", [lambda f: f, ow.jit, ow.vmap])
def test_a_contiguous_kernel_gets_aligned_native_arrays_in_c_order(project, traits, transform):
    scale, x = transform(build_scale(project, traits)), np.arange(6.0).reshape(2, 3)
    for given in (x, x, np.asfortranarray(x), x[:, ::-1], x.astype(">f8"), make_unaligned(x)):
        assert np.array_equal(scale(given, np.full((2, 1), 2.0)), 2 * given)
        assert np.array_equal(scale(given, given), given * given)
    for pair in sys.modules["my_kernels"].seen:
        assert all(value.flags.c_contiguous and value.flags.aligned and value.dtype.isnative for value in pair)
        assert "elementwise" not in traits or pair[0].shape == pair[1].shape


def test_contiguous_arrays_are_not_copied(project):
    scale = build_scale(project, "contiguous, elementwise")
    scale(ONES, ONES), scale(ONES, ONES)
    assert all(x is ONES and y is ONES for x, y in sys.modules["my_kernels"].seen)
    assert scale(2.0, 3.0).shape == ()


@pytest.mark.parametrize("transform", [lambda f: f, ow.jit])
@pytest.mark.parametrize(
    ("x", "y", "dtype"),
    [
        (np.float32(2), np.float64(3), np.float64),
        (np.float32([2]), 0.1, np.float32),
        (np.float16([2]), 0.1, np.float32),
        (np.int8([2]), 300, np.float32),
        (np.int8([2]), 0.1, np.float64),
        (np.int32([2]), np.float32([3]), np.float64),
        (np.array([True]), np.float32([3]), np.float32),
        (np.array([2], ml_dtypes.bfloat16), np.float16([3]), np.float32),
        (2, 3, np.float64),
    ],
)
def test_promotion_follows_numpy_and_then_loses_nothing(project, transform, x, y, dtype):
    scale = transform(build_scale(project, "elementwise, promotes"))
    for result in (scale(x, y), scale(y, x), scale(x, y)):
        assert result.dtype == dtype
        assert result == np.asarray(x, dtype) * np.asarray(y, dtype)


def test_a_promoted_input_gets_a_gradient_of_its_own_dtype(project):
    scale = build_scale(project, "elementwise, promotes")
    gradient = ow.grad(lambda x: np.sum(scale(x, np.arange(3))))(np.ones(3, np.float32))
    assert (gradient.dtype, gradient.tolist()) == (np.float32, [0, 1, 2])
    assert ow.vmap(scale)(np.arange(3), np.float32([1, 2, 3])).tolist() == [0, 2, 6]
    with pytest.raises(ow.OpTypeError, match="complex128 and float64 cannot be promoted without loss"):
        scale(ONES * 1j, ONES)


@pytest.mark.parametrize("number", [2, 0.5])
@pytest.mark.parametrize("dtype", ["int64", "float16"])
def test_the_array_is_blamed_for_its_dtype_and_not_the_number_beside_it(project, number, dtype):
    scale = build_scale(project)
    with pytest.raises(ow.OpTypeError, match=f"`y` is {dtype}; it accepts float32, float64"):
        scale(number, np.ones(3, dtype))
    with pytest.raises(ow.OpTypeError, match=f"`x` is {dtype}; it accepts float32, float64"):
        scale(np.ones(3, dtype), number)


POWER = """
ops:
  Power:
    summary: Raises.
    inputs: {x: float64, gain: {type: float64, default: 1.0}}
    outputs: {y: float64}
    attrs: {n: int}
    python: {parameters: [%s]}
    traits: [elementwise]
    kernel: gain * x ** n
    derivative: {x: "n * Power(n - 1, x, gain)", gain: "Power(n, x)"}
"""


def test_parameters_mix_inputs_and_attrs(project):
    power = project.build(POWER % "n, x").power
    assert list(inspect.signature(power).parameters) == ["n", "x", "gain", "name", "device"]
    assert power(3, 2.0) == power(3, np.array(2.0)) == ow.jit(lambda x: power(3, x))(2.0) == 8
    assert ow.grad(ow.grad(lambda x: power(3, x, 2.0)))(2.0) == 24
    assert ow.vmap(lambda x: power(2, x))(np.arange(3.0)).tolist() == [0, 1, 4]
    project.run("verify", "my_ops")


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (POWER % "n, gian", r"8:\d+: .*did you mean `gain`"),
        (POWER % "n, x, n", r"8:\d+: .*listed twice"),
        (SCALE % ("", "python: {parameters: [T]}"), "follows from the inputs"),
        (SCALE % ("", "domain: {yy > 0: m}"), "12:14: .*did you mean `y`"),
        (SCALE % ("", "domain: {rank(x) > 0: m}"), "move a condition on attrs or shapes to `requires`"),
        (SCALE % ("", "domain: {np.all(x > 0): m}"), "cannot use `all`"),
        (SCALE % ("", "domain: {x + 1: m}"), "such as `x > 0`"),
        (SCALE % ("", "domain: {x: m}"), "such as `x > 0`"),
        (SCALE % ("", "domain: {'x in (1, 2)': m}"), "join several tests with `or`"),
        (SCALE % ("linear", CLOSED), "remove the trait"),
        (SCALE % ("contigous", ""), "did you mean `contiguous`"),
        (POWER.replace("[elementwise]", "[elementwise, promotes]") % "n, x", "needs an input whose type is a dtype"),
    ],
)
def test_a_wrong_use_is_a_placed_fault(project, definitions, message):
    assert [line for line in project.faults(definitions) if re.search(message, line)]


def test_the_domain_is_shown_wherever_the_op_is(project):
    assert "0 <= y < 1" in build_scale(project, more=CLOSED).__doc__
    assert b"the orbit must be closed" in project.files()["docs/a.md"]
    assert "the orbit must be closed" in project.run("show", "Scale", "--source_dir=defs").output
    shown = json.loads(project.run("show", "Scale", "--source_dir=defs", "--json").output)
    assert shown["domain"] == [{"condition": "0 <= y < 1", "message": "the orbit must be closed"}]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (SCALE % ("", ""), SCALE % ("", CLOSED), "may refuse calls"),
        (SCALE % ("", CLOSED), SCALE % ("", "domain: {0 <= y: m}"), None),
        (SCALE % ("promotes", ""), SCALE % ("", ""), "no longer `promotes`"),
        (SCALE % ("", ""), SCALE % ("promotes, contiguous", ""), None),
        (SCALE % ("", ""), SCALE % ("", "python: {parameters: [y, x]}"), "reordered"),
    ],
)
def test_compat_sees_what_could_break_a_caller(project, old, new, change):
    project.write("old/a.yaml", old)
    project.write("new/a.yaml", new)
    assert (change or "") in project.run("compat", "old", "new", status=1 if change else 0).output


BATCHWISE = """
ops:
  Apply:
    summary: Multiplies matrices.
    inputs: {a: float64, b: float64}
    outputs: {c: float64}
    traits: [batchwise]
    requires: {rank(a) >= 2 and rank(b) >= 2: both must be matrices}
    shape: "broadcast(shape(a)[:-2], shape(b)[:-2]) + (shape(a)[-2], shape(b)[-1])"
    kernel: a @ b
  Normalize:
    summary: Scales each matrix to a sum of 1.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [batchwise]
    shape: shape(x)
    kernel: x / x.sum((-2, -1), keepdims=True)
"""


def test_dask_arrays_are_split_only_along_batch_axes(project):
    ops, x = project.build(BATCHWISE), np.random.default_rng(0).random((4, 4, 4, 4))
    lazy = da.from_array(x, (2, 3, 2, 4))
    for other in (x, x[0], x[0, 0], x[:1], lazy):
        np.testing.assert_allclose(ops.apply(lazy, other).compute(), x @ np.asarray(other))
        np.testing.assert_allclose(ops.apply(other, lazy).compute(), np.asarray(other) @ x)
    np.testing.assert_allclose(ops.normalize(lazy.rechunk((2, 3, 4, 4))).compute(), ops.normalize(x))
    with pytest.raises(ow.OpError, match="split within one example"):
        ops.normalize(lazy).compute()

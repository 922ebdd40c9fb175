"""What each part of a definition comes to mean, seen by calling the generated package."""

import inspect
import pickle

import numpy as np
import pytest

import opwright as ow

X = np.array([1.0, -2.0])


@pytest.fixture
def ops(project):
    project.copy_library("signatures")
    project.generate()
    return project.load()


@pytest.fixture
def awkward(project):
    project.copy_library("awkward")
    project.generate()
    return project.load()


def test_kernel_derivative_decomposition_and_gradient(ops):
    np.testing.assert_allclose(ops.logistic(X), 1 / (1 + np.exp(-X)))
    np.testing.assert_allclose(ops.swish(X, beta=2.0), X / (1 + np.exp(-2 * X)))
    assert ops.raw.Outer(a=X, b=X).tolist() == [[1, -2], [-2, 4]]
    ow.check_gradients(ops.logistic, X)
    ow.check_gradients(lambda x: ops.swish(x, 0.5), X)
    ow.check_gradients(ops.outer, X * 1j + 1, np.array([2 - 1j, 1j, 3]))
    with pytest.raises(ow.OpValueError, match=r"Outer.*both inputs must be vectors"):
        ops.outer(np.eye(2), X)


def test_unlike_signatures(ops):
    assert ops.total([X, X, X]).tolist() == [3, -6]
    assert [copy.tolist() for copy in ops.copies(X, 3)] == [[1, -2]] * 3
    assert ops.sum_and_difference(3.0, 1.0)._asdict() == {"sum": 4, "difference": 2}
    assert ow.grad(lambda y: ops.sum_and_difference(3.0, y).difference)(1.0) == -1
    assert (ops.shift(2.0), ops.shift(2.0, 1.0, 3.0), ow.grad(ops.shift)(2.0)) == (2, 7, 1)
    assert ops.magnitude(np.complex64(3 + 4j)).dtype == np.float32
    assert ops.raw.Ping() is None
    assert not hasattr(ops, "ping")


def test_natural_spellings_mean_what_they_say(project):
    project.copy_library("natural")
    project.generate()
    assert project.run("verify", "my_ops", "--strict").output == "10 passed, 0 failed\n"


def test_only_numbers_take_the_dtype_that_they_meet(project):
    ops = project.build(
        """
        shared: &mixed {summary: Mixes., inputs: {x: float32, wide: float64}, outputs: {y: float32}}
        ops:
          Rebound: {<<: *mixed, decomposition: "n = Sqrt(2); n = Sqrt(wide); x * n"}
          Shadowed: {<<: *mixed, decomposition: "n = Sqrt(2); sum(x * n for n in [wide])"}
          Imaginary: {<<: *mixed, decomposition: x * Exp(1j)}
        """
    )
    for op in (ops.rebound, ops.shadowed, ops.imaginary):
        with pytest.raises(ow.OpTypeError, match="never promoted"):
            op(1.0, 1.0)


def test_a_former_name_works_and_warns(ops):
    with pytest.warns(DeprecationWarning, match="translate is deprecated; use shift"):
        assert ops.translate(2.0, 1.0) == 3


def test_a_gradient_stub_says_how_to_fill_it_in(ops):
    with pytest.raises(ow.MissingGradientError, match=r"Quantize.*`x`.*forms.yaml:\d+.*gradient\(my_ops.quantize\)"):
        ow.grad(ops.quantize)(1.0)
    ow.register_gradient(ops.quantize)(lambda grad, step: {"x": grad * step})
    assert ow.grad(ops.quantize)(1.0) == 0.001


def test_an_op_without_a_kernel_raises_until_it_has_one(ops):
    with pytest.raises(ow.MissingKernelError, match="register_kernel"):
        ops.odd_attrs(["int32"], print)
    ow.register_kernel(ops.odd_attrs)(lambda table, size, **_: [table * size[0]])
    assert ops.odd_attrs(["int32"], print)[0].tolist() == [2, 4]


def test_ops_named_like_what_python_or_the_package_uses(awkward):
    names = "type isinstance str int float bool list len any sequence lambda_ raw_ np_ name_ docs typing l _private"
    for name in [*names.split(), "shadowing_output", "pair_vjp"] * 2:  # the second call takes the fast path
        assert getattr(awkward, name)(X).tolist() == [2, -4]
        assert ow.grad(getattr(awkward, name))(1.0) == 2
    assert ow.grad(awkward.pair, (0, 1))(1.0, 1.0) == (1, 3)


def test_parameters_and_outputs_named_like_what_python_uses(awkward):
    keywords = ["lambda_", "in_", "name_", "device_", "np_", "grad", "rt_", "self"]
    for _ in range(2):
        assert awkward.reserved(**dict.fromkeys(keywords, X)).tolist() == [8, -16]
        assert awkward.shadows(X, X, X, int=2, dtype=X.dtype).tolist() == [6, -12]
    assert ow.grad(awkward.reserved, tuple(range(8)))(*[3.0] * 8) == (1,) * 8
    assert awkward.shadowing_outputs(1.0).class_ == [1]
    assert ow.grad(lambda x: awkward.shadowing_outputs(x).count)(1.0) == 1


def test_scalars_are_read_by_the_type_of_their_field(awkward):
    defaults = {name: item.default for name, item in inspect.signature(awkward.switch).parameters.items()}
    assert [defaults[name] for name in ("on", "off", "no", "y", "null")] == ["null", "no", 16, 0.001, False]
    assert awkward.switch(0.0) == 16.001
    assert [awkward.switch(0.0, on=word) for word in ("on", "off", "no", "y")] == [0] * 4


def test_ops_with_no_inputs_no_outputs_or_defaults_first(awkward):
    assert (awkward.constant(), awkward.nothing(1.0)) == (1, None)
    assert awkward.defaults(b=2).tolist() == [3]


def test_hand_written_functions_are_imported_only_when_called(project):
    project.write(
        "by_hand.py",
        """
        open("imported", "w").close()
        def kernel(x, *, times): return x * times
        def gradient(grad, times): return {"x": grad * times}
        """,
    )
    ops = project.build(
        """
        ops:
          Scale:
            summary: Scales.
            inputs: {x: float64}
            outputs: {y: float64}
            attrs: {times: float}
            kernel: by_hand:kernel
            gradient: by_hand:gradient
        """
    )
    assert not (project.root / "imported").exists()
    assert ow.value_and_grad(ops.scale)(2.0, 3.0) == (6, 3)


def test_names_mean_the_librarys_own_ops_but_operators_the_standard_ones(project):
    ops = project.build(
        """
        shared: &binary {summary: Mixes., inputs: {x: float64, y: float64}, outputs: {z: float64}}
        ops:
          Mul: {<<: *binary, kernel: x - y}
          Both:
            <<: *binary
            decomposition: |
              own = Mul(x, y)
              Neg(own) + x * y
        """
    )
    assert ops.both(5.0, 3.0) == -2 + 15


def test_a_result_is_cast_to_its_declared_dtype(project):
    ops = project.build("ops: {Half: {summary: Halves., inputs: {x: int32}, outputs: {y: float32}, kernel: x / 2}}")
    for _ in range(2):
        assert ops.half(np.array([3], np.int32)).dtype == np.float32


@pytest.mark.parametrize("kernel", ["np.sqrt(x)", "np.sqrt(x + 0)"])
@pytest.mark.parametrize("traits", ["elementwise", "elementwise, quiet"])
def test_an_elementwise_result_is_cast_on_every_call(project, kernel, traits):
    signature = "inputs: {x: float64}, outputs: {y: float32}"
    ops = project.build(f"ops: {{Root: {{summary: Roots., {signature}, traits: [{traits}], kernel: {kernel}}}}}")
    assert [ops.root(X * X).dtype for _ in range(3)] == [np.float32] * 3


def test_an_imported_module_may_have_the_name_of_something_generated(project):
    ops = project.build("""
        imports: {defs: operator, flip: math}
        ops:
          Negate: {summary: Negates., inputs: {x: float64}, outputs: {y: float64}, kernel: defs.neg(x)}
          _Flip: {summary: Sums., inputs: {x: float64}, outputs: {y: float64}, kernel: flip.fsum(x)}
        """)
    for _ in range(3):
        assert (ops.negate(X).tolist(), ops.raw._Flip(X)) == ([-1, 2], -1)


def test_an_input_that_is_keyword_only_works_like_any_other(project):
    scaled = project.build("""
        ops:
          Scaled:
            summary: Scales.
            inputs: {scale: {type: float64, default: 2.0}, x: float64}
            outputs: {y: float64}
            traits: [elementwise]
            kernel: scale * x
            derivative: {scale: x, x: scale}
        """).scaled
    for _ in range(2):
        assert scaled(x=X).tolist() == ow.jit(lambda x: scaled(x=x))(X).tolist() == [2, -4]
        assert ow.vmap(ow.grad(lambda x: scaled(3.0, x=x)))(X).tolist() == [3, 3]
        assert ow.jvp(lambda x: scaled(x=x), (1.0,), (1.0,)) == (2, 2)
    assert pickle.loads(pickle.dumps(ow.op_of(scaled))) is ow.op_of(scaled)


def test_output_of_another_format_says_to_regenerate(ops, project):
    start = project.root / "my_ops/__init__.py"
    start.write_text(start.read_text().replace("require_format(__name__, ", "require_format(__name__, 100"))
    with pytest.raises(ImportError, match="regenerate"):
        project.load()


def test_a_formula_reads_the_state_of_its_module_on_every_call(project):
    project.write("schedule.py", "step = 0\ndef strength(): return step / 2")
    ops = project.build("""
        category: training
        imports: {schedule: schedule}
        ops:
          Reversed:
            summary: Reverses the gradient.
            inputs: {x: float64}
            outputs: {y: float64}
            shape: shape(x)
            kernel: x
            gradient: {x: -grad * schedule.strength()}
        """)
    import schedule

    slope = ow.grad(ops.reversed)
    for schedule.step in range(200):
        assert slope(1.0) == -schedule.step / 2


def test_the_gradient_of_a_random_decomposition_sees_the_same_draw(project):
    noisy = project.build("""
category: demo
ops:
  Noisy:
    summary: Scales by noise.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [stateful]
    requires: {rank(x) == 1: x must be a vector}
    decomposition: x * RandomUniform(Shape(x), "float64")
""").noisy
    ones = np.ones(4)

    def pulled(x):
        y, pullback = ow.vjp(noisy, x)
        return y, pullback(ones)[0]

    def taped(x):
        with ow.GradientTape() as tape:
            x = tape.watch(x)
            y = noisy(x)
        return y, tape.gradient(y, x)

    for both in (pulled, ow.jit(pulled), taped, lambda x: ow.jvp(noisy, (x,), (x,))):
        np.testing.assert_array_equal(*both(ones))
    with pytest.raises(ow.OpValueError, match="must be a vector"):
        ow.grad(noisy)(1.0)
    x = ow.Scope().placeholder("float64", [4])
    with pytest.raises(ow.MissingGradientError, match="cannot run again"):
        ow.gradients(noisy(x), x)


def test_an_op_or_a_parameter_may_be_named_like_a_numpy_class(project):
    ops = project.build("""
        ops:
          Ndarray:
            summary: Doubles.
            inputs: {inexact: float64}
            outputs: {y: float64}
            traits: [elementwise]
            kernel: 2 * inexact
    """)
    for _ in range(2):  # through dispatch, then on the fast path
        assert ops.ndarray(np.float64(1)) == ops.ndarray(np.ones(1)) == 2


def test_forward_mode_refuses_a_gradient_formula_that_is_not_linear(project):
    clip = project.build("""
        ops:
          Clip:
            summary: Clips its cotangent.
            inputs: {x: float64}
            outputs: {y: float64}
            traits: [elementwise]
            kernel: x
            gradient: {x: "ClipByValue(grad, -2, 2)"}
        """).clip
    assert ow.grad(lambda x: 5 * clip(x))(1.0) == 2
    for function in (clip, ow.checkpoint(clip)):
        with pytest.raises(ow.OpValueError, match="the gradient of Clip is not known to be"):
            ow.jvp(function, (1.0,), (1.0,))

import functools

import numpy as np
import pytest
from ml_dtypes import bfloat16

import opwright as ow
import opwright_ops as ops
from tests.memory import traced_memory

X = np.array([0.3, -0.7, 1.1])


def test_stop_gradient_in_both_modes():
    def f(x):
        return x * ow.stop_gradient({"x": x})["x"]

    assert ow.grad(f)(3.0) == ow.jvp(f, (3.0,), (1.0,))[1] == 3


def test_a_custom_gradient_serves_every_transform():
    @ow.custom_gradient
    def product(x, y):
        sine = ops.sin(x)
        return (sine * y, y), lambda first, second: (first * y * ops.cos(x), first * sine + second)

    ow.check_gradients(product, X, X * 2, order=3)
    batch = np.stack([X, -X])
    gradient = ow.grad(lambda b: ops.sum(ow.vmap(product, (0, None))(b, X)[0], [0, 1]))(batch)
    np.testing.assert_allclose(gradient, np.cos(batch) * X)


def test_a_custom_gradient_may_wrap_code_that_cannot_be_traced():
    @ow.custom_gradient
    def opaque(x):
        return np.asarray(x) ** 2, lambda grad: grad * 2 * x

    assert ow.grad(opaque)(3.0) == 6


def test_what_a_custom_function_closes_over_keeps_its_true_gradient():
    def f(x, w):
        return ow.custom_gradient(lambda x: (x * w, lambda grad: grad * 100))(x)

    assert ow.grad(f, (0, 1))(2.0, 3.0) == (100, 2)


def test_a_custom_gradient_of_the_wrong_shape_is_refused():
    with pytest.raises(ow.OpValueError, match="custom gradient"):
        ow.vjp(ow.custom_gradient(lambda x: (x, lambda grad: grad[:1])), X)[1](X)


def block(x):
    for _ in range(10):
        x = ops.sin(x)
    return x


def test_checkpoint_gives_the_same_derivatives_in_less_memory():
    ow.check_gradients(ow.checkpoint(block), X)

    def peak(step):
        with traced_memory() as memory:
            ow.grad(lambda x: ops.sum(step(step(step(step(step(step(x)))))), 0))(np.ones(20_000))
        return memory.peak

    assert peak(ow.checkpoint(block)) < peak(block) / 2


def test_checkpoint_sees_the_same_random_draw_twice():
    value, gradient = ow.value_and_grad(ow.checkpoint(lambda x: x * ops.random_uniform([], "float64")))(1.0)
    assert value == gradient


def test_debug_nans_names_the_op_the_pass_and_the_line():
    def f(x):
        root = ops.sqrt(x)
        return ops.log(root + 1)

    line = f.__code__.co_firstlineno + 1
    f(np.float64(1))
    for wrap in (lambda function: function, ow.jit):
        with ow.debug_nans(), pytest.raises(ow.NonFiniteError, match="Sqrt produced a NaN in the forward") as raised:
            wrap(f)(np.float64(-1))
        assert f"test_custom.py:{line}" in str([raised.value, getattr(raised.value, "__notes__", "")])
    with ow.debug_nans():
        with pytest.raises(
            ow.NonFiniteError, match=rf"gradient of Sqrt produced an infinity in the backward.*:{line}$"
        ):
            ow.grad(f)(0.0)
        assert ops.add_v2(np.inf, 1.0) == np.inf


def layer(h, w):
    return np.tanh(h * w + w)


def with_custom_gradient(w):
    @ow.custom_gradient
    def step(h):
        y = layer(h, w)
        return y, lambda grad: grad * (1 - y * y) * w

    return step


STEPS = {
    "checkpoint": lambda w: ow.checkpoint(lambda h: layer(h, w)),
    "nested checkpoints": lambda w: ow.checkpoint(lambda h: ow.checkpoint(lambda: layer(h, w))()),
    "custom_gradient": with_custom_gradient,
}
SETTINGS = {
    "grad": ow.grad,
    "jit of grad": lambda f: ow.jit(ow.grad(f)),
    "grad of jit": lambda f: ow.grad(ow.jit(f)),
    "grad of vmap": lambda f: ow.grad(lambda w: ow.vmap(f)(np.stack([w, -w])).sum()),
    "hessian": ow.hessian,
    "jvp": lambda f: lambda w: ow.jvp(f, (w,), (X,))[1],
}


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("kind", STEPS)
def test_a_function_that_runs_again_may_close_over_tracers(kind, setting):
    def scanned(make_step):
        return lambda w: ow.scan(lambda h, _: (make_step(w * 2)(h), None), w, length=2)[0].sum()

    expected = SETTINGS[setting](scanned(lambda w: lambda h: layer(h, w)))(X)
    np.testing.assert_allclose(SETTINGS[setting](scanned(STEPS[kind]))(X), expected)


def test_checkpoint_stores_nothing_for_variables_and_uses_the_value_that_it_read():
    w = ow.Variable(X)
    with ow.GradientTape() as tape:
        loss = ow.checkpoint(lambda h: block(h * w))(X).sum()
        assert len(tape._trace.steps) == 3  # the read, the checkpoint and the sum
    w.assign(0 * X)
    np.testing.assert_allclose(tape.gradient(loss, w), ow.grad(lambda w: block(X * w).sum())(X))


def test_checkpoint_refuses_a_function_that_does_not_repeat_itself():
    scale = np.ones(3)
    _, pullback = ow.vjp(ow.checkpoint(lambda x: x * scale), X)
    scale *= 2
    with pytest.raises(ow.OpValueError, match="another result"):
        pullback(X)


TRANSFORMS = {
    "jit": lambda f: ow.jit(ow.grad(f)),
    "of jit": lambda f: ow.grad(ow.jit(f)),
    "vmap": lambda f: lambda x: ow.vmap(ow.grad(f))(x[None]),
    "in a loop": lambda f: ow.jit(ow.grad(lambda x: ow.scan(lambda c, row: (c + f(row), c), 0.0, x[None])[0])),
    "second order": ow.hessian,
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_a_function_that_does_not_repeat_itself_is_refused_under_every_transform(transform):
    def layers(x):
        for scale in (1.0, 2.0):
            x = ow.checkpoint(lambda x: np.sin(x * scale))(x)  # noqa: B023
        return np.sum(x)

    random = np.random.default_rng(0)

    @ow.custom_gradient
    def noisy(x):
        mask = random.normal(size=3)
        return x * mask, lambda grad: grad * mask

    for function in (layers, lambda x: np.sum(noisy(x) ** 2)):
        with pytest.raises(ow.OpValueError, match="another result"):
            transform(function)(X)


def test_forward_mode_takes_a_gradient_that_overflows_on_ones():
    spread = ow.checkpoint(lambda x: np.broadcast_to(x, 70_000))
    with np.errstate(over="ignore"):
        assert (along_itself(spread, np.float16(1)) == 1).all()


def test_a_gradient_function_may_work_in_place():
    @ow.custom_gradient
    def doubling(x):
        return x, lambda grad: np.multiply(grad, 2, out=grad)

    np.testing.assert_allclose(ow.grad(lambda x: np.sum((x * 1 + doubling(x)) * X))(X), 3 * X)


def along_itself(function, x):
    return ow.jvp(function, (x,), (x,))[1]


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_forward_mode_takes_a_linear_gradient_whose_terms_cancel(dtype):
    x = np.linspace(0, 1, 7).astype(dtype)
    for function in (lambda x: x - np.mean(x), lambda x: x / 3 * 3 - x):
        expected = ow.jvp(function, (x,), (x,))[1]
        np.testing.assert_allclose(ow.jvp(ow.checkpoint(function), (x,), (x,))[1], expected, atol=1e-3)


@pytest.mark.parametrize("compiled", [lambda f: f, ow.jit])
@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: (x - x.mean()) / x.std(), np.linspace(1, 1.001, 7, dtype=np.float32)),
        (lambda x: np.tanh(x.astype(np.float16) * 0.37).astype(x.dtype), np.linspace(0.1, 1, 7)),
        (lambda x: x * 0.6 * 0.6 * 0.6, np.full(3, 1e-7, np.float16)),
        (lambda x: x / 2, np.array([1, np.inf, np.nan])),
    ],
    ids=["steep and cancelling", "mixed precision", "subnormal", "not finite"],
)
def test_forward_mode_does_not_mistake_rounding_for_a_gradient_that_is_not_linear(function, x, compiled):
    found = compiled(functools.partial(along_itself, ow.checkpoint(function)))(x)
    np.testing.assert_allclose(found, along_itself(function, x), atol=2e-3)


@pytest.mark.parametrize("transform", [ow.grad, *TRANSFORMS.values()])
@pytest.mark.parametrize(
    ("dtype", "size", "change"), [("float64", 1e-30, 2), ("float32", 1, 1.001), ("float16", 1, 1.05)]
)
def test_a_small_result_or_a_small_change_does_not_pass_for_rounding(dtype, size, change, transform):
    def layers(x):
        total = 0
        for scale in (size, size * change):
            total = total + ow.checkpoint(lambda x: np.sin(x) * scale)(x)  # noqa: B023
        return np.sum(total).astype(np.float64)

    with pytest.raises(ow.OpValueError, match="another result"):
        transform(layers)(X.astype(dtype))


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float64])
@pytest.mark.parametrize("outer", [lambda f: f, ow.jit, lambda f: lambda w, x: ow.vmap(f, (None, 0))(w, x[None])[0]])
def test_a_result_that_numpy_rounds_differently_counts_as_repeated(dtype, outer):
    def function(w, x):
        return (np.cumsum(w)[-1] - np.sum(w)) * x

    w, x = np.full(3000, 0.7, dtype), X.astype(dtype)
    found = outer(ow.grad(lambda w, x: np.sum(ow.checkpoint(function)(w, x))))(w, x)
    np.testing.assert_array_equal(found, ow.grad(lambda w, x: np.sum(function(w, x)))(w, x))


def test_compiled_forward_mode_keeps_the_check_that_a_function_repeats_itself():
    random = np.random.default_rng(0)
    noisy = ow.checkpoint(lambda x: x * random.normal(size=3))
    with pytest.raises(ow.OpValueError, match="another result"):
        ow.jit(functools.partial(along_itself, noisy))(X)

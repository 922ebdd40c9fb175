"""Forward mode through gradient rules that users wrote."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
import opwright_ops as ops

X, TANGENT = np.array([0.3, -0.7, 1.1]), np.array([1.0, 2.0, -4.0])
A = np.array([[4.0, 0.5, -0.3], [0.7, 2.0, 0.4], [0.2, -0.6, 1.0]])

NOT_LINEAR = [
    *("np.sign(g)", "g + np.sign(g)", "np.tanh(g)", "np.maximum(g, 0)", "np.floor(g * 256) / 256", "g % 100", "g * g"),
    *("np.clip(g, -1, 1)", "np.clip(g, -1e9, 1e9)", "g / np.linalg.norm(g)", "1 / g", "np.sort(g)"),
    *("ow.stop_gradient(g)", "g + ow.stop_gradient(g)", "g.astype(int).astype(float)", "np.where(g > 9, 0, g)"),
    *("g + 1", "g + 1e-30", "g + x", "x", "np.ones_like(g)", "np.concatenate([g[1:], x[:1]])", "abs(g)"),
    *("g if g[0] < 9 else -g", "np.linalg.solve(A + np.diag(g), g)", "np.nan_to_num(g)"),
]
LINEAR = [
    *(
        "g",
        "-g * np.cos(x)",
        "g / x + g",
        "g - np.mean(g)",
        "A @ g",
        "np.linalg.solve(A, g)",
        "g[::-1]",
        "np.roll(g, 1)",
    ),
    *("np.where(x > 0, g, 0)", "np.cumsum(g)", "np.concatenate([g[1:], np.zeros(1)])", "np.zeros_like(g) + g"),
    *("np.zeros_like(x)", "None", "np.fft.ifft(np.fft.fft(g) * 1j).imag", "np.einsum('ij,i,j->j', A, g, x)"),
    *("g[np.argsort(x)]", "np.pad(g, 1)[:3]", "np.diag(np.outer(g, x))", "np.stack([g, 2 * g]).sum(0) / g.size"),
    *("(np.linalg.norm(g), g)[1]", "np.convolve(g, x, 'same')", "np.ones_like(g) * g.sum()", "np.copy(g)"),
    *("ow.vjp(lambda x: x / np.linalg.norm(x), x)[1](g)[0]", "ow.vmap(lambda g, x: g * x)(g, x)"),
]
CONTEXTS = {
    "eager": lambda f: push_forward(f),
    "jit": lambda f: ow.jit(push_forward(f)),
    "of jit": lambda f: push_forward(ow.jit(f)),
    "vmap": lambda f: lambda x: ow.vmap(push_forward(f))(x[None])[0],
    "of vmap": lambda f: push_forward(lambda x: ow.vmap(f)(x[None])[0]),
    "checkpoint": lambda f: push_forward(ow.checkpoint(f)),
    "branch": lambda f: ow.jit(push_forward(lambda x: ow.cond(x[0] > 0, lambda: f(x), lambda: x))),
    "loop": lambda f: ow.jit(push_forward(lambda x: ow.scan(lambda c, _: (f(c), c), x, np.zeros(1))[0])),
}


def push_forward(function):
    return lambda x: ow.jvp(function, (x,), (TANGENT,))[1]


def with_rule(rule):
    return ow.custom_gradient(eval(f"lambda x: (x, lambda g: {rule})"))


def transpose_by_rows(function):
    pullback = ow.vjp(function, X)[1]
    return [pullback(unit)[0] @ TANGENT for unit in np.eye(3)]


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("rule", NOT_LINEAR)
def test_a_rule_that_is_not_linear_is_refused(rule, context):
    with pytest.raises(ow.OpValueError, match="linear in its cotangent"):
        CONTEXTS[context](with_rule(rule))(X)


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("rule", LINEAR)
def test_a_linear_rule_is_transposed(rule, context):
    assert_allclose(CONTEXTS[context](with_rule(rule))(X), transpose_by_rows(with_rule(rule)), atol=1e-12)


CONTROL = [
    "ow.cond(x[0] > 0, lambda: {}, lambda: 0 * g)",
    "ow.scan(lambda c, item: (c * item + g, {}), np.zeros(3), x)[1][-1]",
    "ow.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, (lambda g: {})(s[1])), (0, g))[1]",
]


@pytest.mark.parametrize("context", ["eager", "jit", "vmap"])
@pytest.mark.parametrize("control", CONTROL)
def test_a_rule_may_have_branches_and_loops(control, context):
    linear = with_rule(control.format("A @ g"))
    assert_allclose(CONTEXTS[context](linear)(X), transpose_by_rows(linear))
    with pytest.raises(ow.OpValueError, match="linear in its cotangent"):
        CONTEXTS[context](with_rule(control.format("np.tanh(g)")))(X)


@pytest.mark.parametrize("context", ["eager", "jit", "vmap"])
@pytest.mark.parametrize(
    "rule",
    [
        "ow.cond(g[0] < 9, lambda: g, lambda: -g)",
        "ow.while_loop(lambda g: g[0] > 9, lambda g: g / 2, g)",
    ],
)
def test_a_rule_that_the_cotangent_steers_is_refused(rule, context):
    with pytest.raises(ow.OpValueError, match="branches on the cotangent"):
        CONTEXTS[context](with_rule(rule))(X)


def test_a_clip_may_be_differentiated_in_reverse_inside_forward_mode():
    slope = ow.grad(lambda x: np.sum(with_rule("np.clip(g, -1, 1)")(np.ones(3) * 2) * x * x))
    for function in (slope, ow.checkpoint(slope)):
        assert_allclose(push_forward(function)(X), 4 * TANGENT)


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_registered_gradient_is_held_to_the_same(context, monkeypatch):
    for name in ("gradient", "rules"):
        monkeypatch.setattr(ops.erfc.op.bindings, name, None)
    ow.register_gradient(ops.erfc)(lambda grad, x: {"x": grad * x})
    assert_allclose(CONTEXTS[context](ops.erfc)(X), TANGENT * X)
    ow.register_gradient(ops.erfc)(lambda grad: {"x": np.clip(grad, -2, 2)})
    with pytest.raises(ow.OpValueError, match=r"the gradient of Erfc is not known to be: it applies \w+"):
        CONTEXTS[context](ops.erfc)(X)

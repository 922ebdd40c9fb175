"""Roots from `scipy.optimize`, whose derivatives come from the implicit function theorem."""

import math

import numpy as np
import pytest
import scipy.optimize

import opwright as ow
from opwright.scipy import optimize


def cube_gap(x, p):
    return x**3 - p


CUBE_ROOTS = {
    **{
        name: lambda module, p, name=name: getattr(module, name)(cube_gap, 0, 1 + p, args=(p,))
        for name in ("bisect", "brenth", "brentq", "ridder", "toms748")
    },
    "full_output": lambda module, p: module.brentq(lambda x: x**3 - p, a=0, b=9, full_output=True)[0],
    "newton": lambda module, p: module.newton(cube_gap, p, lambda x, p: 3 * x**2, (p,), 1e-13),
    "newton on an array": lambda module, p: module.newton(cube_gap, [1.0, 2.0], args=(p * np.arange(2, 0, -1),))[1],
    "root_scalar": lambda module, p: module.root_scalar(lambda x: (x**3 - p, 3 * x**2), x0=p, fprime=True).root,
    "fsolve": lambda module, p: module.fsolve(lambda v: [v[1] - v[0] ** 2, v[0] * v[1] - p], [p / 4, 3], xtol=1e-12)[0],
    "fsolve for a number": lambda module, p: module.fsolve(cube_gap, 1.0, p, xtol=1e-12)[0],
    "root": lambda module, p: module.root(lambda x: (x**3 - p, np.diag(3 * x**2)), [1.0], jac=True, tol=1e-12).x[0],
}


@pytest.mark.parametrize("name", CUBE_ROOTS)
def test_a_root_is_scipys_and_has_derivatives_of_every_order(name):
    def function(p):
        return CUBE_ROOTS[name](optimize, p)

    assert function(8.0) == ow.value_and_grad(function)(8.0)[0] == CUBE_ROOTS[name](scipy.optimize, 8.0)
    np.testing.assert_allclose(ow.jvp(function, (8.0,), (1.0,))[1], 1 / 12, rtol=1e-7)
    for order in range(1, 5):
        function = ow.grad(function)
        expected = math.prod(1 / 3 - k for k in range(order)) * 8 ** (1 / 3 - order)
        np.testing.assert_allclose(function(8.0), expected, rtol=1e-7)


def test_each_root_in_a_loop_keeps_its_own_closure():
    def total(p):
        return sum(optimize.brentq(lambda x: x - k * p, -9, 9) for k in (1, 2))  # noqa: B023

    np.testing.assert_allclose(ow.grad(total)(1.0), 3)


def test_a_tape_follows_a_variable_to_second_order():
    p = ow.Variable(8.0)
    with ow.GradientTape() as outer:
        with ow.GradientTape() as inner:
            root = optimize.brentq(cube_gap, 0, 9, args=(p,))
        slope = inner.gradient(root, p)
    np.testing.assert_allclose([slope, outer.gradient(slope, p)], [1 / 12, -1 / 144])


@pytest.mark.parametrize("transform", [ow.grad, lambda function: ow.jit(ow.grad(function))])
def test_a_search_without_traced_values_is_scipys_own(transform):
    np.testing.assert_allclose(transform(lambda p: p * optimize.brentq(math.cos, 1, 2))(1.0), math.pi / 2)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (ow.jit(lambda p: optimize.brentq(cube_gap, 0, 9, p)), ow.TracerError, "needs values"),
        (ow.grad(lambda p: optimize.brentq(cube_gap, 0, 9, p - 1)), ValueError, "no derivative"),
        (ow.grad(lambda p: optimize.root(lambda x: np.cosh(x - 1) + p, [3.0]).x[0]), ValueError, "away from a root"),
        (ow.grad(lambda p: optimize.brentq(lambda x: x + np.sign(x - p) - 1, 0, 3)), ValueError, "away from a root"),
        (ow.grad(lambda p: optimize.newton(lambda x: x * x + p, 1j).imag), ow.TracerError, "only real roots"),
    ],
)
def test_errors(function, error, message):
    with pytest.raises(error, match=message):
        function(1.0)

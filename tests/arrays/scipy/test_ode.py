"""`odeint` and `solve_ivp` under every transform, beside SciPy's own."""

import math

import numpy as np
import pytest
import scipy.integrate

import opwright as ow
from opwright.scipy import integrate

TIGHT = {"rtol": 1e-11, "atol": 1e-11}
TIMES = np.array([0.0, 0.2, 0.2, 0.5])
POINT = np.array([0.7, 0.4, 0.3])


def pendulum(y, t, p):
    return [y[1], -p[0] * np.sin(y[0]) - p[1] * y[1] + t]


def by_args(module, p):
    return module.odeint(pendulum, [p[2], 0.0], TIMES, args=(p,), **TIGHT)


def by_closure_and_times(module, p):
    times = p[2] * np.array([-1.0, 0.5, 1.0])
    return module.odeint(lambda t, y: pendulum(y, t, p), [1.0, 0.0], times, tfirst=True, **TIGHT)


def backwards(module, p):
    span, times = (0.5, -0.1), [0.4, 0.0]
    return module.solve_ivp(lambda t, y, q: pendulum(y, t, q), span, p[1:], "DOP853", times, args=[p], **TIGHT).y


def to_the_end(module, p):
    return module.solve_ivp(lambda t, y: pendulum(y, t, p), (0, p[2]), [1.0, 0.0], "LSODA", **TIGHT).y[:, -1]


def complex_state(module, p):
    rate = p[0] * 1j - p[1]
    return module.solve_ivp(lambda t, y: rate * y, (0, 0.5), [1 + 0j, p[2]], "DOP853", [0.5], **TIGHT).y


def dense_output(module, p):
    solution = module.solve_ivp(lambda t, y: pendulum(y, t, p), (0, 0.5), p[:2], "DOP853", dense_output=True, **TIGHT)
    return solution.sol([0.4, 0.1, 0.3])


def assert_same_slope(function, reference, point, tolerance=1e-5):
    direction = np.linspace(1, 2, point.size)
    slope = (reference(point + 1e-4 * direction) - reference(point - 1e-4 * direction)) / 2e-4
    value, gradient = ow.value_and_grad(function)(point)
    np.testing.assert_allclose([value, gradient @ direction], [reference(point), slope], rtol=tolerance)


@pytest.mark.parametrize("program", [by_args, by_closure_and_times, backwards, to_the_end, complex_state, dense_output])
def test_values_and_derivatives_under_every_transform(program):
    def loss(p, module=integrate):
        return np.sum(abs(program(module, p) + 2) ** 3)

    np.testing.assert_allclose(ow.jit(program, static_argnums=0)(integrate, POINT), program(scipy.integrate, POINT))
    assert_same_slope(loss, lambda p: loss(p, scipy.integrate), POINT)
    gradient = ow.grad(loss)(POINT)
    np.testing.assert_allclose(ow.jit(ow.grad(loss))(POINT), gradient, rtol=1e-7)
    np.testing.assert_allclose(ow.vmap(ow.grad(loss))(np.stack([2 * POINT, POINT]))[1], gradient, rtol=1e-7)
    ow.check_gradients(loss, POINT, order=2)


@pytest.mark.parametrize("method", ["RK23", "RK45", "Radau", "BDF"])
def test_each_method_takes_the_steps_that_scipy_takes(method):
    def solve(p, module=integrate):
        solution = module.solve_ivp(lambda t, y: -p * y, (0, 2), [1.0], method, rtol=1e-6)
        return solution.y[0, -1], (solution.t, solution.y)

    gradient, found = ow.grad(solve, has_aux=True)(0.5)
    for ours, theirs in zip(found, solve(0.5, scipy.integrate)[1], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    np.testing.assert_allclose(gradient, -2 / math.e, rtol=1e-3)


def test_a_system_that_decays_fast_has_the_right_gradient():
    """Integrating the state backwards would magnify its errors by a factor of exp(1000)."""
    gradient = ow.grad(lambda p: integrate.odeint(lambda y, t: 500 * (p**2 - y), 1.0, [0, 2])[-1, 0])(3.0)
    np.testing.assert_allclose(gradient, 6, rtol=1e-6)


def test_a_tiny_cotangent_keeps_its_precision():
    gradient = ow.grad(lambda p: 1e-20 * integrate.odeint(lambda y, t: -p * y, 1.0, [0, 2])[-1, 0])(0.5)
    np.testing.assert_allclose(gradient, -2e-20 / math.e, rtol=1e-5)


def test_a_right_hand_side_may_branch_and_call_math_outside_jit():
    def loss(p, module=integrate):
        early, late = 2 * p[0], p[1] ** 2
        return module.odeint(lambda y, t: -(early if t < 0.3 else late) * y + math.sin(t), p[2], TIMES, **TIGHT).sum()

    assert_same_slope(loss, lambda p: loss(p, scipy.integrate), POINT, 1e-4)
    with pytest.raises(ow.TracerError, match="cannot branch"):
        ow.jit(loss)(POINT)


def test_a_branching_right_hand_side_whose_closure_has_changed_is_refused():
    def loss(p):
        total = 0
        for dose in (1.0, 2.0):
            total += integrate.odeint(lambda y, t: -p * y + (dose if t < 0.3 else 0), 1.0, TIMES).sum()  # noqa: B023
        return total

    with pytest.raises((ow.TracerError, ow.OpError), match="other rates when it ran again"):
        ow.grad(loss)(0.5)


def test_a_variable_in_the_right_hand_side_gets_its_gradient():
    rate = ow.Variable(np.float64(0.5))
    with ow.GradientTape() as tape:
        end = integrate.odeint(lambda y, t: -rate * y, 1.0, [0, 2])[-1, 0]
    np.testing.assert_allclose(tape.gradient(end, rate), -2 / math.e, rtol=1e-5)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda p: integrate.odeint(lambda y, t: p * y**2, 1.0, [0, 9]), ValueError, "the solver failed"),
        (lambda p: integrate.odeint(lambda y, t: p * y, 1.0, [0, 2, 1]), ValueError, "never fall"),
        (lambda p: integrate.odeint(lambda y, t: [p, p], 1.0, [0, 1]), ValueError, "2 rates for a state of 1"),
        (lambda p: integrate.solve_ivp(lambda t, y: y, (0, 1), [p], events=min), ow.TracerError, "needs values"),
        (lambda p: integrate.solve_ivp(lambda t, y: y, (0, 1), [p]).y[0, 1], ow.TracerError, "pass t_eval"),
    ],
)
def test_errors(function, error, message):
    with pytest.raises(error, match=message):
        ow.jit(function)(1.0)


def throw(module, p, height=None, **options):
    """A ball with drag, until it has fallen to a height. It passes its peak on the way, and never reaches 9."""

    class Landing:
        terminal, direction = True, -1

        def __call__(self, t, y, drag):
            return y[0] - (p[2] if height is None else height)

    events = [lambda t, y, drag: y[1], Landing(), lambda t, y, drag: y[0] - 9]
    rates = lambda t, y, drag: [y[1], -1 - drag * y[1]]  # noqa: E731
    return module.solve_ivp(rates, (0, 50), [0.4, p[0]], "DOP853", events=events, args=(p[1],), **options, **TIGHT)


def list_events(module, p):
    free, sampled = throw(module, p), throw(module, p, t_eval=[0.5, 1.0, 40.0])
    assert (free.status, free.t_events[2].shape, free.y_events[2].shape) == (1, (0,), (0,))
    return [*free.t_events[:2], *free.y_events[:2], free.t[-1], free.y[:, -1], sampled.t, sampled.y]


def test_events_move_with_the_parameters():
    found = ow.vjp(lambda p: list_events(integrate, p), POINT)[0]
    for ours, theirs in zip(found, list_events(scipy.integrate, POINT), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9, strict=True)
    ow.check_gradients(lambda p: list_events(integrate, p), POINT, order=1, step=1e-4)


def test_an_event_whose_level_alone_is_traced_has_derivatives_of_second_order():
    def fall_time(height):
        return throw(integrate, [0.0, 0.0], height).t[-1]  # It is the root of 2 * (0.4 - height).

    np.testing.assert_allclose([ow.grad(fall_time)(-1.6), ow.hessian(fall_time)(-1.6)], [-1 / 2, -1 / 8], rtol=1e-7)

"""Scientific losses, written once for NumPy and for `jax.numpy`.

Each takes the array namespace, its `scan` and a random generator, and returns the loss and its arguments.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

LOSSES: dict[str, Callable[..., tuple[Any, ...]]] = {}


def loss_of(title: str) -> Callable[[Any], Any]:
    return lambda function: LOSSES.setdefault(title, function)


def log_sum_exp(xp: Any, x: Any, axis: int) -> Any:
    peak = xp.max(x, axis, keepdims=True)
    return xp.log(xp.sum(xp.exp(x - peak), axis)) + xp.squeeze(peak, axis)


@loss_of("Volatility recurrence, 2,000 steps")
def volatility(xp, scan, rng):
    def loss(weights, shocks):
        def update(level, shock):
            return weights @ xp.stack([1.0, shock**2, level]), shock**2 / level + xp.log(level)

        return xp.mean(scan(update, xp.var(shocks), shocks)[1])

    return loss, np.array([0.05, 0.15, 0.75]), rng.normal(size=2000)


@loss_of("Double pendulum, 100 by 10 nested steps")
def pendulum(xp, scan, rng):
    def loss(constants, observed):
        def substep(state, _):
            angles, speeds = state
            pull = constants[0] * xp.sin(angles) + constants[1] * xp.sin(angles - angles[::-1])
            speeds = speeds - 0.005 * (pull + constants[2] * speeds * xp.cos(angles))
            return (angles + 0.005 * speeds, speeds), None

        def step(state, seen):
            state, _ = scan(substep, state, None, 10)
            return state, xp.sum((state[0] - seen) ** 2)

        return xp.sum(scan(step, (observed[0], xp.zeros(2)), observed)[1])

    return loss, np.array([9.8, 2.0, 0.1]), rng.random((100, 2))


@loss_of("Hidden Markov model, 12 states")
def markov(xp, scan, rng):
    def loss(logits, symbols):
        moves, emissions = logits[:, :12], logits[:, 12:]
        moves = moves - log_sum_exp(xp, moves, 1)[:, None]

        def step(belief, symbol):
            return log_sum_exp(xp, belief[:, None] + moves, 0) + emissions[:, symbol], None

        return -log_sum_exp(xp, scan(step, xp.zeros(12), symbols)[0], 0)

    return loss, rng.normal(size=(12, 32)), rng.integers(0, 20, 500)


@loss_of("Linear filter, 6 states")
def linear_filter(xp, scan, rng):
    def loss(dynamics, readings):
        def step(state, reading):
            mean, spread = dynamics @ state[0], dynamics @ state[1] @ dynamics.T + 0.05 * xp.eye(6)
            variance = xp.sum(spread[:2, :2]) + 0.5
            gain, surprise = xp.sum(spread[:, :2], 1) / variance, reading - xp.sum(mean[:2])
            state = mean + surprise * gain, spread - variance * gain[:, None] * gain
            return state, surprise * surprise / variance + xp.log(variance)

        return xp.sum(scan(step, (xp.zeros(6), xp.eye(6)), readings)[1])

    return loss, rng.normal(size=(6, 6)) / 4, rng.normal(size=400)


@loss_of("Gated recurrent network, float32")
def gated_network(xp, scan, rng):
    def loss(weights, inputs):
        def step(hidden, x):
            both = xp.concatenate([hidden, x], 1) @ weights
            gate = 1 / (1 + xp.exp(-both[:, :64]))
            hidden = gate * hidden + (1 - gate) * xp.tanh(both[:, 64:])
            return hidden, hidden

        return xp.mean(scan(step, xp.zeros((16, 64), "float32"), inputs)[1] ** 2)

    return loss, rng.standard_normal((80, 128), "float32") / 9, rng.standard_normal((50, 16, 16), "float32")


@loss_of("Pair potential, 300 atoms")
def pair_potential(xp, scan, rng):
    def loss(positions):
        squares = xp.sum((positions[:, None] - positions) ** 2, -1) + xp.eye(300)
        return xp.sum(xp.triu(squares**-6 - squares**-3, 1))

    return loss, 20 * rng.random((300, 3))


@loss_of("Wave equation, 200 by 200")
def wave(xp, scan, rng):
    def loss(speed, start):
        def step(state, _):
            before, now = state
            inner = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * now[1:-1, 1:-1]
            return (now, 2 * now - before + speed * xp.pad(inner, 1)), None

        return xp.sum(scan(step, (start, start), None, 20)[0][1] ** 2)

    return loss, 0.2 * rng.random((200, 200)), rng.normal(size=(200, 200))


@loss_of("Classifier, 256 by 784 by 128, float32")
def classifier(xp, scan, rng):
    def loss(weights, images, labels):
        logits = xp.maximum(images @ weights[:784], 0) @ weights[784:].T
        return xp.mean(log_sum_exp(xp, logits, 1) - logits[xp.arange(256), labels])

    images = rng.standard_normal((256, 784), "float32")
    return loss, rng.standard_normal((794, 128), "float32") / 28, images, rng.integers(0, 10, 256)


@loss_of("Gaussian mixture, 5,000 points")
def mixture(xp, scan, rng):
    def loss(parameters, points):
        centres, scales = parameters[:, :4], xp.exp(parameters[:, 4:])
        distances = xp.sum(((points[:, None] - centres) / scales) ** 2, -1)
        return -xp.sum(log_sum_exp(xp, -distances / 2 - xp.sum(xp.log(scales), 1), 1))

    return loss, rng.normal(size=(10, 8)) / 3, rng.normal(size=(5000, 4))


@loss_of("Option price, 2,000 paths")
def option(xp, scan, rng):
    def loss(market, noise):
        paths = 100 * xp.exp(xp.cumsum((market[0] - market[1] ** 2 / 2) / 100 + market[1] * noise / 10, 1))
        return xp.mean(xp.where(xp.max(paths, 1) < 150, xp.maximum(xp.mean(paths, 1) - 100, 0), 0))

    return loss, np.array([0.03, 0.2]), rng.normal(size=(2000, 100))


@loss_of("Optimal transport, 128 by 128")
def transport(xp, scan, rng):
    def loss(sources, targets):
        costs = xp.linalg.norm(sources[:, None] - targets, axis=-1)
        kernel = xp.exp(-5 * costs)
        scales, _ = scan(lambda v, _: (1 / (kernel.T @ (1 / (kernel @ v))), None), xp.ones(128), None, 30)
        return xp.einsum("i,ij,j->", 1 / (kernel @ scales), kernel * costs, scales)

    return loss, rng.random((128, 2)), rng.random((128, 2))


@loss_of("Gaussian process, 100 points")
def gaussian_process(xp, scan, rng):
    def loss(log_scales, x, y):
        scales = xp.exp(log_scales)
        kernel = scales[0] * xp.exp(-(((x[:, None] - x) / scales[1]) ** 2)) + scales[2] * xp.eye(100)
        return y @ xp.linalg.solve(kernel, y) + xp.linalg.slogdet(kernel)[1]

    return loss, np.zeros(3), 10 * rng.random(100), rng.normal(size=100)


@loss_of("Mass and spring network, 3,000 edges")
def springs(xp, scan, rng):
    def loss(points, first, second):
        return xp.sum((xp.sqrt(xp.sum((points[first] - points[second]) ** 2, 1) + 1e-9) - 1) ** 2)

    return loss, rng.random((1000, 3)), rng.integers(0, 1000, 3000), rng.integers(0, 1000, 3000)


@loss_of("Poisson regression, 500 by 20")
def poisson(xp, scan, rng):
    def loss(coefficients, features, counts):
        rates = features @ coefficients
        return xp.sum(xp.exp(rates) - counts * rates) + xp.sum(xp.abs(coefficients) ** 1.5)

    return loss, rng.normal(size=20) / 9, rng.normal(size=(500, 20)), rng.poisson(2, 500).astype(float)

"""Small scientific programs, as their authors would write them, and in the nearest spelling for each peer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import autograd.numpy as anp
import autograd.scipy.integrate
import autograd.scipy.linalg
import autograd.scipy.signal
import autograd.scipy.special
import numpy
import torch

import opwright.numpy as np
from opwright.scipy import integrate, linalg, signal, sparse, spatial, special


class Program(NamedTuple):
    name: str
    start: Any
    ours: Callable[[Any], Any]
    for_autograd: Callable[[Any], Any]
    for_torch: Callable[[Any], Any] | None = None
    """Only where the arrays are large."""


def _normal(*shape: int) -> Any:
    return numpy.random.default_rng(shape).normal(size=shape)


def plate(size: int, steps: int = 20) -> Program:
    """Heat spreads through a plate whose left edge is insulated. autograd cannot assign, so it joins the pieces."""
    initial = _normal(size + 2, size + 2)

    def change(u: Any, conductivity: Any) -> Any:
        return conductivity * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])

    def in_place(u: Any, conductivity: Any) -> Any:
        for _ in range(steps):
            u[1:-1, 1:-1] += change(u, conductivity)
            u[:, 0] = u[:, 1]
        return (u**2).sum()

    def by_joining(conductivity: Any) -> Any:
        u = initial
        for _ in range(steps):
            u = u + anp.pad(change(u, conductivity), 1, "constant")
            u = anp.concatenate([u[:, 1:2], u[:, 1:]], axis=1)
        return anp.sum(u**2)

    return Program(
        f"Heat equation, {size}x{size}",
        numpy.full((size, size), 0.1),
        lambda conductivity: in_place(np.array(initial), conductivity),
        by_joining,
        (lambda conductivity: in_place(torch.tensor(initial), conductivity)) if size > 100 else None,
    )


def gaussian_process(count: int = 400) -> Program:
    points, targets = _normal(count, 3), _normal(count)

    def ours(p: Any) -> Any:
        scaled = points * p[:3]
        covariance = np.exp(-spatial.distance.cdist(scaled, scaled, "sqeuclidean")) + p[3] * np.eye(count)
        factor = linalg.cholesky(covariance, lower=True)
        return np.sum(linalg.solve_triangular(factor, targets, lower=True) ** 2) / 2 + np.sum(np.log(np.diag(factor)))

    def for_autograd(p: Any) -> Any:
        scaled = points * p[:3]
        covariance = anp.exp(-anp.sum((scaled[:, None] - scaled) ** 2, axis=2)) + p[3] * anp.eye(count)
        factor = anp.linalg.cholesky(covariance)
        whitened = autograd.scipy.linalg.solve_triangular(factor, targets, lower=True)
        return anp.sum(whitened**2) / 2 + anp.sum(anp.log(anp.diag(factor)))

    def for_torch(p: Any) -> Any:
        scaled = torch.from_numpy(points) * p[:3]
        factor = torch.linalg.cholesky(
            torch.exp(-(torch.cdist(scaled, scaled) ** 2)) + p[3] * torch.eye(count).double()
        )
        whitened = torch.linalg.solve_triangular(factor, torch.from_numpy(targets)[:, None], upper=False)
        return (whitened**2).sum() / 2 + factor.diagonal().log().sum()

    return Program(
        f"Gaussian process, {count} points", numpy.array([1.0, 0.8, 0.6, 0.1]), ours, for_autograd, for_torch
    )


def mixture(count: int = 200) -> Program:
    points = _normal(count, 2)

    def written_with(xp: Any, logsumexp: Any) -> Callable[[Any], Any]:
        def loss(p: Any) -> Any:
            means, log_scales, logits = p[:, :2], p[:, 2:4], p[:, 4]
            squares = xp.sum(((points[:, None] - means) / xp.exp(log_scales)) ** 2, axis=2)
            return -xp.sum(logsumexp(logits - logsumexp(logits) - squares / 2 - xp.sum(log_scales, axis=1), axis=1))

        return loss

    losses = written_with(np, special.logsumexp), written_with(anp, autograd.scipy.special.logsumexp)
    return Program(f"Gaussian mixture, {count} points", _normal(3, 5), *losses)


def tracking(steps: int = 30) -> Program:
    readings, sensor = _normal(steps), numpy.array([1.0, 0.0])

    def written_with(xp: Any) -> Callable[[Any], Any]:
        def loss(p: Any) -> Any:
            motion, drift = xp.array([[1.0, p[0]], [0.0, p[1]]]), p[2] * xp.eye(2)
            mean, covariance, total = xp.zeros(2), xp.eye(2), 0.0
            for reading in readings:
                mean, covariance = motion @ mean, motion @ covariance @ motion.T + drift
                surprise, variance = reading - sensor @ mean, sensor @ covariance @ sensor + p[3]
                gain = covariance @ sensor / variance
                mean, covariance = mean + gain * surprise, covariance - variance * xp.outer(gain, gain)
                total = total + xp.log(variance) + surprise**2 / variance
            return total

        return loss

    return Program(f"Kalman filter, {steps} steps", numpy.array([0.1, 0.9, 0.2, 0.5]), *map(written_with, (np, anp)))


def epidemic() -> Program:
    times = numpy.linspace(0, 10, 21)

    def written_with(xp: Any, odeint: Any, pack: Any) -> Callable[[Any], Any]:
        def rates(y: Any, t: Any, p: Any) -> Any:
            return xp.array([-p[0] * y[0] * y[1], p[0] * y[0] * y[1] - p[1] * y[1]])

        return lambda p: xp.sum(odeint(rates, numpy.array([0.99, 0.01]), times, pack((p,))) ** 2)

    for_autograd = written_with(anp, autograd.scipy.integrate.odeint, autograd.builtins.tuple)
    return Program(
        "ODE fit, 21 times", numpy.array([1.2, 0.3]), written_with(np, integrate.odeint, tuple), for_autograd
    )


def equalizer(count: int = 1024) -> Program:
    noise = _normal(count)

    def written_with(xp: Any, convolve: Any) -> Callable[[Any], Any]:
        return lambda taps: xp.mean(xp.log1p(xp.abs(xp.fft.fft(convolve(noise, taps, mode="valid"))) ** 2))

    losses = written_with(np, signal.convolve), written_with(anp, autograd.scipy.signal.convolve)
    return Program(f"Filter design, {count} samples", _normal(33), *losses)


def rod(count: int = 400) -> Program:
    """The peers have no sparse solve to differentiate, so their matrix is dense."""
    load = numpy.ones(count)

    def ours(k: Any) -> Any:
        stiffness = sparse.diags_array([-k[1:-1], k[:-1] + k[1:], -k[1:-1]], offsets=[-1, 0, 1], format="csr")
        return load @ sparse.linalg.spsolve(stiffness, load)

    def written_with(xp: Any, force: Any) -> Callable[[Any], Any]:
        return lambda k: (
            force @ xp.linalg.solve(xp.diag(k[:-1] + k[1:]) - xp.diag(k[1:-1], 1) - xp.diag(k[1:-1], -1), force)
        )

    peers = written_with(anp, load), written_with(torch, torch.from_numpy(load))
    return Program(f"Finite elements, {count} nodes", numpy.linspace(1, 2, count + 1), ours, *peers)


def perceptron(batch: int = 32) -> Program:
    inputs, targets = _normal(batch, 16), _normal(batch, 4)

    def written_with(xp: Any) -> Callable[[Any], Any]:
        return lambda p: xp.mean((xp.tanh(xp.dot(inputs, p[0]) + p[1]) @ p[2] + p[3] - targets) ** 2)

    start = [_normal(16, 32) / 4, _normal(32), _normal(32, 4), _normal(4)]
    return Program(f"Regression net, batch {batch}", start, *map(written_with, (np, anp)))


def list_programs() -> list[Program]:
    return [
        plate(30),
        plate(256),
        gaussian_process(),
        mixture(),
        tracking(),
        epidemic(),
        equalizer(),
        rod(),
        perceptron(),
    ]

"""The levels of a double well, and a wave packet that is moved through it by split steps."""

import numpy as np
from numpy.fft import fft, fftfreq, ifft
from numpy.polynomial import hermite

start = np.array([1.0, 0.7, 0.2])


def loss(p):
    depth, width, tilt = p
    x, dx = np.linspace(-4, 4, 40, retstep=True)
    V = np.piecewise(x, [np.abs(x) < 2], [lambda s: depth * (s**2 - width) ** 2, lambda s: 9 * depth + s * tilt])
    V += hermite.hermval(x, [0, tilt, 0.01])
    H = np.diag(np.full(len(x) - 1, -0.5 / dx**2), 1)
    H += H.T
    H[np.arange(len(x)), np.arange(len(x))] = 1 / dx**2 + V
    levels, states = np.linalg.eigh(H)
    psi = np.exp(-((x + 1) ** 2)).astype(complex)
    psi /= np.sqrt(np.trapezoid(abs(psi) ** 2, x))
    k = 2 * np.pi * fftfreq(x.size, dx)
    history = np.empty((5, x.size), dtype=np.complex128)
    for step in np.arange(5):
        psi *= np.exp(-0.05j * V)
        history[step] = psi = ifft(np.exp(-0.025j * k**2) * fft(psi))
    phase = np.unwrap(np.angle(history[:, 15]))
    return levels[1] - levels[0] + abs(np.vdot(states[:, 0], psi)) ** 2 + np.polyfit(range(5), phase, 1)[0]

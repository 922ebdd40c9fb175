"""A binomial tree and a regression Monte Carlo for a put, on an interpolated curve of rates."""

import numpy as np

start = np.array([100.0, 0.25, 0.02, 0.04])


def loss(p):
    spot, volatility = p[0], p[1]
    steps, strike = 12, 104.3
    dt = 1 / steps
    rates = np.interp(np.arange(steps) * dt, [0, 1], [p[2], p[3]])
    up = np.exp(volatility * np.sqrt(dt))
    tree = np.zeros([steps + 1, steps + 1])
    for i in range(steps + 1):
        tree[: i + 1, i] = spot * up ** np.arange(i, -i - 1, -2)
    value = np.maximum(strike - tree[:, -1], 0)
    for i in reversed(range(steps)):
        q = (np.exp(rates[i] * dt) - 1 / up) / (up - 1 / up)
        held = np.exp(-rates[i] * dt) * (q * value[: i + 1] + (1 - q) * value[1 : i + 2])
        value[: i + 1] = np.max([held, strike - tree[: i + 1, i]], axis=0)
    np.random.seed(0)
    shocks = np.random.standard_normal((50, steps))
    shocks *= volatility * np.sqrt(dt)
    paths = spot * np.exp(np.c_[np.zeros(50), np.cumsum(shocks + rates * dt, axis=1)])
    payoff = np.vectorize(lambda s, k: np.clip(k - s, 0.0, None))(paths[:, -1], strike)
    basis = np.vander(paths[:, 6] / strike, 3)
    coefficients, *_ = np.linalg.lstsq(basis, payoff, rcond=None)
    drawdown = 1 - paths / np.maximum.accumulate(paths, axis=1)
    return value[0] + np.mean(basis @ coefficients) + np.percentile(drawdown.max(axis=1), [50, 95]).sum()

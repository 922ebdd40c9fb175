"""Fit a damped oscillation with SciPy's Newton method, differentiating plain NumPy code."""

import numpy as np
from scipy.optimize import minimize

import opwright as ow


def model(parameters, times):
    amplitude, decay, frequency, phase = parameters
    return amplitude * np.exp(-decay * times) * np.cos(frequency * times + phase)


TRUTH = np.array([2.0, 0.3, 3.0, 0.5])
TIMES = np.linspace(0, 5, 200)
MEASURED = model(TRUTH, TIMES) + np.random.default_rng(0).normal(0, 0.02, TIMES.shape)


def loss(parameters):
    return np.mean((model(parameters, TIMES) - MEASURED) ** 2)


def hessian_times(parameters, vector):
    return ow.jvp(ow.grad(loss), (parameters,), (vector,))[1]


def fit():
    start = np.array([1.0, 0.1, 2.8, 0.0])
    return minimize(ow.value_and_grad(loss), start, jac=True, hessp=ow.jit(hessian_times), method="trust-ncg")


if __name__ == "__main__":
    result = fit()
    print(f"fitted {result.x.round(2)} in {result.nit} steps; the truth is {TRUTH}")

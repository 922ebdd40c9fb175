"""Fit an orbit to a star's radial velocities in JAX, differentiating through the C kernel of `kepler`."""

import jax
import jax.numpy as jnp
import numpy as np

import science.jax

# The amplitude, the eccentricity, the mean motion, and the argument of periastron.
TRUTH = np.array([2.0, 0.4, 1.1, 0.7])
TIMES = np.linspace(0, 15, 200)
NOISE = np.random.default_rng(0).normal(0, 0.02, TIMES.shape)


def predict_velocities(orbit):
    amplitude, ecc, motion, periastron = orbit
    anomaly = science.jax.kepler(motion * TIMES, ecc)
    angle = jnp.arctan2(jnp.sqrt(1 - ecc**2) * jnp.sin(anomaly), jnp.cos(anomaly) - ecc)
    return amplitude * (jnp.cos(angle + periastron) + ecc * jnp.cos(periastron))


@jax.jit
def descend(start, measured):
    def loss(orbit):
        return jnp.mean((predict_velocities(orbit) - measured) ** 2)

    def step(orbit, _):
        orbit -= jnp.array([0.2, 0.02, 0.001, 0.05]) * jax.grad(loss)(orbit)
        return orbit.at[1].set(jnp.clip(orbit[1], 0, 0.95)), None

    return jax.lax.scan(step, start, length=1000)[0]


def fit():
    measured = predict_velocities(jnp.asarray(TRUTH)) + NOISE
    return descend(jnp.array([1.0, 0.1, 1.05, 0.0]), measured)


if __name__ == "__main__":
    print(f"fitted {np.round(fit(), 2)}; the truth is {TRUTH}")

"""A few Verlet steps of a periodic fluid, scored by its pair distances."""

import numpy as np

start = np.array([1.0, 0.9, 3.6])


def compute_forces(positions, epsilon, sigma, box):
    i, j = np.triu_indices(len(positions), k=1)
    gaps = positions[i] - positions[j]
    gaps -= box * np.round(gaps / box)
    r = np.linalg.norm(gaps, axis=1)
    strength = 24 * epsilon * (2 * (sigma / r) ** 12 - (sigma / r) ** 6) / r**2
    strength[r > 2.4] = 0
    forces = np.zeros(positions.shape)
    np.add.at(forces, i, strength[:, np.newaxis] * gaps)
    for axis in range(2):
        forces[:, axis] -= np.bincount(j, weights=strength * gaps[:, axis], minlength=len(positions))
    return forces, r


def loss(p):
    rng = np.random.default_rng(1)
    positions = np.mgrid[0:3, 0:3].reshape(2, -1).T * 1.2 + rng.uniform(-0.05, 0.05, (9, 2))
    rng.shuffle(positions)
    velocities = rng.normal(size=positions.shape)
    velocities -= velocities.mean(axis=0)
    energies = []
    for _ in range(4):
        forces, r = compute_forces(positions, *p)
        velocities += 0.01 * forces
        positions += 0.01 * velocities
        positions %= p[2]
        energies.append(0.5 * np.einsum("ij,ij", velocities, velocities))
    shells, _ = np.histogram(r, bins=np.linspace(0, 3, 5), weights=1 / r)
    return np.std(energies) + shells @ np.arange(4) + np.partition(r, 3)[3] + np.max(np.diff(energies))

"""The likelihood and best path of a hidden Markov model, and the mixing time of its chain."""

import numpy as np

observed = np.random.default_rng(0).integers(0, 2, 15)
start = np.array([0.2, 0.35, 0.1, 0.7, 0.45])


def loss(p):
    a, b, c = p[:3]
    A = np.array([(1 - a, a, 0), (b / 2, 1 - b, b / 2), (c, c, 1 - 2 * c)]) + 0.01
    A /= A.sum(axis=1, keepdims=True)
    B = np.ones((3, 2)) / 2
    B[:2] = [[p[3], 1 - p[3]], [p[4], 1 - p[4]]]
    values, vectors = np.linalg.eig(A.T)
    stationary = np.real(vectors[:, np.argmax(values.real)])
    stationary = stationary / np.sum(stationary)
    alpha = np.full((len(observed), 3), -np.inf)
    best, pointers = alpha.copy(), np.zeros(alpha.shape, dtype=int)
    alpha[0] = best[0] = np.log(stationary * B[:, observed[0]])
    for t, symbol in enumerate(observed[1:], 1):
        for state in range(3):
            alpha[t, state] = np.logaddexp.reduce([alpha[t - 1, s] + np.log(A[s, state]) for s in range(3)])
        alpha[t] += np.log(B[:, symbol])
        scores = best[t - 1][:, None] + np.log(A)
        pointers[t], best[t] = scores.argmax(0), scores.max(0) + np.log(B[:, symbol])
    path = np.empty(len(observed), int)
    path[-1] = np.argmax(best[-1])
    for t in range(len(observed) - 1, 0, -1):
        path[t - 1] = pointers[t, path[t]]
    gap = 1 - np.sort(np.abs(values))[-2]
    return -np.logaddexp.reduce(alpha[-1]) + B[path, observed].sum() + 1 / gap

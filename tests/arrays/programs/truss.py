"""The stiffness of a plane truss, assembled bar by bar, with the frequency response of its tip."""

import numpy as np
import numpy.linalg as la

NODES = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0], [2.0, 0.0]])
BARS = [(0, 2), (1, 3), (1, 2), (2, 3), (2, 4), (3, 4)]
start = np.array([1.0, 1.2, 0.8, 0.6, 1.1, 0.9, 0.1])


def loss(p):
    areas, nodes = p[:-1], np.copy(NODES)
    nodes[3, 1] += p[-1]
    K = np.zeros((nodes.size,) * 2)
    for area, (m, n) in zip(areas, BARS, strict=True):
        dx, dy = nodes[n] - nodes[m]
        angle, length = np.arctan2(dy, dx), np.sqrt(dx * dx + dy * dy)
        direction = np.r_[-np.cos(angle), -np.sin(angle), np.cos(angle), np.sin(angle)]
        dofs = np.r_[2 * m : 2 * m + 2, 2 * n : 2 * n + 2]
        K[np.ix_(dofs, dofs)] += area / length * np.outer(direction, direction)
    is_fixed = np.zeros(len(K), bool)
    is_fixed[:4] = True
    free = np.setdiff1d(np.arange(len(K)), np.where(is_fixed)[0])
    load, u = np.zeros(len(K)), np.zeros_like(NODES).ravel()
    load[-1] = -1
    u[~is_fixed] = la.solve(K[free][:, free], load[free])
    u.shape = NODES.shape
    stiffness = 1 / abs(u[-1, 1])
    poles = np.roots([1, 0.1 * areas.sum(), stiffness])
    s = 1j * np.logspace(-1, 1, 8)
    response = np.polyval([p[-1], 1], s) / np.polyval(np.polymul([1, 0.3, stiffness], [areas[0], 1]), s)
    stretch = np.fromiter((la.norm(u[m] - u[n]) for m, n in BARS), float)
    area = np.sum(np.apply_along_axis(lambda row: row[0] * p[0] + row[1], 1, NODES))
    return np.average(stretch, weights=areas) + poles.real.max() + np.log10(np.abs(response)).mean() + area

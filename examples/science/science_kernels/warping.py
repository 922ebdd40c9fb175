"""Soft dynamic time warping, as a loop that Numba compiles on first use."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(nogil=True)
def soft_dtw(
    cost: NDArray[np.float64], gamma: float
) -> tuple[float, NDArray[np.float64]]:
    rows, columns = cost.shape
    # Cell (i + 1, j + 1) holds the soft minimum, over the paths from (0, 0) to (i, j), of their costs.
    total = np.full((rows + 1, columns + 1), np.inf)
    total[0, 0] = 0.0
    for i in range(rows):
        for j in range(columns):
            soft = np.logaddexp(-total[i, j + 1] / gamma, -total[i + 1, j] / gamma)
            total[i + 1, j + 1] = cost[i, j] - gamma * np.logaddexp(
                soft, -total[i, j] / gamma
            )

    # Going back, each cell shares the probability that a path visits it among the three cells before it.
    visits = np.zeros((rows + 1, columns + 1))
    visits[rows, columns] = 1.0
    for i in range(rows, 0, -1):
        for j in range(columns, 0, -1):
            if visits[i, j] == 0:
                continue  # No path comes here, and the cost may be infinite.
            before = total[i, j] - cost[i - 1, j - 1]
            for row, column in ((i - 1, j), (i, j - 1), (i - 1, j - 1)):
                visits[row, column] += visits[i, j] * np.exp(
                    (before - total[row, column]) / gamma
                )
    return float(total[rows, columns]), visits[1:, 1:].copy()

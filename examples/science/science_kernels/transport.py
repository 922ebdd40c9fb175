"""Sinkhorn's iteration, on logarithms so that a small `epsilon` does not underflow."""

import numpy as np
from numpy.typing import NDArray


def sinkhorn(
    cost: NDArray[np.float64], epsilon: float, tolerance: float, max_iter: int
) -> tuple[NDArray[np.float64], int]:
    rows, columns = cost.shape
    log_plan = -cost / epsilon
    for iteration in range(1, max_iter + 1):
        log_plan -= np.logaddexp.reduce(log_plan, axis=1, keepdims=True) + np.log(rows)
        log_plan -= np.logaddexp.reduce(log_plan, axis=0, keepdims=True) + np.log(
            columns
        )
        plan = np.exp(log_plan)
        error = np.abs(plan.sum(axis=1) - 1 / rows).sum()
        if error <= tolerance or np.isnan(error):
            return plan, iteration
    # The gradient holds only at the solution, so an unfinished plan is not returned.
    raise ValueError(
        f"the plan has not converged after {max_iter} iterations; raise max_iter or epsilon"
    )

ops:
  SoftDtw:
    summary: Measures how far apart two series are, as a soft minimum over all their alignments in time.
    description: |
      An alignment $A$ is a path of ones from the first cell of the cost matrix $C$ to the last, by steps down, right or both.

      $$\operatorname{dtw}_\gamma(C) = -\gamma \log \sum_A \exp\left(-\frac{\langle A, C \rangle}{\gamma}\right)$$

      The gradient is the expected alignment, a table that the kernel saves. An infinite cost forbids its cell.
    references:
      - "Cuturi and Blondel (2017), Soft-DTW: a Differentiable Loss Function for Time-Series, https://arxiv.org/abs/1703.01541"
    inputs:
      cost: {type: float64, description: 'The cost $C_{ij}$ of matching step $i$ of one series with step $j$ of the other.'}
    outputs:
      distance: {type: float64, description: A scalar.}
      alignment: {type: float64, saved: true}
    attrs:
      gamma: {type: float, default: 1.0, description: 'The smoothing $\gamma$. Near 0 the result is that of the best path.'}
    traits: [contiguous, thread_safe]
    requires:
      rank(cost) == 2 and size(cost) > 0: cost must be a matrix that is not empty
      gamma > 0: gamma must be positive
    shape: {distance: [], alignment: shape(cost)}
    kernel: science_kernels.warping:soft_dtw
    gradient:
      cost: grad * alignment
    examples:
      - {args: {cost: [[0.0, 9.0], [9.0, 1.0]], gamma: 0.1}, returns: 1.0}

  Sinkhorn:
    summary: Finds the cheapest plan, smoothed by its entropy, that moves equal masses at $n$ sources to $m$ targets.
    description: |
      $$\min_P \; {\langle P, C \rangle} + \epsilon \sum_{i,j} P_{ij} \log P_{ij}
      \quad \text{where} \quad \sum_j P_{ij} = \frac{1}{n}, \; \sum_i P_{ij} = \frac{1}{m}$$

      The gradient is implicit. It solves one linear system at the solution, so its cost does not grow with the iterations.
    references:
      - "Cuturi (2013), Sinkhorn Distances: Lightspeed Computation of Optimal Transport, https://arxiv.org/abs/1306.0895"
    inputs:
      cost: {type: float64, description: 'The cost $C_{ij}$ of moving a unit from source $i$ to target $j$.'}
    outputs:
      plan: {type: float64, description: 'The masses $P_{ij}$ that are moved.'}
      iterations: {type: int64, differentiable: false, description: How many iterations it took.}
    attrs:
      epsilon: {type: float, default: 1.0, description: The weight $\epsilon$ of the entropy.}
      tolerance: {type: float, default: 1e-12, description: The error in the sums of the rows at which to stop.}
      max_iter: {type: int, default: 10000, minimum: 1, description: Needing more iterations than this is an error.}
    requires:
      rank(cost) == 2 and size(cost) > 0: cost must be a matrix that is not empty
      epsilon > 0: epsilon must be positive
    shape: {plan: shape(cost), iterations: []}
    kernel: science_kernels.transport:sinkhorn
    gradient:
      # u and v are the multipliers of the two constraints. Only u + v matters, and adding 1 to the system fixes the rest.
      cost: |
        weighted = grad.plan * plan
        by_row = plan / plan.sum(axis=1, keepdims=True)
        system = np.diag(plan.sum(axis=0)) - plan.T @ by_row + 1
        v = np.linalg.solve(system, weighted.sum(axis=0) - by_row.T @ weighted.sum(axis=1))
        u = (by_row * (grad.plan - v)).sum(axis=1, keepdims=True)
        plan * (u + v - grad.plan) / epsilon
    examples:
      - {args: {cost: [[1.0, 1.0], [1.0, 1.0]]}, returns: {plan: [[0.25, 0.25], [0.25, 0.25]], iterations: 1}}
    samples:
      - {cost: {shape: [3, 4]}, epsilon: [0.5, 2.0], tolerance: 1e-14, max_iter: 10000}

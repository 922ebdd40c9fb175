imports:
  optimize: scipy.optimize
ops:
  IsotonicRegression:
    summary: Finds the sequence $y_1 \le \dots \le y_n$ that is nearest to `x` in least squares.
    description: The fit is the mean of `x` over each of some blocks of neighbours, so its gradient averages over the same blocks.
    references:
      - Best and Chakravarti (1990), Active set algorithms for isotonic regression, Mathematical Programming 47
    inputs:
      x: {type: float64, description: The observations in order.}
    outputs:
      y: {type: float64, description: 'The fit, in the shape of `x`.'}
      block: {type: int64, saved: true}
    requires:
      rank(x) == 1 and size(x) > 0: x must be a vector that is not empty
    shape: shape(x)
    kernel: |
      fit = optimize.isotonic_regression(x)
      fit.x, np.repeat(np.arange(len(fit.blocks) - 1), np.diff(fit.blocks))
    gradient:
      x: |
        sums = UnsortedSegmentSum(grad, block, size(x))
        counts = UnsortedSegmentSum(np.ones_like(x), block, size(x))
        sums[block] / counts[block]
    examples:
      - {args: {x: [1.0, 3.0, 2.0, 4.0]}, returns: [1.0, 2.5, 2.5, 4.0]}

  ZeroCrossings:
    summary: Finds where a sampled signal changes sign, by linear interpolation.
    description: |
      Wherever just one of $x_i$ and $x_{i+1}$ is negative, there is a crossing at

      $$t = i + \frac{x_i}{x_i - x_{i+1}}.$$
    inputs:
      x: {type: T, description: The samples.}
    outputs:
      times: {type: T, description: 'The crossings in order, in samples. How many there are depends on the data.'}
      before: {type: int64, saved: true}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    requires:
      rank(x) == 1: x must be a vector
    shape: {times: [None], before: [None]}
    kernel: |
      i = np.flatnonzero((x[:-1] < 0) != (x[1:] < 0))
      i + x[i] / (x[i] - x[i + 1]), i
    gradient:
      x: |
        left, right = x[before], x[before + 1]
        scale = grad / np.square(left - right)
        UnsortedSegmentSum(scale * left, before + 1, size(x)) - UnsortedSegmentSum(scale * right, before, size(x))
    examples:
      - {args: {x: [1.0, -1.0, -1.0, 3.0]}, returns: [0.5, 2.25]}

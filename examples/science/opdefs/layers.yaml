# Decompositions need no kernel and no gradient.
ops:
  RmsNorm:
    summary: Scales each row to a root mean square of 1, as $x / \sqrt{\overline{x^2} + \epsilon}$.
    references: ["Zhang and Sennrich (2019), Root Mean Square Layer Normalization, https://arxiv.org/abs/1910.07467"]
    inputs:
      x: {type: T, description: 'The rows, along the last axis.'}
    outputs:
      y: {type: T, description: 'The scaled rows, in the shape of `x`.'}
    attrs:
      T: {type: dtype, allowed: [floating]}
      eps: {type: float, default: 1e-6, description: The $\epsilon$ that keeps a row of zeros finite.}
    traits: [widen]
    requires:
      rank(x) >= 1: x needs at least one axis
      eps >= 0: eps must not be negative
    decomposition: x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps)
    examples:
      - {args: {x: [1.0, -7.0], eps: 0.0}, returns: [0.2, -1.4]}

  Rope:
    summary: Encodes positions by rotating pairs of features, so that dot products depend only on their differences.
    description: |
      With $d$ features, feature $k$ is paired with feature $k + d/2$. At position $p$ they turn by $\theta = p \, b^{-2k/d}$:

      $$\begin{pmatrix} y_k \\ y_{k+d/2} \end{pmatrix} =
      \begin{pmatrix} \cos\theta & -\sin\theta \\ \sin\theta & \cos\theta \end{pmatrix}
      \begin{pmatrix} x_k \\ x_{k+d/2} \end{pmatrix}$$
    references:
      - "Su and others (2021), RoFormer: Enhanced Transformer with Rotary Position Embedding, https://arxiv.org/abs/2104.09864"
    inputs:
      x: {type: T, description: 'The features, of shape `[..., n, d]`.'}
      positions: {type: T, description: 'The position $p$ of each row, of shape `[n]`.'}
    outputs:
      y: {type: T, description: 'The rotated features, in the shape of `x`.'}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      base: {type: float, default: 10000.0, description: The base $b$ of the wavelengths.}
    requires:
      rank(x) >= 2 and shape(x)[-1] % 2 == 0: x needs rows with an even number of features
      rank(positions) == 1 and shape(positions)[0] == shape(x)[-2]: there must be one position for each row
      base > 0: base must be positive
    shape: shape(x)
    decomposition: |
      half = shape(x)[-1] // 2
      angle = positions[:, None] * base ** (-Cast(Range(0, half, 1), T) / Cast(half, T))
      first, second = x[..., :half], x[..., half:]
      cos, sin = np.cos(angle), np.sin(angle)
      np.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)
    examples:
      - {args: {x: [[1.0, 0.0], [1.0, 0.0]], positions: [0.0, 1.0]}, returns: [[1.0, 0.0], [0.5403023058681398, 0.8414709848078965]]}
    samples:
      - {x: {shape: [2, 3, 4]}, positions: {shape: [3]}, base: [100.0, 10000.0]}

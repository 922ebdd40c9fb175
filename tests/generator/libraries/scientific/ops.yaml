category: science
imports:
  special: scipy.special
shared:
  real: &real {T: {type: dtype, allowed: [float32, float64]}}
ops:
  RmsNorm:
    summary: Scales each row to a root mean square of 1, as $x / \sqrt{\overline{x^2} + \epsilon}$.
    references: ["Zhang and Sennrich (2019), https://arxiv.org/abs/1910.07467"]
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
      eps: {type: float, default: 1e-6}
    traits: [widen]
    decomposition: x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps)

  Kepler:
    summary: Solves Kepler's equation for the eccentric anomaly.
    inputs: {mean: T, ecc: T}
    outputs:
      anomaly: T
      slope: {type: T, saved: true}
    attrs:
      T: {type: dtype, allowed: [float64]}
    traits: [elementwise, contiguous, thread_safe, promotes]
    domain:
      0 <= ecc < 1: the orbit must be closed
    kernel: orbits.native:kepler
    gradient:
      mean: unbroadcast(grad * slope, mean)
      ecc: unbroadcast(grad * slope * np.sin(anomaly), ecc)

  Rotate:
    summary: Turns each element by an angle that depends on its position.
    inputs: {x: T}
    outputs: {y: T}
    attrs: *real
    requires: {rank(x) == 1: it takes a vector}
    shape: shape(x)
    decomposition: |
      n = x.shape[0]
      angles = 10000 ** (-np.arange(n) / n)
      padded = np.concatenate([np.zeros(1), Mul(x, np.cos(angles))])
      Tanh(padded[1:]) + np.sqrt(2 / np.pi) * np.where(x > 0, 1.0, 0.5) * special.erf(x) / (np.sum(x > 9) + 1)
    samples: [{x: {shape: [4]}}]

  Project:
    summary: Multiplies a vector by a matrix.
    inputs: {a: T, x: T}
    outputs: {y: T}
    attrs: *real
    requires: {rank(a) == 2 and rank(x) == 1: it takes a matrix and a vector}
    shape: shape(a)[:1]
    kernel: a @ x
    gradient:
      a: np.outer(grad, x)
      x: (a.T.dot(grad) + a.mT @ grad) / np.sqrt(4)
    batching: (a * x[:, np.newaxis]).sum(-1)
    samples: [{a: {shape: [3, 2]}, x: {shape: [2]}}]

  Sine:
    summary: The sine, which saves its slope.
    inputs: {x: T}
    outputs:
      y: T
      slope: {type: T, saved: true}
    attrs: *real
    traits: [elementwise]
    kernel: np.sin(x), np.cos(x)
    derivative: {x: slope}
    examples:
      - {args: {x: [0.0]}, returns: [0.0]}
      - doctest: |
          >>> sine(np.zeros(1))
          array([0.])

  SmoothSine:
    summary: The sine, with the derivative of the slope that it saves.
    inputs: {x: T}
    outputs:
      slope: {type: T, saved: true}
      y: T
    attrs: *real
    shape: shape(x)
    kernel: np.cos(x), np.sin(x)
    gradient:
      x: grad * slope - grad.slope * y
    batching: SmoothSine(x)

  Root:
    summary: The square root, with a saved slope and a constant copy.
    inputs: {x: T}
    outputs:
      root: T
      copy: {type: T, differentiable: false}
      slope: {type: T, saved: true}
    attrs: *real
    shape: shape(x)
    kernel: np.sqrt(x), x, 0.5 / np.sqrt(x)
    gradient:
      x: grad.root * slope
    samples: [{x: {range: [1, 2]}}]

  Squares:
    summary: The square twice over, once as a constant.
    inputs: {x: T}
    outputs:
      square: T
      constant: {type: T, differentiable: false}
    attrs: *real
    decomposition: x * x, np.square(x)

  Solve:
    summary: Solves a linear system, with one adjoint solve for both inputs.
    inputs: {a: T, b: T}
    outputs: {x: T}
    attrs: *real
    shape: shape(b)
    kernel: np.linalg.solve(a, b)
    gradient:
      b, a: |
        adjoint = Solve(a.T, grad)
        adjoint, -np.outer(adjoint, x)
    samples: [{a: [[3.0, 1.0], [0.5, 2.0]], b: {shape: [2]}}]

  Polar:
    summary: The complex number of a radius and an angle.
    inputs: {radius: T, angle: T}
    outputs: {z: complex(T)}
    attrs: *real
    traits: [elementwise]
    kernel: radius * np.exp(1j * angle)
    derivative:
      radius: np.exp(1j * angle)
      angle: 1j * z

  Positives:
    summary: The positive elements of a vector.
    inputs: {x: T}
    outputs:
      values: T
      places: {type: int64, saved: true}
    attrs: *real
    requires: {rank(x) == 1: it takes a vector}
    shape: {values: [null], places: [null]}
    kernel: x[x > 0], np.flatnonzero(x > 0)
    gradient:
      x: UnsortedSegmentSum(grad, places, size(x))
    samples: [{x: {shape: [6]}}]

category: levels
shared:
  - &real {type: dtype, allowed: [float32, float64]}
ops:
  SoftClip:
    summary: Limits a signal smoothly to the range (-limit, limit).
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: *real
      limit: {type: float, default: 1.0}
    traits: [elementwise]
    requires:
      limit > 0: the limit must be positive
    decomposition: limit * Tanh(x / limit)
    examples:
      - {args: {x: [0.0, 100.0], limit: 2.0}, returns: [0.0, 2.0]}

  MuLaw:
    summary: Compresses amplitudes by the mu-law, which gives quiet sounds more of the range.
    description: It maps -1, 0 and 1 to themselves.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: *real
      mu: {type: float, default: 255.0, minimum: 1.0, description: How strongly to compress.}
    traits: [elementwise]
    kernel: np.sign(x) * np.log1p(mu * np.abs(x)) / np.log1p(mu)
    derivative:
      x: mu / (1 + mu * Abs(x)) / Log1p(mu * OnesLike(x))
    examples:
      - {args: {x: [-1.0, 0.0, 0.2], mu: 15.0}, returns: [-1.0, 0.0, 0.5]}

  Rms:
    summary: Measures the root-mean-square level of each signal.
    inputs: {x: T}
    outputs: {level: T}
    attrs:
      T: *real
    traits: [batchwise]
    requires:
      rank(x) >= 1: a signal needs a time axis
    decomposition: Sqrt(Mean(x * x, -1))
    examples:
      - {args: {x: [[1.0, 7.0], [2.0, -2.0]]}, returns: [5.0, 2.0]}

  Polar:
    summary: Splits complex samples into magnitude and phase.
    inputs: {z: T}
    outputs:
      magnitude: real(T)
      phase: {type: real(T), description: "In radians, from -pi to pi."}
    attrs:
      T: {type: dtype, allowed: [complex]}
    traits: [elementwise]
    kernel: (np.abs(z), np.angle(z))
    gradient:
      z: Complex(grad.magnitude * magnitude, grad.phase) / conj(z)
    examples:
      - {args: {z: [3+4j]}, returns: {magnitude: [5.0], phase: [0.927295]}}

category: math
imports:
  special: scipy.special
ops:
  Logistic:
    summary: Squashes `x` into the range (0, 1).
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise]
    kernel: special.expit(x)
    derivative:
      x: y * Logistic(-x)
    examples:
      - {args: {x: [0.0]}, returns: [0.5]}

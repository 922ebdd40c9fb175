category: math
imports:
  special: scipy.special
ops:
  Logistic:
    summary: Squashes `x` into the range (0, 1).
    description: |
      Markdown. It becomes the docstring and the reference page.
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

  Swish:
    summary: Scales `x` by its own logistic.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      beta: {type: float, default: 1.0}
    decomposition: x * Logistic(beta * x)

  Outer:
    summary: Multiplies every element of `a` by every element of `b`.
    inputs: {a: T, b: T}
    outputs: {product: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    requires:
      rank(a) == 1 and rank(b) == 1: both inputs must be vectors
    shape: shape(a) + shape(b)
    kernel: np.outer(a, b)
    gradient:
      a: Sum(grad * conj(b), 1)
      b: Sum(grad * ExpandDims(conj(a), 1), 0)

# Hypergeometric functions, and the complete elliptic integrals, which are cases of them.
category: special
imports:
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
  - &positive {range: [0.5, 3]}
  - &inside {range: [-0.7, 0.7]}
  - &elliptic
    <<: *unary
    inputs:
      m: {type: T, description: "The parameter, which is the square of the modulus."}
    samples:
      - {m: *inside}
ops:
  Hyp1f1:
    <<: *unary
    summary: Computes Kummer's confluent hypergeometric function, ${}_1F_1(a; b; x)$.
    description: Only `x` has a gradient.
    inputs:
      a: {type: T, description: The parameter in the numerator of the series.}
      b: {type: T, description: The parameter in its denominator.}
      x: T
    kernel: special.hyp1f1(a, b, x)
    derivative:
      x: a / b * Hyp1f1(a + 1, b + 1, x)
    examples:
      - {args: {a: 1.0, b: 1.0, x: [0.0, 1.0]}, returns: [1.0, 2.718281828]}
    samples:
      - {a: *positive, b: *positive}
  Hyp2f1:
    <<: *unary
    summary: Computes Gauss's hypergeometric function, ${}_2F_1(a, b; c; x)$.
    description: Only `x` has a gradient.
    inputs:
      a: {type: T, description: The first parameter in the numerator of the series.}
      b: {type: T, description: The second parameter in its numerator.}
      c: {type: T, description: The parameter in its denominator.}
      x: T
    kernel: special.hyp2f1(a, b, c, x)
    derivative:
      x: a * b / c * Hyp2f1(a + 1, b + 1, c + 1, x)
    examples:
      - {args: {a: 1.0, b: 1.0, c: 1.0, x: [0.0, 0.5]}, returns: [1.0, 2.0]}
    samples:
      - {a: *positive, b: *positive, c: *positive, x: {range: [-0.5, 0.5]}}
  EllipticK:
    <<: *elliptic
    summary: Computes the complete elliptic integral of the first kind.
    kernel: special.ellipk(m)
    derivative:
      m: pi / 8 * Hyp2f1(0.5, 0.5, 2, m) / (1 - m)
    numpy: scipy.special.ellipk
    examples:
      - {args: {m: [0.0, 0.5]}, returns: [1.570796327, 1.854074677]}
  EllipticE:
    <<: *elliptic
    summary: Computes the complete elliptic integral of the second kind.
    kernel: special.ellipe(m)
    derivative:
      m: -pi / 8 * Hyp2f1(0.5, 1.5, 2, m)
    numpy: scipy.special.ellipe
    examples:
      - {args: {m: [0.0, 1.0]}, returns: [1.570796327, 1.0]}

category: math
imports:
  kernels: opwright.kernels.math.error_functions
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, costly, quiet, widen, thread_safe]
ops:
  Erf:
    <<: *unary
    summary: Computes the error function of each element.
    description: |
      $$\operatorname{erf}(x) = \frac{2}{\sqrt{\pi}} \int_0^x e^{-t^2} \, dt$$
    references: ["NIST Digital Library of Mathematical Functions, section 7.2, https://dlmf.nist.gov/7.2"]
    kernel: kernels.erf(x)
    derivative:
      # Beyond 30 the result is zero, and the square might overflow. The factor is 2 / sqrt(pi).
      x: Exp(-Square(ClipByValue(x, -30, 30))) * 1.1283791670955126
    numpy: scipy.special.erf
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.842700793]}

  Erfc:
    <<: *unary
    summary: Gives `1 - erf(x)` for each element.
    description: It stays accurate for large `x`, where subtracting from one would leave no digit.
    kernel: kernels.erfc(x)
    derivative:
      x: Exp(-Square(ClipByValue(x, -30, 30))) * -1.1283791670955126
    numpy: scipy.special.erfc
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 0.157299207]}

  Erfinv:
    <<: *unary
    summary: Inverts the error function for each element.
    description: The result is infinite at ±1, and NaN beyond.
    kernel: special.erfinv(x)
    derivative:
      x: pi ** 0.5 / 2 * Exp(Square(y))
    numpy: scipy.special.erfinv
    examples:
      - {args: {x: [0.0, 0.5]}, returns: [0.0, 0.476936276]}
    samples:
      - {x: {range: [-0.8, 0.8]}}

  Ndtri:
    <<: *unary
    summary: Finds the standard normal quantile of each probability.
    description: The result is infinite at 0 and 1, and NaN outside them.
    kernel: special.ndtri(x)
    derivative:
      x: (2 * pi) ** 0.5 * Exp(0.5 * Square(y))
    numpy: scipy.special.ndtri
    examples:
      - {args: {x: [0.5, 0.975]}, returns: [0.0, 1.959963985]}
    samples:
      - {x: {range: [0.1, 0.9]}}

category: math
imports:
  kernels: opwright.kernels.math.gamma
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, costly, quiet, widen, thread_safe]
  - &binary
    inputs:
      a: {type: T, description: "The order of the derivative, a whole number from zero."}
      x: T
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe]
    samples:
      - {a: {range: [0.5, 4]}, x: {range: [0.5, 4]}}
ops:
  Lgamma:
    <<: *unary
    summary: Takes the logarithm of the absolute value of the gamma function of each element.
    description: For a positive integer it is `log((x - 1)!)`. It is infinite at zero and the negative integers.
    kernel: kernels.log_gamma(x)
    derivative:
      x: Digamma(x)
    numpy: scipy.special.gammaln
    examples:
      - {args: {x: [1.0, 5.0]}, returns: [0.0, 3.17805383]}
    samples:
      - {x: {range: [0.5, 4]}}

  Digamma:
    <<: *unary
    summary: Computes the derivative of `Lgamma` at each element.
    description: |
      It is NaN at zero and the negative integers, where its two sides go to opposite infinities.

      $$\psi(x) = \frac{\Gamma'(x)}{\Gamma(x)}$$
    references: ["NIST Digital Library of Mathematical Functions, section 5.2, https://dlmf.nist.gov/5.2"]
    kernel: kernels.digamma(x)
    derivative:
      x: Cast(Zeta(2, Cast(x, float64)), T)
    numpy: scipy.special.digamma
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [-0.577215665, 0.422784335]}
    samples:
      - {x: {range: [0.5, 4]}}

  Polygamma:
    <<: *binary
    summary: Computes the derivative of order `a` of `Digamma` at `x`, element by element.
    description: The inputs broadcast. An order that is negative or fractional gives NaN, so only `x` has a gradient.
    references: ["NIST Digital Library of Mathematical Functions, section 5.15, https://dlmf.nist.gov/5.15"]
    kernel: kernels.polygamma(a, x)
    derivative:
      x: Polygamma(a + 1, x)
    examples:
      - {args: {a: [0.0, 1.0], x: 1.0}, returns: [-0.577215665, 1.644934067]}
    samples:
      - {a: [0.0, 1.0, 2.0], x: {shape: [2, 3], range: [1, 4]}}

  Zeta:
    <<: *binary
    summary: Computes the Hurwitz zeta function, the sum of `(q + k)**-x` over all whole `k` from zero.
    description: |
      The inputs broadcast. The result is infinite for `x = 1`, and NaN for smaller `x`. A negative `q` needs a whole `x`.
      Only `q` has a gradient.

      $$\zeta(x, q) = \sum_{k=0}^\infty (q + k)^{-x}$$
    references: ["NIST Digital Library of Mathematical Functions, section 25.11, https://dlmf.nist.gov/25.11"]
    inputs:
      x: {type: T, description: The exponent.}
      q: {type: T, description: The base of the first term.}
    kernel: kernels.zeta(x, q)
    derivative:
      q: -(x * Zeta(x + 1, q))
    examples:
      - {args: {x: [2.0, 4.0], q: 1.0}, returns: [1.644934067, 1.082323234]}
    samples:
      - {x: {range: [1.5, 4]}, q: {range: [1, 3]}}

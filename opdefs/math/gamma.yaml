category: math
imports:
  incomplete: opwright.kernels.math.incomplete_gamma
  gamma: opwright.kernels.math.gamma
  interpolation: opwright.kernels.shared.interpolation
  special: scipy.special
  slopes: opwright.rules.math.gamma
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, costly, quiet, widen, thread_safe]
  - &binary
    inputs: {a: T, x: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe]
    samples:
      - {a: {range: [0.5, 4]}, x: {range: [0.5, 4]}}
  - &incomplete
    <<: *binary
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, costly, quiet, widen, thread_safe]
ops:
  Lgamma:
    <<: *unary
    summary: Takes the logarithm of the absolute value of the gamma function of each element.
    description: For a positive integer it is `log((x - 1)!)`. It is infinite at zero and the negative integers.
    kernel: interpolation.tabulated(gamma.log_gamma, x)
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
    description: It is NaN at zero and the negative integers, where its two sides go to opposite infinities.
    kernel: interpolation.tabulated(gamma.digamma, x)
    derivative:
      x: slopes.digamma(x)
    numpy: scipy.special.digamma
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [-0.577215665, 0.422784335]}
    samples:
      - {x: {range: [0.5, 4]}}

  Polygamma:
    <<: *binary
    summary: Computes the derivative of order `a` of `Digamma` at `x`, element by element.
    description: The inputs broadcast. An order that is negative or fractional gives NaN, so only `x` has a gradient.
    kernel: gamma.polygamma(a, x)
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
    inputs: {x: T, q: T}
    kernel: gamma.zeta(x, q)
    derivative:
      q: -(x * Zeta(x + 1, q))
    examples:
      - {args: {x: [2.0, 4.0], q: 1.0}, returns: [1.644934067, 1.082323234]}
    samples:
      - {x: {range: [1.5, 4]}, q: {range: [1, 3]}}

  Igamma:
    <<: *incomplete
    summary: Gives the chance that a gamma variable of shape `a` and unit scale is below `x`.
    description: |
      This is `P(a, x)`, the regularized incomplete gamma function. The inputs broadcast. The result is
      NaN unless `a > 0` and `x >= 0`.
    kernel: special.gammainc(incomplete.positive(a), x)
    derivative:
      a: slopes.igamma_by_shape(a, x)
      x: slopes.gamma_density(a, x)
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [0.0, 0.632120559]}

  Igammac:
    <<: *incomplete
    summary: Gives the chance that a gamma variable of shape `a` and unit scale is above `x`.
    description: It is `1 - Igamma(a, x)`, and stays accurate far into the upper tail. The inputs broadcast.
    kernel: incomplete.upper_tail(incomplete.positive(a), x)
    derivative:
      a: -slopes.igamma_by_shape(a, x)
      x: -slopes.gamma_density(a, x)
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [1.0, 0.367879441]}

  IgammaGradA:
    <<: *binary
    summary: Tells how fast `Igamma` changes with its shape `a`.
    description: The inputs broadcast. Its own derivative by `a` has no closed form, and comes from differences, to about eight digits.
    kernel: incomplete.igamma_by_shape(a, x)
    derivative:
      a: slopes.igamma_by_shape_twice(a, x)
      x: MulNoNan(Xlogy(1, x) - Digamma(a), slopes.gamma_density(a, x))
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [0.0, -0.431729711]}

  Betainc:
    <<: *binary
    summary: Gives the chance that a beta variable of shapes `a` and `b` is below `x`.
    description: |
      This is the regularized incomplete beta function. The result is NaN unless both shapes are
      positive and `x` is from 0 to 1. Only `x` has a gradient.
    inputs: {a: T, b: T, x: T}
    requires:
      rank(a) == 0 or rank(b) == 0 or shape(a) == shape(b): &one_shape the inputs that are not scalars must have one shape
      rank(a) == 0 or rank(x) == 0 or shape(a) == shape(x): *one_shape
      rank(b) == 0 or rank(x) == 0 or shape(b) == shape(x): *one_shape
    kernel: special.betainc(incomplete.positive(a), incomplete.positive(b), x)
    derivative:
      x: slopes.beta_density(a, b, x)
    examples:
      - {args: {a: 2.0, b: 1.0, x: [0.5, 1.0]}, returns: [0.25, 1.0]}
    samples:
      - {a: {shape: [3], range: [0.5, 4]}, b: {shape: [3], range: [0.5, 4]}, x: {shape: [3], range: [0.1, 0.9]}}
      - {a: {shape: [], range: [0.5, 4]}, b: {shape: [2, 3], range: [0.5, 4]}, x: {shape: [], range: [0.1, 0.9]}}

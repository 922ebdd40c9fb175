category: math
imports:
  kernels: opwright.kernels.math.incomplete_gamma
  rules: opwright.rules.math.incomplete_gamma
  special: scipy.special
shared:
  - &binary
    inputs:
      a: {type: T, description: "The shape of the gamma distribution, which must be positive."}
      x: {type: T, description: The point at which the distribution is split.}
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
  Igamma:
    <<: *incomplete
    summary: Gives the chance that a gamma variable of shape `a` and unit scale is below `x`.
    description: |
      This is `P(a, x)`, the regularized incomplete gamma function. The inputs broadcast. The result is
      NaN unless `a > 0` and `x >= 0`.

      $$P(a, x) = \frac{1}{\Gamma(a)} \int_0^x t^{a-1} e^{-t} \, dt$$
    references: ["NIST Digital Library of Mathematical Functions, section 8.2, https://dlmf.nist.gov/8.2"]
    kernel: special.gammainc(kernels.require_positive(a), x)
    derivative:
      a: rules.igamma_by_shape(a, x)
      x: rules.gamma_density(a, x)
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [0.0, 0.632120559]}

  Igammac:
    <<: *incomplete
    summary: Gives the chance that a gamma variable of shape `a` and unit scale is above `x`.
    description: It is `1 - Igamma(a, x)`, and stays accurate far into the upper tail. The inputs broadcast.
    kernel: special.gammaincc(kernels.require_positive(a), x)
    derivative:
      a: -rules.igamma_by_shape(a, x)
      x: -rules.gamma_density(a, x)
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [1.0, 0.367879441]}

  IgammaGradA:
    <<: *binary
    summary: Tells how fast `Igamma` changes with its shape `a`.
    description: The inputs broadcast. Its own derivative by `a` has no closed form, and comes from differences, to about eight digits.
    kernel: kernels.igamma_by_shape(a, x)
    derivative:
      a: rules.igamma_by_shape_twice(a, x)
      x: MulNoNan(Xlogy(1, x) - Digamma(a), rules.gamma_density(a, x))
    examples:
      - {args: {a: 1.0, x: [0.0, 1.0]}, returns: [0.0, -0.431729711]}

  Betainc:
    <<: *binary
    summary: Gives the chance that a beta variable of shapes `a` and `b` is below `x`.
    description: |
      This is the regularized incomplete beta function. The result is NaN unless both shapes are
      positive and `x` is from 0 to 1. Only `x` has a gradient.

      $$I_x(a, b) = \frac{1}{B(a, b)} \int_0^x t^{a-1} (1 - t)^{b-1} \, dt$$
    references: ["NIST Digital Library of Mathematical Functions, section 8.17, https://dlmf.nist.gov/8.17"]
    inputs:
      a: {type: T, description: The first shape of the beta distribution.}
      b: {type: T, description: The second shape.}
      x: {type: T, description: "The point at which the distribution is split, from 0 to 1."}
    requires:
      rank(a) == 0 or rank(b) == 0 or shape(a) == shape(b): &one_shape the inputs that are not scalars must have one shape
      rank(a) == 0 or rank(x) == 0 or shape(a) == shape(x): *one_shape
      rank(b) == 0 or rank(x) == 0 or shape(b) == shape(x): *one_shape
    kernel: special.betainc(kernels.require_positive(a), kernels.require_positive(b), x)
    derivative:
      x: rules.beta_density(a, b, x)
    examples:
      - {args: {a: 2.0, b: 1.0, x: [0.5, 1.0]}, returns: [0.25, 1.0]}
    samples:
      - {a: {shape: [3], range: [0.5, 4]}, b: {shape: [3], range: [0.5, 4]}, x: {shape: [3], range: [0.1, 0.9]}}
      - {a: {shape: [], range: [0.5, 4]}, b: {shape: [2, 3], range: [0.5, 4]}, x: {shape: [], range: [0.1, 0.9]}}

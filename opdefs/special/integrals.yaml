category: special
imports:
  asymptotics: opwright.kernels.shared.asymptotics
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
ops:
  Dawsn:
    <<: *unary
    summary: Computes Dawson's integral of each element.
    description: It is `exp(-x**2)` times the integral of `exp(t**2)` from 0 to `x`.
    kernel: interpolation.tabulated(special.dawsn, x)
    derivative:
      x: slopes.dawson(x)
    numpy: scipy.special.dawsn
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.538079507]}

  Expint:
    <<: *unary
    summary: Computes the exponential integral, `Ei(x)`, of each element.
    description: It is the principal value of the integral of `exp(t) / t` up to `x`. It is minus infinity at zero, and NaN below.
    kernel: interpolation.tabulated(asymptotics.exponential_integral, x)
    derivative:
      x: slopes.exponential_integral(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [1.895117816, 4.954234356]}
    samples:
      - {x: {range: [0.5, 3]}}

  FresnelCos:
    <<: *unary
    summary: Computes the Fresnel cosine integral of each element.
    description: It is the integral of `cos(π * t**2 / 2)` from 0 to `x`, and tends to ±0.5.
    kernel: interpolation.tabulated(asymptotics.fresnel_cos, x)
    derivative:
      x: slopes.fresnel_cos(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.7798934]}

  FresnelSin:
    <<: *unary
    summary: Computes the Fresnel sine integral of each element.
    description: It is the integral of `sin(π * t**2 / 2)` from 0 to `x`, and tends to ±0.5.
    kernel: interpolation.tabulated(asymptotics.fresnel_sin, x)
    derivative:
      x: slopes.fresnel_sin(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.438259147]}

  Spence:
    <<: *unary
    summary: Computes Spence's function, the dilogarithm of `1 - x`, of each element.
    description: It is the integral of `log(t) / (1 - t)` from 1 to `x`, and is NaN for negative `x`.
    kernel: interpolation.tabulated(asymptotics.spence, x)
    derivative:
      x: slopes.spence(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.644934067, 0.0]}
    samples:
      - {x: {range: [0.3, 3]}}

category: special
imports:
  kernels: opwright.kernels.special.integrals
  rules: opwright.rules.special.integrals
  special: scipy.special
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
    kernel: special.dawsn(x)
    derivative:
      x: rules.dawson_derivative(x)
    numpy: scipy.special.dawsn
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.538079507]}

  Expint:
    <<: *unary
    summary: Computes the exponential integral, `Ei(x)`, of each element.
    description: It is the principal value of the integral of `exp(t) / t` up to `x`. It is minus infinity at zero, and NaN below.
    kernel: kernels.exponential_integral(x)
    derivative:
      x: rules.expint_derivative(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [1.895117816, 4.954234356]}
    samples:
      - {x: {range: [0.5, 3]}}

  FresnelCos:
    <<: *unary
    summary: Computes the Fresnel cosine integral of each element.
    description: It is the integral of `cos(π * t**2 / 2)` from 0 to `x`, and tends to ±0.5.
    kernel: kernels.fresnel_cos(x)
    derivative:
      x: rules.fresnel_cos_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.7798934]}

  FresnelSin:
    <<: *unary
    summary: Computes the Fresnel sine integral of each element.
    description: It is the integral of `sin(π * t**2 / 2)` from 0 to `x`, and tends to ±0.5.
    kernel: kernels.fresnel_sin(x)
    derivative:
      x: rules.fresnel_sin_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.438259147]}

  Spence:
    <<: *unary
    summary: Computes Spence's function, the dilogarithm of `1 - x`, of each element.
    description: It is the integral of `log(t) / (1 - t)` from 1 to `x`, and is NaN for negative `x`.
    kernel: kernels.spence(x)
    derivative:
      x: rules.spence_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.644934067, 0.0]}
    samples:
      - {x: {range: [0.3, 3]}}

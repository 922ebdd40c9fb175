category: special
imports:
  kernels: opwright.kernels.special.integrals
  piecewise: opwright.kernels.shared.piecewise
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
    description: |
      $$F(x) = e^{-x^2} \int_0^x e^{t^2} \, dt$$
    references: ["NIST Digital Library of Mathematical Functions, section 7.2, https://dlmf.nist.gov/7.2"]
    kernel: special.dawsn(x)
    derivative:
      x: rules.dawson_derivative(x)
    numpy: scipy.special.dawsn
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.538079507]}

  Expint:
    <<: *unary
    summary: Computes the exponential integral, `Ei(x)`, of each element.
    description: It is the principal value of $\int_{-\infty}^x e^t / t \, dt$. It is minus infinity at zero, and NaN below.
    references: ["NIST Digital Library of Mathematical Functions, section 6.2, https://dlmf.nist.gov/6.2"]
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
    description: It is $\int_0^x \cos(\pi t^2 / 2) \, dt$, and tends to ±0.5.
    references: ["NIST Digital Library of Mathematical Functions, section 7.2, https://dlmf.nist.gov/7.2"]
    kernel: kernels.fresnel(x)[1]
    derivative:
      x: rules.fresnel_cos_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.7798934]}

  FresnelSin:
    <<: *unary
    summary: Computes the Fresnel sine integral of each element.
    description: It is $\int_0^x \sin(\pi t^2 / 2) \, dt$, and tends to ±0.5.
    references: ["NIST Digital Library of Mathematical Functions, section 7.2, https://dlmf.nist.gov/7.2"]
    kernel: kernels.fresnel(x)[0]
    derivative:
      x: rules.fresnel_sin_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.438259147]}

  Spence:
    <<: *unary
    summary: Computes Spence's function, the dilogarithm of `1 - x`, of each element.
    description: It is $\int_1^x \log(t) / (1 - t) \, dt$, and is NaN for negative `x`.
    references: ["NIST Digital Library of Mathematical Functions, section 25.12, https://dlmf.nist.gov/25.12"]
    kernel: piecewise.patch_where(special.spence(x), x == np.inf, np.negative, x)
    derivative:
      x: rules.spence_derivative(x)
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.644934067, 0.0]}
    samples:
      - {x: {range: [0.3, 3]}}

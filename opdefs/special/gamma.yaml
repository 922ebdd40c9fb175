# The gamma and beta functions of `scipy.special` that TensorFlow lacks.
category: special
imports:
  rules: opwright.rules.special.gamma
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
    samples:
      - {x: {range: [0.5, 4]}}
      - {x: {range: [-0.8, -0.2]}}
  - &of_two_shapes
    <<: *unary
    inputs: {a: T, b: T}
    samples:
      - {a: &positive {range: [0.5, 4]}, b: *positive}
  - &probability {range: [0.1, 0.9]}
  - &gamma_quantile
    <<: *unary
    inputs:
      a: {type: T, description: The shape of the gamma distribution.}
      p: &chance {type: T, description: A probability.}
    outputs:
      x: {type: T, description: "The quantile, in the shape that the inputs broadcast to."}
    samples:
      - {a: *positive, p: *probability}
  - &first_shape {type: T, description: The first shape of the beta distribution.}
  - &second_shape {type: T, description: The second shape.}
  - &freedom {type: T, description: The degrees of freedom.}
ops:
  Gamma:
    <<: *unary
    summary: Computes the gamma function, which is $(x - 1)!$ for a positive integer.
    kernel: special.gamma(x)
    derivative:
      x: y * Digamma(x)
    numpy: scipy.special.gamma
    examples:
      - {args: {x: [1.0, 5.0]}, returns: [1.0, 24.0]}
  ReciprocalGamma:
    <<: *unary
    summary: Computes $1 / \Gamma(x)$, which is smooth and zero at the poles of the gamma function.
    kernel: special.rgamma(x)
    derivative:
      x: rules.reciprocal_gamma_derivative(x)
    numpy: scipy.special.rgamma
    examples:
      - {args: {x: [-1.0, 3.0]}, returns: [0.0, 0.5]}
  GammaSign:
    <<: *unary
    summary: Gives the sign of the gamma function, which `Lgamma` leaves out.
    kernel: special.gammasgn(x)
    gradient: none
    numpy: scipy.special.gammasgn
    examples:
      - {args: {x: [-0.5, 0.5]}, returns: [-1.0, 1.0]}
  Beta:
    <<: *of_two_shapes
    summary: Computes the beta function, $\Gamma(a) \Gamma(b) / \Gamma(a + b)$.
    kernel: special.beta(a, b)
    derivative:
      a: y * (Digamma(a) - Digamma(a + b))
      b: y * (Digamma(b) - Digamma(a + b))
    numpy: scipy.special.beta
    examples:
      - {args: {a: 1.0, b: [2.0, 4.0]}, returns: [0.5, 0.25]}
  LogBeta:
    <<: *of_two_shapes
    summary: Takes the logarithm of the absolute value of the beta function, without overflow.
    kernel: special.betaln(a, b)
    derivative:
      a: Digamma(a) - Digamma(a + b)
      b: Digamma(b) - Digamma(a + b)
    numpy: scipy.special.betaln
    examples:
      - {args: {a: 1.0, b: [1.0, 2.0]}, returns: [0.0, -0.693147181]}
  Pochhammer:
    <<: *of_two_shapes
    summary: Computes the rising factorial, $\Gamma(a + b) / \Gamma(a)$.
    inputs:
      a: {type: T, description: The first factor.}
      b: {type: T, description: "The number of factors, which need not be whole."}
    kernel: special.poch(a, b)
    derivative:
      a: y * (Digamma(a + b) - Digamma(a))
      b: y * Digamma(a + b)
    numpy: scipy.special.poch
    examples:
      - {args: {a: 3.0, b: [1.0, 2.0]}, returns: [3.0, 12.0]}
  BinomialCoefficient:
    <<: *unary
    summary: Counts the ways to choose `k` of `n` things, and extends that count to real numbers.
    inputs:
      n: {type: T, description: The number of things to choose from.}
      k: {type: T, description: The number of things that are chosen.}
    kernel: special.binom(n, k)
    derivative:
      n: y * (Digamma(n + 1) - Digamma(n - k + 1))
      k: y * (Digamma(n - k + 1) - Digamma(k + 1))
    numpy: scipy.special.binom
    examples:
      - {args: {n: 4.0, k: [1.0, 2.0]}, returns: [4.0, 6.0]}
    samples:
      - {n: {range: [4, 8]}, k: *positive}
  IgammaInverse:
    <<: *gamma_quantile
    summary: Finds the `x` at which `Igamma(a, x)` is `p`.
    kernel: special.gammaincinv(a, p)
    derivative:
      a: -rules.igamma_by_shape(a, x) / rules.gamma_density(a, x)
      p: Reciprocal(rules.gamma_density(a, x))
    numpy: scipy.special.gammaincinv
    examples:
      - {args: {a: 1.0, p: [0.0, 0.5]}, returns: [0.0, 0.693147181]}
  IgammacInverse:
    <<: *gamma_quantile
    summary: Finds the `x` at which `Igammac(a, x)` is `p`.
    kernel: special.gammainccinv(a, p)
    derivative:
      a: -rules.igamma_by_shape(a, x) / rules.gamma_density(a, x)
      p: -Reciprocal(rules.gamma_density(a, x))
    numpy: scipy.special.gammainccinv
    examples:
      - {args: {a: 1.0, p: [1.0, 0.5]}, returns: [0.0, 0.693147181]}
  IncompleteBeta:
    <<: *unary
    summary: Is `Betainc`, but broadcasts, and has derivatives by its shapes.
    description: Those have no closed form, and come from differences, to about ten digits.
    inputs: {a: *first_shape, b: *second_shape, x: T}
    kernel: special.betainc(a, b, x)
    derivative:
      a: rules.incomplete_beta_by_first_shape(a, b, x)
      b: rules.incomplete_beta_by_second_shape(a, b, x)
      x: rules.beta_density(a, b, x)
    numpy: scipy.special.betainc
    examples:
      - {args: {a: 2.0, b: 1.0, x: [0.5, 1.0]}, returns: [0.25, 1.0]}
    samples:
      - {a: *positive, b: *positive, x: *probability}
  IncompleteBetaInverse:
    <<: *unary
    summary: Finds the `x` at which `IncompleteBeta(a, b, x)` is `p`.
    inputs: {a: *first_shape, b: *second_shape, p: *chance}
    outputs:
      x: {type: T, description: "The quantile, in the shape that the inputs broadcast to."}
    kernel: special.betaincinv(a, b, p)
    derivative:
      a: -rules.incomplete_beta_by_first_shape(a, b, x) / rules.beta_density(a, b, x)
      b: -rules.incomplete_beta_by_second_shape(a, b, x) / rules.beta_density(a, b, x)
      p: Reciprocal(rules.beta_density(a, b, x))
    numpy: scipy.special.betaincinv
    examples:
      - {args: {a: 2.0, b: 1.0, p: [0.25, 1.0]}, returns: [0.5, 1.0]}
    samples:
      - {a: {range: [1, 4]}, b: {range: [1, 4]}, p: *probability}
  StudentCdf:
    <<: *unary
    summary: Gives the chance that a variable with Student's distribution is below `t`.
    description: The derivative by `df` has no closed form, and comes from differences, to about ten digits.
    inputs:
      df: *freedom
      t: {type: T, description: The point at which the distribution is split.}
    kernel: special.stdtr(df, t)
    derivative:
      df: rules.student_cdf_by_freedom(df, t)
      t: Exp(rules.student_log_density(df, t))
    numpy: scipy.special.stdtr
    examples:
      - {args: {df: 1.0, t: [0.0, 1.0]}, returns: [0.5, 0.75]}
    samples:
      - {df: *positive}
  StudentQuantile:
    <<: *unary
    summary: Finds the `t` at which `StudentCdf(df, t)` is `p`.
    inputs: {df: *freedom, p: *chance}
    outputs:
      t: {type: T, description: "The quantile, in the shape that the inputs broadcast to."}
    kernel: special.stdtrit(df, p)
    derivative:
      df: -rules.student_cdf_by_freedom(df, t) * Exp(-rules.student_log_density(df, t))
      p: Exp(-rules.student_log_density(df, t))
    numpy: scipy.special.stdtrit
    examples:
      - {args: {df: 1.0, p: [0.25, 0.75]}, returns: [-1.0, 1.0]}
    samples:
      - {df: {range: [2, 5]}, p: *probability}

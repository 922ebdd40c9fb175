# The functions of `scipy.special` that are built on exponentials and logarithms.
category: special
imports:
  rules: opwright.rules.special.exponentials
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
    samples:
      - {x: &positive {range: [0.5, 3]}}
  - &divergence
    <<: *unary
    inputs:
      p: {type: T, description: "The probabilities, or other weights, that are measured."}
      q: {type: T, description: Those that they are measured against. The two broadcast.}
    samples:
      - {p: *positive, q: *positive}
  - &power_transform
    <<: *unary
    inputs:
      x: T
      power: {type: T, description: The exponent $\lambda$.}
    samples:
      - {x: *positive}
  - &inverse_power_transform
    <<: *power_transform
    samples:
      - {x: {range: [-0.6, 0.6]}, power: {range: [-1, 1]}}
ops:
  Entropy:
    <<: *unary
    summary: Computes $-x \log x$, which is zero at zero and minus infinity below.
    kernel: special.entr(x)
    derivative:
      x: -1 - Log(x)
    numpy: scipy.special.entr
    examples:
      - {args: {x: [0.0, 0.5]}, returns: [0.0, 0.34657359]}
  RelativeEntropy:
    <<: *divergence
    summary: Computes $p \log(p / q)$, which is zero where `p` is, and infinite for negative inputs.
    kernel: special.rel_entr(p, q)
    derivative:
      p: Log(p) - Log(q) + 1
      q: -Xdivy(p, q)
    numpy: scipy.special.rel_entr
    examples:
      - {args: {p: [0.0, 1.0], q: 0.5}, returns: [0.0, 0.693147181]}
  KlDivergence:
    <<: *divergence
    summary: Computes $p \log(p / q) - p + q$, which is never negative.
    kernel: special.kl_div(p, q)
    derivative:
      p: Log(p) - Log(q)
      q: 1 - Xdivy(p, q)
    numpy: scipy.special.kl_div
    examples:
      - {args: {p: [0.0, 1.0], q: 0.5}, returns: [0.5, 0.193147181]}
  Exprel:
    <<: *unary
    summary: Computes $(e^x - 1) / x$, which is 1 at zero.
    kernel: special.exprel(x)
    derivative:
      x: rules.exprel_derivative(x)
    numpy: scipy.special.exprel
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 1.718281828]}
  Boxcox:
    <<: *power_transform
    summary: Computes the Box-Cox transform, $(x^\lambda - 1) / \lambda$, which is $\log x$ for a power of zero.
    kernel: special.boxcox(x, power)
    derivative:
      x: Pow(x, power - 1)
      power: Square(Log(x)) * rules.exprel_derivative(power * Log(x))
    numpy: scipy.special.boxcox
    examples:
      - {args: {x: 4.0, power: [0.0, 0.5]}, returns: [1.386294361, 2.0]}
  Boxcox1p:
    <<: *power_transform
    summary: Computes `Boxcox(1 + x, power)`, accurately for small `x`.
    kernel: special.boxcox1p(x, power)
    derivative:
      x: Pow(1 + x, power - 1)
      power: Square(Log1p(x)) * rules.exprel_derivative(power * Log1p(x))
    numpy: scipy.special.boxcox1p
    examples:
      - {args: {x: 3.0, power: [0.0, 0.5]}, returns: [1.386294361, 2.0]}
  BoxcoxInverse:
    <<: *inverse_power_transform
    summary: Undoes `Boxcox`.
    kernel: special.inv_boxcox(x, power)
    derivative:
      x: Pow(y, 1 - power)
      power: -Pow(y, 1 - power) * Square(Log(y)) * rules.exprel_derivative(power * Log(y))
    numpy: scipy.special.inv_boxcox
    examples:
      - {args: {x: [0.0, 2.0], power: 0.5}, returns: [1.0, 4.0]}
  Boxcox1pInverse:
    <<: *inverse_power_transform
    summary: Undoes `Boxcox1p`.
    kernel: special.inv_boxcox1p(x, power)
    derivative:
      x: Pow(1 + y, 1 - power)
      power: -Pow(1 + y, 1 - power) * Square(Log1p(y)) * rules.exprel_derivative(power * Log1p(y))
    numpy: scipy.special.inv_boxcox1p
    examples:
      - {args: {x: [0.0, 2.0], power: 0.5}, returns: [0.0, 3.0]}
  Exp1:
    <<: *unary
    summary: Computes the exponential integral $E_1(x) = \int_x^\infty e^{-t} / t \, dt$.
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    kernel: special.exp1(x)
    derivative:
      x: -Exp(-x) / x
    numpy: scipy.special.exp1
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [0.219383934, 0.048900511]}
  Expn:
    <<: *unary
    summary: Computes the exponential integral $E_n(x) = \int_1^\infty e^{-x t} / t^n \, dt$.
    inputs:
      n: {type: int64, description: "The order, from zero."}
      x: T
    kernel: special.expn(n, x).astype(x.dtype)
    derivative:
      x: -Expn(Maximum(n - 1, 0), x) * (1 + Cast(Equal(n, 0), T) / SelectV2(Equal(n, 0), x, 1))
    samples:
      - {n: [0, 1, 3], x: {shape: [2, 3], range: [0.5, 3]}}
    examples:
      - {args: {n: [1, 2], x: 1.0}, returns: [0.219383934, 0.148495507]}
  SineCosineIntegrals:
    <<: *unary
    summary: Computes the integrals of $\sin(t) / t$ from zero to `x`, and of $\cos(t) / t$ from infinity to `|x|`.
    outputs:
      si: {type: T, description: "The sine integral, shaped like `x`."}
      ci: {type: T, description: "The cosine integral, shaped like `x`."}
    kernel: special.sici(x)
    gradient:
      x: |
        of_sine = grad.si * np.sinc(x / pi)
        of_sine + grad.ci * np.cos(x) / x if used(grad.ci) else of_sine
    numpy: scipy.special.sici
    examples:
      - {args: {x: 1.0}, returns: [0.94608307, 0.337403923]}
  LambertW:
    <<: *unary
    summary: Solves $y e^y = x$ for `y`, on one branch of the solution.
    inputs: {x: complex128}
    outputs: {y: complex128}
    attrs:
      branch: {type: int, default: 0, description: "Which branch to take; 0 is the principal one."}
      tolerance: {type: float, default: 1e-8, description: The relative step at which the iteration stops.}
    kernel: special.lambertw(x, branch, tolerance)
    derivative:
      x: Exp(-y) / (1 + y)
    examples:
      - {args: {x: [0j, 1+0j]}, returns: [0j, 0.56714329+0j]}
    samples:
      - {x: *positive, tolerance: 1e-8}

# The Bessel functions of any order in `scipy.special`, for real arguments.
category: special
imports:
  rules: opwright.rules.special.bessel_orders
  special: scipy.special
shared:
  - &cylindrical
    description: The derivative by the order has no closed form, and comes from differences, to about ten digits.
    inputs:
      v: {type: T, description: The order.}
      x: T
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
    samples:
      - {v: {range: [-2, 2]}, x: {range: [1, 4]}}
  - &spherical
    inputs:
      n: {type: int64, description: "The order, from zero."}
      x: float64
    outputs: {y: float64}
    traits: [elementwise, costly, quiet, extension]
    samples:
      - {n: [0, 1, 3], x: {shape: [2, 3], range: [1, 4]}}
ops:
  BesselJv:
    <<: *cylindrical
    summary: Computes the Bessel function of the first kind, of order `v`.
    kernel: special.jv(v, x)
    derivative:
      v: rules.by_order(special.jv, v, x)
      x: (BesselJv(v - 1, x) - BesselJv(v + 1, x)) / 2
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [0.765197687, 0.240297839]}
  BesselYv:
    <<: *cylindrical
    summary: Computes the Bessel function of the second kind, of order `v`.
    kernel: special.yv(v, x)
    derivative:
      v: rules.by_order(special.yv, v, x)
      x: (BesselYv(v - 1, x) - BesselYv(v + 1, x)) / 2
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [0.088256964, -1.102495575]}
  BesselIv:
    <<: *cylindrical
    summary: Computes the modified Bessel function of the first kind, of order `v`.
    kernel: special.iv(v, x)
    derivative:
      v: rules.by_order(special.iv, v, x)
      x: (BesselIv(v - 1, x) + BesselIv(v + 1, x)) / 2
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [1.266065878, 0.293525326]}
  BesselKv:
    <<: *cylindrical
    summary: Computes the modified Bessel function of the second kind, of order `v`.
    kernel: special.kv(v, x)
    derivative:
      v: rules.by_order(special.kv, v, x)
      x: -(BesselKv(v - 1, x) + BesselKv(v + 1, x)) / 2
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [0.421024438, 0.922137009]}
  BesselIve:
    <<: *cylindrical
    summary: Computes `exp(-|x|) * BesselIv(v, x)`, which does not overflow.
    kernel: special.ive(v, x)
    derivative:
      v: rules.by_order(special.ive, v, x)
      x: (BesselIve(v - 1, x) + BesselIve(v + 1, x)) / 2 - Sign(x) * y
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [0.465759608, 0.107981933]}
  BesselKve:
    <<: *cylindrical
    summary: Computes `exp(x) * BesselKv(v, x)`, which does not underflow.
    kernel: special.kve(v, x)
    derivative:
      v: rules.by_order(special.kve, v, x)
      x: y - (BesselKve(v - 1, x) + BesselKve(v + 1, x)) / 2
    examples:
      - {args: {v: [0.0, 1.5], x: 1.0}, returns: [1.14446308, 2.506628275]}
  Hankel:
    summary: Computes the Hankel function of order `v`, an outgoing or an incoming cylindrical wave.
    description: Only `z` has a gradient.
    inputs:
      v: {type: float64, description: The order.}
      z: complex128
    outputs: {y: complex128}
    attrs:
      kind: {type: int, allowed: [1, 2], default: 1, description: "1 gives $J_v + i Y_v$, and 2 gives $J_v - i Y_v$."}
    traits: [elementwise, costly, quiet, extension]
    kernel: special.hankel1(v, z) if kind == 1 else special.hankel2(v, z)
    derivative:
      z: (Hankel(v - 1, z, kind) - Hankel(v + 1, z, kind)) / 2
    samples:
      - {v: [0.0, 1.0, 2.5], z: {shape: [2, 3], range: [1, 4]}}
    examples:
      - {args: {v: 0.0, z: [1+0j]}, returns: [0.765197687+0.088256964j]}
  SphericalBesselJ:
    <<: *spherical
    summary: Computes the spherical Bessel function of the first kind, of order `n`.
    kernel: special.spherical_jn(n, x)
    derivative:
      x: rules.spherical_derivative(n, SphericalBesselJ(Maximum(n - 1, 0), x), SphericalBesselJ(n + 1, x), 1, -1)
    examples:
      - {args: {n: [0, 1], x: 1.0}, returns: [0.841470985, 0.301168679]}
  SphericalBesselY:
    <<: *spherical
    summary: Computes the spherical Bessel function of the second kind, of order `n`.
    kernel: special.spherical_yn(n, x)
    derivative:
      x: rules.spherical_derivative(n, SphericalBesselY(Maximum(n - 1, 0), x), SphericalBesselY(n + 1, x), 1, -1)
    examples:
      - {args: {n: [0, 1], x: 1.0}, returns: [-0.540302306, -1.381773291]}
  SphericalBesselI:
    <<: *spherical
    summary: Computes the modified spherical Bessel function of the first kind, of order `n`.
    kernel: special.spherical_in(n, x)
    derivative:
      x: rules.spherical_derivative(n, SphericalBesselI(Maximum(n - 1, 0), x), SphericalBesselI(n + 1, x), 1, 1)
    examples:
      - {args: {n: [0, 1], x: 1.0}, returns: [1.175201194, 0.367879441]}
  SphericalBesselK:
    <<: *spherical
    summary: Computes the modified spherical Bessel function of the second kind, of order `n`.
    kernel: special.spherical_kn(n, x)
    derivative:
      x: rules.spherical_derivative(n, SphericalBesselK(Maximum(n - 1, 0), x), SphericalBesselK(n + 1, x), -1, -1)
    examples:
      - {args: {n: [0, 1], x: 1.0}, returns: [0.577863675, 1.15572735]}
  Airy:
    summary: Computes both Airy functions, the solutions of $y'' = x y$, and their derivatives.
    inputs: {x: T}
    outputs:
      ai: {type: T, description: The solution that decays for positive `x`.}
      ai_slope: {type: T, description: The derivative of `ai`.}
      bi: {type: T, description: The solution that grows for positive `x`.}
      bi_slope: {type: T, description: The derivative of `bi`.}
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
    kernel: special.airy(x)
    gradient:
      x: rules.airy_gradient(grad, x, ai, ai_slope, bi, bi_slope)
    numpy: scipy.special.airy
    examples:
      - {args: {x: 0.0}, returns: [0.355028054, -0.258819404, 0.614926627, 0.448288357]}

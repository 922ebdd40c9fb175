category: special
imports:
  kernels: opwright.kernels.special.bessel
  piecewise: opwright.kernels.shared.piecewise
  rules: opwright.rules.special.bessel
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, costly, quiet, widen, thread_safe]
  - &singular
    <<: *unary
    samples:
      - {x: {range: [0.5, 4]}}
ops:
  BesselI0:
    <<: *unary
    summary: Computes the modified Bessel function of the first kind, of order zero.
    description: It is even, and grows like `exp(|x|)`; `BesselI0e` leaves that factor out.
    kernel: kernels.undo_scaling(special.i0e(x), x)
    derivative:
      x: BesselI1(x)
    numpy: scipy.special.i0
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 1.266065878]}

  BesselI1:
    <<: *unary
    summary: Computes the modified Bessel function of the first kind, of order one.
    description: It is odd, and grows like `exp(|x|)`; `BesselI1e` leaves that factor out.
    kernel: kernels.undo_scaling(special.i1e(x), x)
    derivative:
      x: rules.i1_derivative(x)
    numpy: scipy.special.i1
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.565159104]}

  BesselI0e:
    <<: *unary
    summary: Computes `exp(-|x|) * BesselI0(x)`.
    description: It is at most one, so it never overflows.
    kernel: special.i0e(x)
    derivative:
      x: rules.i0e_derivative(x)
    numpy: scipy.special.i0e
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 0.465759608]}

  BesselI1e:
    <<: *unary
    summary: Computes `exp(-|x|) * BesselI1(x)`.
    description: It is smaller than a quarter, so it never overflows.
    kernel: special.i1e(x)
    derivative:
      x: rules.i1e_derivative(x)
    numpy: scipy.special.i1e
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.207910415]}

  BesselJ0:
    <<: *unary
    summary: Computes the Bessel function of the first kind, of order zero.
    description: It is even, and oscillates toward zero.
    kernel: piecewise.patch_where(special.j0(x), np.isinf(x), np.zeros_like, x)
    derivative:
      x: -BesselJ1(x)
    numpy: scipy.special.j0
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 0.765197687]}

  BesselJ1:
    <<: *unary
    summary: Computes the Bessel function of the first kind, of order one.
    description: It is odd, and oscillates toward zero.
    kernel: piecewise.patch_where(special.j1(x), np.isinf(x), np.zeros_like, x)
    derivative:
      x: rules.j1_derivative(x)
    numpy: scipy.special.j1
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.440050586]}

  BesselK0:
    <<: *singular
    summary: Computes the modified Bessel function of the second kind, of order zero.
    description: It is infinite at zero, NaN below, and decays like `exp(-x)`.
    kernel: special.k0(x)
    derivative:
      x: -BesselK1(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [0.421024438, 0.113893873]}

  BesselK1:
    <<: *singular
    summary: Computes the modified Bessel function of the second kind, of order one.
    description: It is infinite at zero, NaN below, and decays like `exp(-x)`.
    kernel: special.k1(x)
    derivative:
      x: -(BesselK0(x) + y / x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [0.60190723, 0.139865882]}

  BesselK0e:
    <<: *singular
    summary: Computes `exp(x) * BesselK0(x)`.
    description: It is infinite at zero and NaN below, and does not underflow for large `x`.
    kernel: special.k0e(x)
    derivative:
      x: rules.k0e_derivative(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [1.14446308, 0.841568215]}

  BesselK1e:
    <<: *singular
    summary: Computes `exp(x) * BesselK1(x)`.
    description: It is infinite at zero and NaN below, and does not underflow for large `x`.
    kernel: special.k1e(x)
    derivative:
      x: rules.k1e_derivative(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [1.636153486, 1.033476847]}

  BesselY0:
    <<: *singular
    summary: Computes the Bessel function of the second kind, of order zero.
    description: It is minus infinity at zero, NaN below, and oscillates toward zero above.
    kernel: piecewise.patch_where(special.y0(x), x == np.inf, np.zeros_like, x)
    derivative:
      x: -BesselY1(x)
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [0.088256964, 0.510375673]}

  BesselY1:
    <<: *singular
    summary: Computes the Bessel function of the second kind, of order one.
    description: It is minus infinity at zero, NaN below, and oscillates toward zero above.
    kernel: piecewise.patch_where(special.y1(x), x == np.inf, np.zeros_like, x)
    derivative:
      x: BesselY0(SelectV2(x == 0, 1, x)) - y / x
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [-0.781212821, -0.107032432]}

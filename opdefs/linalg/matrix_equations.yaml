# The solvers of `scipy.linalg` that TensorFlow lacks. Each gradient solves an adjoint equation of the same kind.
category: linalg
imports:
  kernels: opwright.kernels.linalg.matrix_equations
  matrices: opwright.rules.shared.matrices
  rules: opwright.rules.linalg.matrix_equations
shared:
  - &T {type: dtype, allowed: [float32, float64, complex]}
  - &stable [[-2.0, 0.5, -0.3], [0.7, -3.0, 0.4], [0.2, 0.6, -1.5]]
  - &banded
    outputs:
      x: {type: T, description: "The solutions as columns, in the shape of `rhs`."}
    traits: [batchwise, quiet, extension]
    shape: shape(rhs)
  - &rhs {type: T, description: "The right-hand sides as columns, `[..., n, k]`."}
  - &band_conditions
    rank(bands) >= 2 and rank(rhs) >= 2: both inputs need at least two axes
    shape(bands)[:-2] == shape(rhs)[:-2]: both inputs must have the same leading axes
    shape(bands)[-1] == shape(rhs)[-2]: the bands need a column for each row of `rhs`
ops:
  SylvesterSolve:
    summary: Solves `a @ x + x @ b = q`.
    description: Leading axes hold separate equations, and do not broadcast.
    inputs:
      a: {type: T, description: "The matrix that multiplies from the left, `[..., m, m]`."}
      b: {type: T, description: "The matrix that multiplies from the right, `[..., n, n]`."}
      q: {type: T, description: "The right-hand side, `[..., m, n]`."}
    outputs:
      x: {type: T, description: "The solution, in the shape of `q`."}
    attrs: {T: *T}
    traits: [batchwise, quiet, extension]
    requires:
      rank(q) >= 2: q needs at least two axes
      shape(a) == shape(q)[:-1] + (shape(q)[-2],): a must be square, with as many rows as `q`
      shape(b) == shape(q)[:-2] + (shape(q)[-1], shape(q)[-1]): b must be square, with as many columns as `q`
    shape: shape(q)
    kernel: kernels.solve_sylvester(a, b, q)
    gradient:
      a, b, q: |
        of_q = SylvesterSolve(matrices.adjoint(a), matrices.adjoint(b), grad)
        -BatchMatMulV2(of_q, x, adj_y=True), -BatchMatMulV2(x, of_q, adj_x=True), of_q
    examples:
      - {args: {a: [[1.0]], b: [[3.0]], q: [[2.0]]}, returns: [[0.5]]}
    samples:
      - {a: *stable, b: [[-1.0, 2.0], [-0.5, -1.0]], q: {shape: [3, 2]}}
  RiccatiSolve:
    summary: Finds the stabilizing solution of an algebraic Riccati equation, as a linear-quadratic regulator needs.
    description: |
      In continuous time it is $A^T X + X A - X B R^{-1} B^T X + Q = 0$, and in discrete time
      $A^T X A - X - A^T X B (R + B^T X B)^{-1} B^T X A + Q = 0$. Only the symmetric parts of `q` and `r` count.
    inputs:
      a: {type: float64, description: "The dynamics, `[..., n, n]`."}
      b: {type: float64, description: "The effect of the controls, `[..., n, m]`."}
      q: {type: float64, description: "The cost of the state, `[..., n, n]`."}
      r: {type: float64, description: "The cost of the controls, `[..., m, m]`."}
    outputs:
      x: {type: float64, description: "The solution, `[..., n, n]`."}
    attrs:
      discrete: {type: bool, default: false, description: Whether time is discrete.}
    traits: [batchwise, quiet, extension]
    requires:
      rank(b) >= 2: b needs at least two axes
      shape(a) == shape(b)[:-1] + (shape(b)[-2],) and shape(q) == shape(a): a and q must be square, with as many rows as `b`
      shape(r) == shape(b)[:-2] + (shape(b)[-1], shape(b)[-1]): r must be square, with as many columns as `b`
    shape: shape(a)
    kernel: kernels.solve_riccati(a, b, q, r, discrete)
    gradient:
      a, b, q, r: rules.riccati_gradient(grad, a, b, r, x, discrete)
    examples:
      - {args: {a: [[0.0]], b: [[1.0]], q: [[4.0]], r: [[1.0]]}, returns: [[2.0]]}
    samples:
      - {a: [[0.5, 1.0], [-0.3, 0.2]], b: [[0.2], [1.0]], q: [[2.0, 0.3], [0.1, 1.0]], r: [[0.5]]}
  BandedSolve:
    <<: *banded
    summary: Solves a banded system, in time proportional to its size.
    inputs:
      bands:
        type: T
        description: "The diagonals from the highest down, `[..., below + above + 1, n]`. Each element is in its own column."
      rhs: *rhs
    attrs:
      below: {type: int, minimum: 0, description: How many diagonals lie below the main one.}
      above: {type: int, minimum: 0, description: How many lie above it.}
      T: *T
    requires:
      <<: *band_conditions
      shape(bands)[-2] == below + above + 1: the bands need a row for each diagonal
    kernel: kernels.solve_banded(bands, rhs, below, above)
    gradient:
      bands, rhs: rules.banded_gradient(grad, bands, x, below, above)
    examples:
      - {args: {bands: [[2.0, 4.0], [2.0, 0.0]], rhs: [[2.0], [10.0]], below: 1, above: 0}, returns: [[1.0], [2.0]]}
    samples:
      - bands: [[0.1, 0.2, 0.3, -0.4], [3.0, 4.0, -3.0, 2.0], [0.5, -0.6, 0.7, 0.1], [0.3, 0.2, 0.1, 0.4]]
        rhs: {shape: [4, 2]}
        below: 2
        above: 1
  DefiniteBandedSolve:
    <<: *banded
    summary: Solves a banded system that is Hermitian and positive definite.
    inputs:
      bands: {type: T, description: "The main diagonal and those below it, `[..., count, n]`. Each element is in its own column."}
      rhs: *rhs
    attrs: {T: *T}
    requires: *band_conditions
    kernel: kernels.solve_definite_banded(bands, rhs)
    gradient:
      bands, rhs: rules.definite_banded_gradient(grad, bands, x)
    examples:
      - {args: {bands: [[2.0, 2.0], [1.0, 0.0]], rhs: [[3.0], [3.0]]}, returns: [[1.0], [1.0]]}
    samples:
      - {bands: [[3.0, 4.0, 3.0, 2.0], [0.5, -0.6, 0.7, 0.1], [0.3, 0.2, 0.1, 0.4]], rhs: {shape: [4, 2]}}

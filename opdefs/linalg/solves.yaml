category: linalg
imports:
  solves: opwright.kernels.linalg.solves
  batches: opwright.rules.shared.batching
shared:
  - &T {type: dtype, allowed: [floating, complex]}
  - &adjoint {type: bool, default: false, description: Whether to use the conjugate transpose of `matrix`.}
  - &rhs {type: T, description: "The right-hand sides as columns, `[..., rows, k]`."}
  - &system
    inputs:
      matrix: {type: T, description: "A square matrix or a stack of them, `[..., rows, rows]`."}
      rhs: *rhs
    outputs:
      output: {type: T, description: "The solutions as columns, `[..., columns of the matrix, k]`."}
    traits: [batchwise, widen, quiet]
  - &invertible [[4.0, 0.5, -0.3], [0.7, -2.0, 0.4], [0.2, 0.6, 1.0]]
ops:
  MatrixSolve:
    <<: *system
    summary: Solves `matrix @ output = rhs`.
    description: Leading axes hold separate systems, and do not broadcast. An exactly singular matrix is an error.
    attrs: {adjoint: *adjoint, T: *T}
    requires:
      rank(matrix) >= 2 and shape(matrix)[-1] == shape(matrix)[-2]: the last two axes of `matrix` must form square matrices
      shape(matrix)[:-1] == shape(rhs)[:-1]: both inputs must have the same leading axes and number of rows
    shape: merge(shape(matrix)[:-1], shape(rhs)[:-1]) + (shape(rhs)[-1],)
    kernel: solves.solve(matrix, rhs, adjoint)
    gradient: opwright.rules.linalg.solves:solve_gradient
    examples:
      - {args: {matrix: [[1.0, 1.0], [1.0, -1.0]], rhs: [[3.0], [1.0]]}, returns: [[2.0], [1.0]]}
    samples:
      - {matrix: *invertible, rhs: {shape: [3, 2]}}
      - {matrix: {shape: [2, 1, 1], range: [1, 2]}, rhs: {shape: [2, 1, 3]}}

  MatrixTriangularSolve:
    <<: *system
    summary: Solves `matrix @ output = rhs` for a triangular matrix, by substitution.
    description: The other triangle is not read. Leading axes broadcast. A zero on the diagonal gives infinities or NaN.
    attrs:
      lower: {type: bool, default: true, description: Whether the lower or the upper triangle of `matrix` is read.}
      adjoint: *adjoint
      T: *T
    traits: [widen, quiet]
    requires:
      rank(matrix) >= 2 and rank(rhs) >= 2: both inputs need at least two axes
      shape(matrix)[-1] == shape(matrix)[-2]: the last two axes of `matrix` must form square matrices
      shape(matrix)[-2] == shape(rhs)[-2]: both inputs must have the same number of rows
      rank(matrix) == 2 or broadcasts(shape(matrix)[:-2], shape(rhs)[:-2]): the leading axes must broadcast
    shape: broadcast(shape(matrix)[:-2], shape(rhs)[:-2]) + shape(rhs)[-2:]
    kernel: solves.solve_triangular(matrix, rhs, lower, adjoint)
    gradient: opwright.rules.linalg.solves:triangular_solve_gradient
    batching: MatrixTriangularSolve(batches.align_rank(matrix, rank(rhs)), batches.align_rank(rhs, rank(matrix)), lower, adjoint)
    examples:
      - {args: {matrix: [[2.0, 0.0], [1.0, 1.0]], rhs: [[4.0], [5.0]]}, returns: [[2.0], [3.0]]}
    samples:
      - {matrix: {shape: [3, 3], range: [1, 2]}, rhs: {shape: [2, 3, 2]}}
      - {matrix: {shape: [2, 1, 2, 2], range: [1, 2]}, rhs: {shape: [2, 2, 1]}}

  MatrixSolveLs:
    <<: *system
    summary: Finds the `output` that brings `matrix @ output` closest to `rhs`.
    description: |
      It minimises the squared error plus `l2_regularizer` times the squared norm of `output`. Among equally good
      solutions it gives the one of least norm. Leading axes hold separate systems.
    inputs:
      matrix: {type: T, description: "A matrix or a stack of them, `[..., rows, columns]`."}
      rhs: *rhs
      l2_regularizer: {type: float64, description: A scalar that is not negative. It is ignored unless `fast` is true.}
    attrs:
      T: *T
      fast:
        type: bool
        default: true
        description: |
          Whether to solve the normal equations, which needs full rank or a regularizer, and loses twice as many
          digits. Otherwise the singular value decomposition is used.
    traits: [widen, quiet]
    requires:
      rank(matrix) >= 2: the matrix needs at least two axes
      shape(matrix)[:-1] == shape(rhs)[:-1]: both inputs must have the same leading axes and number of rows
      rank(l2_regularizer) == 0: l2_regularizer must be a scalar
    shape: merge(shape(matrix)[:-2], shape(rhs)[:-2]) + (shape(matrix)[-1], shape(rhs)[-1])
    kernel: solves.solve_least_squares(matrix, rhs, float(l2_regularizer), fast)
    gradient: opwright.rules.linalg.solves:least_squares_gradient
    examples:
      - {args: {matrix: [[1.0], [1.0]], rhs: [[1.0], [3.0]], l2_regularizer: 0.0}, returns: [[2.0]]}
    samples:
      - {matrix: {shape: [2, 4, 2]}, rhs: {shape: [2, 4, 1]}, l2_regularizer: 0.5}
      - {matrix: {shape: [2, 4]}, rhs: {shape: [2, 2]}, l2_regularizer: 0.25}

  TridiagonalMatMul:
    <<: *system
    summary: Multiplies a tridiagonal matrix, given by its diagonals, by `rhs`.
    description: Each diagonal has shape `[..., 1, rows]`, and its element `i` belongs to row `i` of the matrix.
    inputs:
      superdiag: {type: T, description: "The diagonal above the main one, `[..., 1, rows]`. Its last element is ignored."}
      maindiag: {type: T, description: "The main diagonal, `[..., 1, rows]`."}
      subdiag: {type: T, description: "The diagonal below the main one, `[..., 1, rows]`. Its first element is ignored."}
      rhs: {type: T, description: "The matrices to multiply, `[..., rows, k]`."}
    outputs:
      output: {type: T, description: "The product, in the shape of `rhs`."}
    attrs: {T: *T}
    requires:
      rank(rhs) >= 2: rhs needs at least two axes
      shape(maindiag) == shape(rhs)[:-2] + (1, shape(rhs)[-2]): a diagonal must be one row, with an element for each row of `rhs`
      shape(superdiag) == shape(maindiag) and shape(subdiag) == shape(maindiag): the three diagonals must have one shape
    shape: shape(rhs)
    kernel: solves.multiply_tridiagonal(superdiag, maindiag, subdiag, rhs)
    gradient: opwright.rules.linalg.solves:tridiagonal_product_gradient
    examples:
      - args: {superdiag: [[1.0, 0.0]], maindiag: [[2.0, 2.0]], subdiag: [[0.0, 3.0]], rhs: [[1.0], [10.0]]}
        returns: [[12.0], [23.0]]
    samples:
      - {superdiag: &band {shape: [2, 1, 3]}, maindiag: *band, subdiag: *band, rhs: {shape: [2, 3, 2]}}

  TridiagonalSolve:
    <<: *system
    summary: Solves a tridiagonal system, in time proportional to its size.
    description: Leading axes hold separate systems. A singular one gives NaN.
    inputs:
      diagonals:
        type: T
        description: |
          Shape `[..., 3, rows]`: the diagonals above, on and below the main one, each indexed by row.
          The last element of the first and the first element of the last are ignored.
      rhs: *rhs
    attrs:
      partial_pivoting: {type: bool, default: true, description: A hint for other back ends; rows are always pivoted here.}
      perturb_singular:
        type: bool
        default: false
        description: Whether to enlarge negligible pivots so that the result is finite, as inverse iteration needs.
      T: *T
    requires:
      rank(rhs) >= 2: rhs needs at least two axes
      shape(diagonals) == shape(rhs)[:-2] + (3, shape(rhs)[-2]): there must be three diagonals, with an element for each row of `rhs`
      partial_pivoting or not perturb_singular: perturb_singular needs partial_pivoting
    shape: shape(rhs)
    kernel: solves.solve_tridiagonal(diagonals, rhs, perturb_singular)
    gradient: opwright.rules.linalg.solves:tridiagonal_solve_gradient
    examples:
      - {args: {diagonals: [[1.0, 0.0], [2.0, 2.0], [0.0, 3.0]], rhs: [[12.0], [23.0]]}, returns: [[1.0], [10.0]]}
    samples:
      - {diagonals: [[0.5, -0.3, 0.7], [0.1, -2.0, 3.0], [0.2, 0.9, 1.0]], rhs: {shape: [3, 2]}, partial_pivoting: true}
      - {diagonals: {shape: [2, 3, 1], range: [1, 2]}, rhs: {shape: [2, 1, 2]}, perturb_singular: false}

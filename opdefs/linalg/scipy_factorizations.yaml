# What `scipy.linalg` traces to, where its pivots and signs are not those of TensorFlow's ops.
category: linalg
imports:
  kernels: opwright.kernels.linalg.scipy_factorizations
  rules: opwright.rules.linalg.scipy_factorizations
shared:
  - &T {type: dtype, allowed: [float32, float64, complex]}
  - &square
    inputs:
      input: {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
    traits: [batchwise, quiet, extension]
    requires:
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
    python: {hidden: true}
ops:
  LuFactor:
    <<: *square
    summary: Is `Lu` with LAPACK's pivots, and allows a singular matrix.
    outputs:
      lu: {type: T, description: "`L` below the diagonal, and `U` on and above it, in the shape of `input`."}
      pivots: {type: int32, description: "For each row in turn, the row that it was exchanged with, `[..., n]`."}
    attrs: {T: *T}
    shape:
      lu: shape(input)
      pivots: shape(input)[:-1]
    kernel: kernels.lu_factor(input)
    gradient:
      input: rules.lu_gradient(grad.lu, lu, pivots)
    samples:
      - {input: [[0.7, -2.0, 0.4], [0.2, 0.6, 1.0], [4.0, 0.5, -0.3]]}
  PivotsToRows:
    summary: Turns the row exchanges of `LuFactor` into the order of rows that `Lu` gives.
    inputs:
      pivots: {type: int32, description: "For each row in turn, the row that it was exchanged with, `[..., n]`."}
    outputs:
      rows: {type: int32, description: "The row of the matrix that each row of the factors stands for, `[..., n]`."}
    traits: [batchwise, extension]
    requires:
      rank(pivots) >= 1: the pivots need at least one axis
    shape: shape(pivots)
    kernel: kernels.apply_pivots(pivots)
    python: {hidden: true}
    samples:
      - {pivots: [2, 2, 2]}
  ScipyEigenvectors:
    <<: *square
    summary: Finds the eigenvectors of a Hermitian matrix, with the signs that `scipy.linalg.eigh` gives them.
    outputs:
      v: {type: T, description: "The eigenvectors from `first` to `last` as columns, `[..., n, last - first + 1]`."}
    attrs:
      first: {type: int, minimum: 0, description: The index of the least eigenvalue that is wanted.}
      last: {type: int, minimum: 0, description: That of the greatest.}
      lower: {type: bool, default: true, description: Whether the lower or the upper triangle is read.}
      driver: {type: string, allowed: [ev, evd, evr, evx], default: evr, description: The routine of LAPACK.}
      T: *T
    traits: [batchwise, quiet, surrogate_gradient, extension]
    shape: shape(input)[:-1] + (last - first + 1,)
    kernel: kernels.find_eigenvectors(input, first, last, lower, driver)
    decomposition: SelfAdjointEigV2(input if lower else conj(Einsum([input], "...ij->...ji"))).v[..., first:last + 1]
    gradient: none
    samples:
      - {input: [[3.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]], first: 0, last: 2}
  ScipySingularVectors:
    summary: Finds the left singular vectors of a matrix, with the signs that `scipy.linalg.svd` gives them.
    inputs:
      input: {type: T, description: "A matrix or a stack of them, `[..., m, n]`."}
    outputs:
      u: {type: T, description: "The vectors as columns, `[..., m, min(m, n)]`."}
    attrs: {T: *T}
    traits: [batchwise, quiet, surrogate_gradient, extension]
    requires:
      rank(input) >= 2: the last two axes must form matrices
    python: {hidden: true}
    shape: shape(input)[:-1] + (min(shape(input)[-2], shape(input)[-1]),)
    kernel: kernels.find_singular_vectors(input)
    decomposition: Svd(input).u
    gradient: none
    samples:
      - {input: [[3.0, 0.0, 0.0], [0.0, 1.0, 0.0]]}

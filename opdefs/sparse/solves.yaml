# What `opwright.scipy.sparse.linalg` traces to.
category: sparse
imports:
  sparse: scipy.sparse
  solvers: scipy.sparse.linalg
ops:
  SparseSolve:
    summary: Solves a sparse linear system, as `scipy.sparse.linalg.spsolve` does.
    description: The matrix is `[n, n]`, and entries at the same place add up. If it is singular, SciPy warns and the solution is NaN.
    inputs:
      values: {type: T, description: "The entries of the matrix, `[entries]`."}
      rows: {type: int64, description: "The row of each entry, `[entries]`."}
      columns: {type: int64, description: "The column of each entry, `[entries]`."}
      rhs: {type: T, description: "The right-hand sides, `[n, k]`."}
    outputs:
      solution: {type: T, description: "The solution for each right-hand side, `[n, k]`."}
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [quiet, extension]
    requires:
      rank(values) == 1 and shape(rows) == shape(values) and shape(columns) == shape(values): each entry needs a row and a column
      rank(rhs) == 2: the right-hand sides must form a matrix
    shape: shape(rhs)
    kernel: solvers.spsolve(sparse.csc_array((values, (rows, columns)), (len(rhs), len(rhs))), rhs).reshape(shape(rhs))
    decomposition: MatrixSolve(ScatterNd(Pack([rows, columns], 1), values, Cast([shape(rhs)[0], shape(rhs)[0]], int64)), rhs)
    gradient:
      values, rhs: |
        adjoint = SparseSolve(conj(values), columns, rows, grad)
        -Sum(GatherV2(adjoint, rows, 0) * conj(GatherV2(solution, columns, 0)), 1), adjoint
    python: {hidden: true}
    samples:
      - {values: [3.0, 0.5, 2.0, 1.0, 4.0], rows: [0, 0, 1, 1, 2], columns: [0, 2, 1, 1, 2], rhs: {shape: [3, 2]}}

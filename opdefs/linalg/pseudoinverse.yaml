category: linalg
imports:
  rules: opwright.rules.linalg.pseudoinverse
ops:
  MatrixPseudoInverse:
    summary: Finds the Moore-Penrose inverse of a matrix of any shape and rank.
    description: It is what `np.linalg.pinv` traces to. Unlike the singular vectors, it has a derivative at repeated singular values.
    inputs:
      input: {type: T, description: "A matrix or a stack of them, `[..., rows, columns]`."}
      rtol: {type: T, description: "For each matrix, the fraction of its largest singular value up to which one counts as zero."}
    outputs:
      output: {type: T, description: "The pseudoinverses, `[..., columns, rows]`."}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [batchwise, quiet, extension]
    requires:
      rank(input) >= 2: the input needs at least two axes
      shape(rtol) == shape(input)[:-2]: rtol must have the shape of the input's leading axes
    shape: shape(input)[:-2] + (shape(input)[-1], shape(input)[-2])
    decomposition: rules.invert(input, rtol)
    gradient:
      input: rules.gradient(grad, input, rtol, output)
      rtol: none
    python: {hidden: true}
    examples:
      - {args: {input: [[1.0, 1.0]], rtol: 0.0}, returns: [[0.5], [0.5]]}
    samples:
      - {input: [[4.0, 0.5, -0.3], [0.7, 2.0, 0.4], [0.2, -0.6, 0.1]], rtol: {choices: [0.01, 0.25]}}
      - {input: [[[1.0, -3.0, 0.5], [1.0, 0.5, 2.0]]], rtol: [0.01]}

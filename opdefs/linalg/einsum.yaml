category: linalg
imports:
  einsums: opwright.kernels.linalg.einsum
  rules: opwright.rules.linalg.einsum
ops:
  Einsum:
    summary: Multiplies, sums and rearranges one or two arrays as an equation over their axes says.
    description: |
      The equation gives each axis a letter, as in `ij,jk->ik`. Axes with the same letter must have the same size.
      A letter missing from the output is summed over; one repeated in an input takes the diagonal; one repeated in the
      output puts the result on a diagonal, among zeros. `...` stands for any other axes, which broadcast.
    inputs:
      inputs: {type: N * T, description: "One or two arrays, each with the axes that its term names."}
    outputs:
      output: {type: T, description: "The result, with the axes that the output's term names."}
    attrs:
      equation: {type: string, description: "A term for each input, then `->` and the output's term."}
      N: {type: int, minimum: 1}
      T: {type: dtype, allowed: [number]}
    traits: [quiet, widen]
    requires:
      len(inputs) <= 2: there must be one or two inputs
    shape: einsums.infer_output_shape(equation, [shape(x) for x in inputs])
    kernel: einsums.einsum(inputs, equation)
    gradient:
      inputs: rules.einsum_gradient(grad, inputs, equation)
    batching: rules.batch_einsum(inputs, equation)
    examples:
      - {args: {inputs: [[[1, 2], [3, 4]], [1, 10]], equation: "ij,j->i"}, returns: [21, 43]}
    samples:
      - {inputs: [{shape: [2, 3]}, {shape: [3, 2]}], equation: {choices: ["ij,jk->ki", "ij,kl->i", "...i,ij->j..."]}}
      - {inputs: [{shape: [2, 1, 3]}, {shape: [2, 3]}], equation: {choices: ["...i,...i->...", "i...,ij->...jj"]}}
      - {inputs: [{shape: [2, 3, 2]}], equation: {choices: ["iji->j", "i...i->...i", "ijk->kk"]}}

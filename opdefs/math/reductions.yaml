category: math
imports:
  reductions: opwright.kernels.reductions
  fx: opwright.rules.formulas
shared:
  - &reduction
    inputs:
      input: T
      reduction_indices: {type: Tidx, parameter: axis, static: true, description: "The axis, or axes, to reduce."}
    outputs: {output: T}
    attrs:
      keep_dims: {type: bool, default: false, description: Whether reduced axes stay with size one.}
      T: {type: dtype, allowed: [number]}
      Tidx: {type: dtype, allowed: [int32, int64], default: int32}
    requires:
      all(-rank(input) <= axis < rank(input) for axis in flat(reduction_indices)): an axis is out of range
    shape: reductions.reduced_shape(shape(input), reduction_indices, keep_dims)
    samples:
      - {input: {shape: [2, 3, 2]}, axis: {choices: [0, -1, [0, 2], [], [0, 1, 2]]}}
ops:
  Sum:
    <<: *reduction
    summary: Adds up the elements along the given axes.
    description: The sum of no elements is zero. Floats are added in enough precision to keep long sums accurate.
    traits: [widen]
    kernel: reductions.total(input, reduction_indices, keep_dims)
    gradient:
      input: fx.broadcast_like(grad if keep_dims else fx.with_axes_kept(grad, reduction_indices, input), input)
    batching: Sum(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1, 2], [3, 4]], axis: 0}, returns: [4, 6]}

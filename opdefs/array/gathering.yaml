category: array
imports:
  kernels: opwright.kernels.array.gathering
  rules: opwright.rules.array.gathering
shared:
  - &index {type: dtype, allowed: [int16, int32, int64]}
ops:
  GatherV2:
    summary: Picks slices of `params` along one axis, by index.
    description: |
      In the result, the axes of `indices` take the place of `axis`. An index that is negative or past the end is an error.
    inputs:
      params: {type: Tparams, description: "The array to pick from, with at least one axis."}
      indices: {type: Tindices, description: "Positions along `axis`, in any shape that starts with the `batch_dims` axes of `params`."}
      axis: {type: Taxis, static: true, description: "The axis to pick along, a scalar. It must not be a batch axis."}
    outputs:
      output: {type: Tparams, description: "Its shape is `params.shape[:axis] + indices.shape[batch_dims:] + params.shape[axis + 1:]`."}
    attrs:
      batch_dims:
        type: int
        default: 0
        description: How many leading axes `params` and `indices` share. Each example is indexed by its own indices.
      Tparams: {type: dtype}
      Tindices: *index
      Taxis: {type: dtype, allowed: [int32, int64]}
    traits: [broadcasts_batch, linear, moves_elements]
    requires:
      rank(axis) == 0: the axis must be a scalar
    shape: kernels.gather_shape(shape(params), shape(indices), axis, batch_dims)
    kernel: kernels.gather(params, indices, axis.item(), batch_dims)
    gradient:
      params: rules.gather_gradient(grad, shape(params), indices, axis, batch_dims)
    batching: rules.batched_gather(params, indices, value(axis), batch_dims)
    examples:
      - {args: {params: [[1, 2, 3], [4, 5, 6]], indices: [2, 0], axis: 1}, returns: [[3, 1], [6, 4]]}
      - {args: {params: [[1, 2, 3], [4, 5, 6]], indices: [2, 0], axis: 1, batch_dims: 1}, returns: [3, 4]}
    samples:
      - {params: {shape: [3, 4, 3]}, indices: {choices: [1, [2, 0, 2], [[0, 1], [1, 2]]]}, axis: {choices: [0, 1, -1]}}
      - {params: {shape: [2, 3, 4]}, indices: [[0, 2], [1, 1]], axis: {choices: [1, 2]}, batch_dims: {choices: [1, -1]}}

  Gather:
    summary: Picks slices of `params` along its first axis, by index.
    description: It is `GatherV2` with an `axis` of zero.
    inputs:
      params: {type: Tparams, description: "The array to pick from, with at least one axis."}
      indices: {type: Tindices, description: "Positions along the first axis, in any shape."}
    outputs:
      output: {type: Tparams, description: "Its shape is `indices.shape + params.shape[1:]`."}
    attrs:
      validate_indices: {type: bool, default: true, description: "It has no effect: indices are always checked."}
      Tparams: {type: dtype}
      Tindices: *index
    traits: [broadcasts_batch]
    requires:
      rank(params) >= 1: params must have at least one axis
    shape: shape(indices) + shape(params)[1:]
    kernel: kernels.gather(params, indices)
    decomposition: GatherV2(params, indices, 0)
    gradient:
      params: rules.gather_nd_gradient(grad, shape(params), ExpandDims(indices, -1))
    batching: rules.batched_gather(params, indices, 0, 0)
    examples:
      - {args: {params: [10, 20, 30], indices: [2, 2, 0]}, returns: [30, 30, 10]}
    samples:
      - {params: {shape: [3, 2]}, indices: {choices: [1, [2, 0, 2], [[0, 1], [1, 2]]]}}

  GatherNd:
    summary: Picks elements or slices of `params` by their coordinates.
    description: |
      Each vector along the last axis of `indices` holds coordinates in the leading axes of `params`, and is replaced
      by what lies there.
    inputs:
      params: {type: Tparams, description: "The array to pick from, with at least one axis."}
      indices: {type: Tindices, description: "Coordinates in the first `depth` axes of `params`, `[..., depth]`."}
    outputs:
      output: {type: Tparams, description: "Its shape is `indices.shape[:-1] + params.shape[depth:]`."}
    attrs:
      Tparams: {type: dtype}
      Tindices: *index
      bad_indices_policy:
        type: string
        default: ""
        allowed: ["", DEFAULT, ERROR, IGNORE]
        description: With `IGNORE`, coordinates out of range give zeros. Otherwise they are an error.
    traits: [broadcasts_batch, linear]
    requires:
      rank(params) >= 1 and rank(indices) >= 1: params and indices must have at least one axis
      shape(indices)[-1] <= rank(params): an index can have at most one coordinate per axis of params
    shape: shape(indices)[:-1] + shape(params)[shape(indices)[-1]:]
    kernel: kernels.gather_nd(params, indices, bad_indices_policy)
    gradient:
      params: rules.gather_nd_gradient(grad, shape(params), indices, bad_indices_policy)
    batching: rules.batched_gather_nd(params, indices, bad_indices_policy)
    examples:
      - {args: {params: [[1, 2], [3, 4]], indices: [[1, 0], [0, 1]]}, returns: [3, 2]}
    samples:
      - {params: {shape: [3, 4]}, indices: {choices: [[2, 1], [[2], [0], [2]], [[[0, 3]], [[1, 1]]]]}}
      - {params: {shape: [3, 4]}, indices: [[1], [-1], [3]], bad_indices_policy: IGNORE}

  Where:
    summary: Lists the coordinates of the elements that are true, or not zero.
    description: The result has a row per such element, in row-major order, and a column per axis. NaN is not zero.
    inputs:
      input: {type: T, parameter: condition, description: An array with at least one axis.}
    outputs:
      index: {type: int64, description: "The coordinates, `[true elements, rank]`."}
    attrs:
      T: {type: dtype, allowed: [number, bool], default: bool}
    requires:
      rank(input) >= 1: the condition must have at least one axis
    shape: (None, rank(input))
    kernel: np.array(input.nonzero()).T
    examples:
      - {args: {condition: [[true, false], [false, true]]}, returns: [[0, 0], [1, 1]]}

category: array
imports:
  index_arrays: opwright.rules.shared.index_arrays
  kernels: opwright.kernels.array.scattering
  rules: opwright.rules.array.scattering
shared:
  - &indices {type: Tindices, description: "Coordinates in the first `depth` axes of the result, `[..., depth]`."}
  - &updates {type: T, description: "A slice for each index. Its shape is `indices.shape[:-1] + result.shape[depth:]`."}
  - &attrs
    T: {type: dtype, allowed: [number]}
    Tindices: {type: dtype, allowed: [int16, int32, int64, uint16]}
    bad_indices_policy:
      type: string
      default: ""
      allowed: ["", DEFAULT, ERROR, IGNORE]
      description: With `IGNORE`, updates at coordinates out of range are skipped. Otherwise they are an error.
  - &rows {indices: [[2], [0], [2]], updates: {shape: [3, 4]}}
  - &elements {indices: [[[0, 3]], [[1, 1]]], updates: {shape: [2, 1]}}
  - &out_of_range {indices: [[1], [-1], [3]], updates: {shape: [3, 4]}, bad_indices_policy: IGNORE}
  - &into_tensor
    inputs:
      tensor: {type: T, description: "The array to start from, with at least one axis."}
      indices: *indices
      updates: *updates
    outputs:
      output: {type: T, description: "The changed copy, shaped like `tensor`."}
    attrs: *attrs
    requires:
      rank(tensor) >= 1 and rank(indices) >= 1: tensor and indices must have at least one axis
      shape(indices)[-1] <= rank(tensor): an index can have at most one coordinate per axis of the tensor
      shape(updates) == shape(indices)[:-1] + shape(tensor)[shape(indices)[-1]:]: updates must hold one slice per index
    shape: shape(tensor)
    samples:
      - {<<: *rows, tensor: {shape: [3, 4]}}
      - {<<: *elements, tensor: {shape: [3, 4]}}
      - {<<: *out_of_range, tensor: {shape: [3, 4]}}
  - &extremum
    <<: *into_tensor
    description: NaN wins over every number. Values that tie share the gradient equally.
    attrs:
      <<: *attrs
      T: {type: dtype, allowed: [floating, integer, bool]}
    traits: [quiet]
    gradient: opwright.rules.array.scattering:extremum_gradient
ops:
  ScatterNd:
    summary: Adds `updates` into an array of zeros, at given coordinates.
    description: Updates with the same coordinates add up. It is the gradient of `GatherNd`.
    inputs:
      indices: *indices
      updates: *updates
      shape: {type: Tindices, static: true, description: The shape of the result.}
    outputs:
      output: {type: T, description: "The sums, in the given shape."}
    attrs:
      <<: *attrs
      T: &summable {type: dtype, allowed: [number, bool, string]}
    traits: [widen, quiet]
    requires:
      rank(shape) == 1 and size(shape) >= 1 and rank(indices) >= 1: the result and indices must have at least one axis
      shape(indices)[-1] <= size(shape): an index can have at most one coordinate per axis of the result
      shape(updates) == shape(indices)[:-1] + shape[shape(indices)[-1]:]: updates must hold one slice per index
    shape: shape
    kernel: kernels.scatter_into_zeros(value(shape), indices, updates, bad_indices_policy)
    gradient:
      updates: &picked GatherNd(grad, index_arrays.as_int64(indices), bad_indices_policy)
    batching: |
      sizes = index_arrays.prepend(shape(updates)[0], shape)
      ScatterNd(index_arrays.prepend_batch_coordinates(indices), updates, sizes, bad_indices_policy)
    examples:
      - {args: {indices: [[3], [1], [3]], updates: [1, 2, 4], shape: [5]}, returns: [0, 2, 0, 5, 0]}
    samples:
      - {<<: *rows, shape: [3, 4]}
      - {<<: *elements, shape: [3, 4]}
      - {<<: *out_of_range, shape: [3, 4]}

  TensorScatterUpdate:
    <<: *into_tensor
    summary: Gives a copy of `tensor` with `updates` written at given coordinates.
    description: Of several updates with the same coordinates the last one stays, and it alone has a gradient.
    attrs:
      <<: *attrs
      T: {type: dtype}
    kernel: kernels.scatter_nd(tensor.copy(), indices, updates, None, bad_indices_policy)
    gradient:
      tensor: TensorScatterUpdate(grad, indices, ZerosLike(updates), bad_indices_policy)
      updates: rules.overwriting_gradient(grad, indices, bad_indices_policy)
    batching: TensorScatterUpdate(tensor, index_arrays.prepend_batch_coordinates(indices), updates, bad_indices_policy)
    examples:
      - {args: {tensor: [1, 2, 3], indices: [[2], [0]], updates: [30, 10]}, returns: [10, 2, 30]}

  TensorScatterAdd:
    <<: *into_tensor
    summary: Gives a copy of `tensor` with `updates` added at given coordinates.
    description: Updates with the same coordinates all count.
    attrs:
      <<: *attrs
      T: *summable
    traits: [widen, quiet]
    kernel: kernels.scatter_nd(tensor.copy(), indices, updates, np.add, bad_indices_policy)
    gradient:
      tensor: grad
      updates: *picked
    batching: TensorScatterAdd(tensor, index_arrays.prepend_batch_coordinates(indices), updates, bad_indices_policy)
    examples:
      - {args: {tensor: [1, 2, 3], indices: [[2], [2]], updates: [10, 20]}, returns: [1, 2, 33]}

  TensorScatterSub:
    <<: *into_tensor
    summary: Gives a copy of `tensor` with `updates` subtracted at given coordinates.
    description: Updates with the same coordinates all count.
    traits: [widen, quiet]
    kernel: kernels.scatter_nd(tensor.copy(), indices, updates, np.subtract, bad_indices_policy)
    gradient:
      tensor: grad
      updates: -GatherNd(grad, index_arrays.as_int64(indices), bad_indices_policy)
    batching: TensorScatterSub(tensor, index_arrays.prepend_batch_coordinates(indices), updates, bad_indices_policy)
    examples:
      - {args: {tensor: [1, 2, 3], indices: [[2], [2]], updates: [10, 20]}, returns: [1, 2, -27]}

  TensorScatterMax:
    <<: *extremum
    summary: Gives a copy of `tensor` in which the elements at given coordinates are raised to at least `updates`.
    kernel: kernels.scatter_nd(tensor.copy(), indices, updates, np.maximum, bad_indices_policy)
    batching: TensorScatterMax(tensor, index_arrays.prepend_batch_coordinates(indices), updates, bad_indices_policy)
    examples:
      - {args: {tensor: [1, 2, 3], indices: [[0], [2]], updates: [2, 2]}, returns: [2, 2, 3]}

  TensorScatterMin:
    <<: *extremum
    summary: Gives a copy of `tensor` in which the elements at given coordinates are lowered to at most `updates`.
    kernel: kernels.scatter_nd(tensor.copy(), indices, updates, np.minimum, bad_indices_policy)
    batching: TensorScatterMin(tensor, index_arrays.prepend_batch_coordinates(indices), updates, bad_indices_policy)
    examples:
      - {args: {tensor: [1, 2, 3], indices: [[0], [2]], updates: [2, 2]}, returns: [1, 2, 2]}

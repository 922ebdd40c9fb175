category: array
imports:
  index_arrays: opwright.rules.shared.index_arrays
  kernels: opwright.kernels.array.slicing
  rules: opwright.rules.array.slicing
shared:
  - &strided_attrs
    T: {type: dtype}
    Index: {type: dtype, allowed: [int16, int32, int64]}
    begin_mask: {type: int, default: 0, description: "Bit `i` leaves out `begin[i]`, as in `x[:n]`."}
    end_mask: {type: int, default: 0, description: "Bit `i` leaves out `end[i]`, as in `x[n:]`."}
    ellipsis_mask: {type: int, default: 0, description: "Bit `i` makes entry `i` a `...`. At most one may be set."}
    new_axis_mask: {type: int, default: 0, description: "Bit `i` makes entry `i` a new axis of size one."}
    shrink_axis_mask: {type: int, default: 0, description: "Bit `i` makes entry `i` the single index `begin[i]`."}
  - &three_vectors
    rank(begin) == 1 and shape(begin) == shape(end) == shape(strides): begin, end and strides must be vectors of one length
  - &plain_slice {begin: [0, 3], end: [2, 0], strides: [1, -2]}
  - &masked_slice {begin: [0, 0, -1], end: [0, 0, 0], strides: [1, 1, 1], new_axis_mask: 1, ellipsis_mask: 2, shrink_axis_mask: 4}
  - &open_slice {begin: [1, 0], end: [0, 2], strides: [1, 1], begin_mask: 2, end_mask: 1}
ops:
  Slice:
    summary: Takes the block of shape `size` that starts at `begin`.
    description: The block must lie within the input; nothing is clipped. The result is a view.
    inputs:
      input: {type: T, description: "The array to take the block from, with one axis for each entry of `begin`."}
      begin: {type: Index, static: true, description: "The coordinates of the block's first element, `[rank]`."}
      size: {type: Index, static: true, description: "The shape of the block, `[rank]`. A size of -1 reaches to the end of its axis."}
    outputs:
      output: {type: T, description: "The block, of shape `size`."}
    attrs:
      T: {type: dtype}
      Index: {type: dtype, allowed: [int32, int64]}
    traits: [linear, moves_elements]
    requires:
      shape(begin) == shape(size) == (rank(input),): begin and size must have one entry per axis
    shape: kernels.block_shape(shape(input), begin, size)
    kernel: input[kernels.make_block_index(shape(input), tuple(begin.tolist()), tuple(size.tolist()))]
    gradient:
      input: rules.slice_gradient(grad, shape(input), begin)
    batching: Slice(input, index_arrays.prepend(0, begin), index_arrays.prepend(-1, size))
    examples:
      - {args: {input: [[1, 2, 3], [4, 5, 6]], begin: [0, 1], size: [-1, 2]}, returns: [[2, 3], [5, 6]]}
    samples:
      - {input: {shape: [3, 4]}, begin: [1, 1], size: {choices: [[2, 2], [-1, 1], [0, -1]]}}

  StridedSlice:
    summary: Indexes an array as Python's brackets do, with ranges, single indices, new axes and an ellipsis.
    description: |
      Entry `i` of the index is the range `begin[i]:end[i]:strides[i]`, unless bit `i` of a mask says otherwise.
      Negative positions count from the end, ranges are clipped to their axis, and axes that are left over are
      taken whole. The result is a view.
    inputs:
      input: {type: T, description: "The array to index, with at least one axis for each range or single index."}
      begin: {type: Index, static: true, description: A vector of where each entry of the index starts.}
      end: {type: Index, static: true, description: "Where each entry stops, which is not included. It is as long as `begin`."}
      strides: {type: Index, static: true, description: "The step of each entry, which must not be zero. It is as long as `begin`."}
    outputs:
      output: {type: T, description: "The slice, in the shape that NumPy would give it."}
    attrs: *strided_attrs
    traits: [linear, moves_elements]
    requires: *three_vectors
    shape: kernels.strided_shape(shape(input), begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    kernel: input[kernels.make_strided_index(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)]
    gradient:
      input: rules.strided_slice_gradient(grad, shape(input), begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    batching: rules.batched_strided_slice(input, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    examples:
      - {args: {input: [1, 2, 3, 4, 5], begin: [-1], end: [0], strides: [-2]}, returns: [5, 3]}
      - args: {input: [[1, 2], [3, 4]], begin: [0, 1], end: [0, 2], strides: [1, 1], end_mask: 1, shrink_axis_mask: 2}
        returns: [2, 4]
    samples:
      - {<<: *plain_slice, input: {shape: [3, 4]}}
      - {<<: *masked_slice, input: {shape: [3, 4]}}
      - {<<: *open_slice, input: {shape: [3, 4]}}

  StridedSliceGrad:
    summary: Places `dy` in a strided slice of an array of zeros.
    description: It is the gradient of `StridedSlice`, and reads the slice in the same way.
    inputs:
      shape: {type: Index, static: true, description: The shape of the result.}
      begin: {type: Index, static: true, description: A vector of where each entry of the index starts.}
      end: {type: Index, static: true, description: "Where each entry stops, which is not included. It is as long as `begin`."}
      strides: {type: Index, static: true, description: "The step of each entry, which must not be zero. It is as long as `begin`."}
      dy: {type: T, description: It must have the shape of the slice.}
    outputs:
      output: {type: T, description: "An array of the given shape, which is zero outside the slice."}
    attrs: *strided_attrs
    traits: [linear]
    requires:
      <<: *three_vectors
      rank(shape) == 1: the shape must be a vector
    shape: shape
    kernel: kernels.embed_in_zeros(shape, kernels.make_strided_index(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask), dy)
    gradient:
      dy: StridedSlice(grad, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    batching: rules.batched_strided_slice_grad(shape, begin, end, strides, dy, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    examples:
      - {args: {shape: [5], begin: [1], end: [5], strides: [2], dy: [7, 8]}, returns: [0, 7, 0, 8, 0]}
    samples:
      - {<<: *plain_slice, shape: [3, 4], dy: {shape: [2, 2]}}
      - {<<: *masked_slice, shape: [3, 4], dy: {shape: [1, 3]}}
      - {<<: *open_slice, shape: [3, 4], dy: {shape: [2, 2]}}

  TensorStridedSliceUpdate:
    summary: Gives a copy of `input` with `value` written into a strided slice.
    description: The slice is read as in `StridedSlice`, and `value` is broadcast to its shape.
    inputs:
      input: {type: T, description: "The array to start from, with at least one axis for each range or single index."}
      begin: {type: Index, static: true, description: A vector of where each entry of the index starts.}
      end: {type: Index, static: true, description: "Where each entry stops, which is not included. It is as long as `begin`."}
      strides: {type: Index, static: true, description: "The step of each entry, which must not be zero. It is as long as `begin`."}
      value: {type: T, description: What to write. It must broadcast to the shape of the slice.}
    outputs:
      output: {type: T, description: "The changed copy, shaped like `input`."}
    attrs: *strided_attrs
    requires: *three_vectors
    shape: shape(input)
    kernel: kernels.update_slice(input, kernels.make_strided_index(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask), value)
    gradient:
      input: TensorStridedSliceUpdate(grad, begin, end, strides, 0, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
      value: |
        part = StridedSlice(grad, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
        unbroadcast(rules.restore_leading_axes(part, rank(value)), value)
    batching: rules.batched_slice_update(input, begin, end, strides, value, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    examples:
      - {args: {input: [1, 2, 3, 4], begin: [0], end: [4], strides: [2], value: 0}, returns: [0, 2, 0, 4]}
    samples:
      - {<<: *plain_slice, input: {shape: [3, 4]}, value: {shape: [2, 2]}}
      - {<<: *masked_slice, input: {shape: [3, 4]}, value: {shape: [3]}}
      - {<<: *open_slice, input: {shape: [3, 4]}, value: {shape: [1, 2, 1]}}

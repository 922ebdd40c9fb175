category: array
imports:
  kernels: opwright.kernels.array.variable_slices
shared:
  - &mask {type: int, default: 0}
ops:
  ResourceStridedSliceAssign:
    summary: Writes `value` into a strided slice of a variable.
    description: The slice and its masks are read as in `StridedSlice`, and `value` is broadcast to its shape.
    inputs:
      ref: {type: resource, description: The variable to write to.}
      begin: {type: Index, static: true, description: A vector of where each entry of the index starts.}
      end: {type: Index, static: true, description: "Where each entry stops, which is not included. It is as long as `begin`."}
      strides: {type: Index, static: true, description: "The step of each entry, which must not be zero. It is as long as `begin`."}
      value: {type: T, description: What to write. It must broadcast to the shape of the slice.}
    attrs:
      T: {type: dtype, default: contents(ref)}
      Index: {type: dtype, allowed: [int32, int64]}
      begin_mask: *mask
      end_mask: *mask
      ellipsis_mask: *mask
      new_axis_mask: *mask
      shrink_axis_mask: *mask
    traits: [stateful]
    requires:
      rank(begin) == 1 and shape(begin) == shape(end) == shape(strides): begin, end and strides must be vectors of one length
    kernel: kernels.assign_slice(ref, T, value, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    examples:
      - doctest: |
          >>> row = ow.Variable([1, 2, 3, 4])
          >>> resource_strided_slice_assign(row, [0], [4], [2], 0)
          >>> row.numpy().tolist()
          [0, 2, 0, 4]
    samples: opwright.samples.array.variable_slices:slice_assign

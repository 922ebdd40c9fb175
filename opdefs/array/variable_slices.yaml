category: array
imports:
  parts: opwright.kernels.resource_variable.parts
  slicing: opwright.kernels.array.slicing
shared:
  - &vector {type: Index, static: true}
  - &mask {type: int, default: 0}
ops:
  ResourceStridedSliceAssign:
    summary: Writes `value` into a strided slice of a variable.
    description: The slice and its masks are read as in `StridedSlice`, and `value` is broadcast to its shape.
    inputs: {ref: resource, begin: *vector, end: *vector, strides: *vector, value: T}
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
    kernel: |
      index = slicing.strided_index(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
      ref.update(T, parts.assign_slice, index, value)
    examples:
      - doctest: |
          >>> row = ow.Variable([1, 2, 3, 4])
          >>> resource_strided_slice_assign(row, [0], [4], [2], 0)
          >>> row.numpy().tolist()
          [0, 2, 0, 4]
    samples: opwright.samples.variables:slice_assign

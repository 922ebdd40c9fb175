category: array
ops:
  Pack:
    summary: Stacks arrays of one shape along a new axis.
    description: "`Unpack` undoes it."
    inputs: {values: N * T}
    outputs: {output: T}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype}
      axis: {type: int, default: 0, description: Where the new axis goes.}
    requires:
      all(shape(item) == shape(values[0]) for item in values): the arrays must have one shape
      -rank(values[0]) - 1 <= axis <= rank(values[0]): the axis is out of range
    shape: |
      each = merge(*[shape(item) for item in values])
      at = axis % (len(each) + 1)
      each[:at] + (N,) + each[at:]
    kernel: np.array(values) if axis == 0 and T != string else np.stack(values, axis)
    gradient:
      values: Unpack(grad, N, axis)
    batching: Pack(values, shifted(axis))
    examples:
      - {args: {values: [[1, 2], [3, 4]], axis: 1}, returns: [[1, 3], [2, 4]]}

  Unpack:
    summary: Splits an array into its slices along one axis, which they no longer have.
    description: "`Pack` undoes it."
    inputs: {value: T}
    outputs: {output: num * T}
    attrs:
      num: {type: int, minimum: 0, description: The size of that axis.}
      T: {type: dtype}
      axis: {type: int, default: 0}
    requires:
      -rank(value) <= axis < rank(value): the axis is out of range
      shape(value)[axis] == num: num must be the size of the axis
    shape: |
      at = axis % rank(value)
      shape(value)[:at] + shape(value)[at + 1:]
    kernel: |
      before = (slice(None),) * (axis % rank(value))
      [value[(*before, index, ...)] for index in range(num)]
    gradient:
      value: Pack(grad, axis) if num else ZerosLike(value)
    batching: Unpack(value, num, shifted(axis))
    examples:
      - {args: {value: [[1, 2], [3, 4]], num: 2, axis: 1}, returns: [[1, 3], [2, 4]]}
    samples:
      - {value: {shape: [2, 3]}, num: 3, axis: {choices: [1, -1]}}

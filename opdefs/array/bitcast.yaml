category: array
imports:
  kernels: opwright.kernels.array.bitcast
ops:
  Bitcast:
    summary: Reads the bytes of `input` as another dtype, without converting the values.
    description: |
      A narrower dtype adds a last axis for the parts of each element, and a wider one uses up such an axis.
      The order of the parts is that of the machine.
    inputs:
      input: {type: T, description: "To become a wider dtype, it needs a last axis whose size is the ratio of the two widths."}
    outputs:
      output: {type: type, description: "The same bytes. For dtypes of one width, it is shaped like `input`."}
    attrs:
      T: {type: dtype, allowed: [number]}
      type: {type: dtype, allowed: [number]}
    shape: kernels.bitcast_shape(shape(input), T, type)
    kernel: kernels.bitcast(input, type)
    batching: Bitcast(input, type)
    examples:
      - {args: {input: {value: [1.0], dtype: float32}, type: int32}, returns: [1065353216]}
    samples:
      - {input: {shape: [3, 2], dtype: int32}, type: {choices: [uint8, uint32, int64]}}
      - {input: {shape: [2], dtype: int64}, type: complex128}

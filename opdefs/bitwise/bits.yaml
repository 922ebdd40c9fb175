category: bitwise
imports:
  kernels: opwright.kernels.bitwise.bits
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [integer]}
    traits: [elementwise, thread_safe]
  - &binary
    <<: *unary
    inputs: {x: T, y: T}
    outputs: {z: T}
  - &combination
    <<: *binary
    description: The inputs broadcast. Negative numbers are in two's complement.
    traits: [elementwise, commutative]
ops:
  BitwiseAnd:
    <<: *combination
    summary: Keeps the bits that `x` and `y` have in common.
    kernel: x & y
    examples:
      - {args: {x: [12, -1], y: 10}, returns: [8, 10]}

  BitwiseOr:
    <<: *combination
    summary: Keeps the bits that are set in `x`, in `y` or in both.
    kernel: x | y
    examples:
      - {args: {x: [12, -1], y: 10}, returns: [14, -1]}

  BitwiseXor:
    <<: *combination
    summary: Keeps the bits that are set in just one of `x` and `y`.
    kernel: x ^ y
    examples:
      - {args: {x: [12, -1], y: 10}, returns: [6, -11]}

  Invert:
    <<: *unary
    summary: Flips every bit of each element.
    description: For a signed integer that is `-1 - x`. For booleans, use `LogicalNot`.
    kernel: np.invert(x)
    examples:
      - {args: {x: [0, 5]}, returns: [-1, -6]}

  LeftShift:
    <<: *binary
    summary: Moves the bits of `x` to the left by `y` places.
    description: The inputs broadcast. Bits that leave are lost. A shift is clipped to between zero and one less than the dtype's width.
    kernel: np.left_shift(x, kernels.clip_shift(y))
    examples:
      - {args: {x: [1, -3], y: 2}, returns: [4, -12]}

  RightShift:
    <<: *binary
    summary: Moves the bits of `x` to the right by `y` places.
    description: The inputs broadcast. The sign is kept, so it divides by `2**y` and rounds down. A shift is clipped as in `LeftShift`.
    kernel: np.right_shift(x, kernels.clip_shift(y))
    examples:
      - {args: {x: [5, -5], y: 1}, returns: [2, -3]}

  PopulationCount:
    <<: *unary
    summary: Counts the bits that are set in each element.
    description: Negative numbers are in two's complement, so -1 gives the dtype's width.
    outputs: {y: uint8}
    kernel: np.bitwise_count(kernels.view_as_unsigned(x))
    examples:
      - {args: {x: {value: [7, -1], dtype: int16}}, returns: [3, 16]}

category: math
shared:
  - &rounding
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
    gradient: none
ops:
  Floor:
    <<: *rounding
    summary: Rounds each element down to a whole number.
    description: The result keeps the input's dtype.
    kernel: np.floor(x)
    numpy: floor
    examples:
      - {args: {x: [1.5, -1.5]}, returns: [1.0, -2.0]}

  Ceil:
    <<: *rounding
    summary: Rounds each element up to a whole number.
    description: The result keeps the input's dtype.
    kernel: np.ceil(x)
    numpy: ceil
    examples:
      - {args: {x: [1.5, -1.5]}, returns: [2.0, -1.0]}

  Rint:
    <<: *rounding
    summary: Rounds each floating-point number to the nearest whole number.
    description: Halves go to the even neighbour.
    kernel: np.rint(x)
    numpy: rint
    examples:
      - {args: {x: [0.5, 1.5, -2.6]}, returns: [0.0, 2.0, -3.0]}

  Round:
    <<: *rounding
    summary: Rounds each element to the nearest whole number.
    description: Halves go to the even neighbour. Integers are returned unchanged, however large.
    attrs:
      T: {type: dtype, allowed: [floating, signed]}
    kernel: x if T.kind == "i" else np.rint(x)
    examples:
      - {args: {x: [0.5, 1.5, -2.6]}, returns: [0.0, 2.0, -3.0]}

  NextAfter:
    summary: Steps from `x1` to the next representable number in the direction of `x2`.
    description: The inputs broadcast. Where they are equal, the result is `x2`. The gradient treats the step as a constant.
    inputs:
      x1: {type: T, description: The numbers to step from.}
      x2: {type: T, description: The numbers to step towards.}
    outputs:
      output: {type: T, description: "The neighbours, in the shape that the inputs broadcast to."}
    attrs:
      T: {type: dtype, allowed: [float32, float64], default: float32}
    traits: [elementwise, costly]
    kernel: np.nextafter(x1, x2)
    derivative: {x1: 1, x2: none}
    numpy: nextafter
    examples:
      - {args: {x1: {value: [16777216.0], dtype: float32}, x2: .inf}, returns: [16777218.0]}

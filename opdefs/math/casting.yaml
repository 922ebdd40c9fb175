category: math
imports:
  kernels: opwright.kernels.math.casting
ops:
  Cast:
    summary: Converts each element to another dtype.
    description: |
      Floats become integers by rounding toward zero, which has no defined result for NaN or outside the integer's range.
      Integers wrap around in a narrower integer dtype. Complex numbers lose their imaginary part on the way to any other
      kind. Of real numbers, only zero becomes false.
    inputs: {x: SrcT}
    outputs: {y: DstT}
    attrs:
      SrcT: {type: dtype}
      DstT: {type: dtype}
      Truncate: {type: bool, default: false, description: "Between floating-point dtypes, drop the digits that do not fit instead of rounding."}
    traits: [elementwise, thread_safe]
    kernel: kernels.cast(x, DstT, Truncate)
    gradient:
      x: Cast(grad, SrcT)
    examples:
      - {args: {x: [1.7, -1.7], DstT: int32}, returns: [1, -1]}
      - {args: {x: [2047.9], DstT: float16, Truncate: true}, returns: [2047.0]}
    samples:
      - {DstT: {choices: [float64, float32, complex128, int32, bool]}}
      - {x: {dtype: string}, DstT: string}

  AddInteger:
    summary: Adds integers, and raises an error where the sum would wrap around.
    description: This is how a Python integer that `opwright.jit` traces, such as a loop's counter, takes a step.
    inputs: {x: int64, y: int64}
    outputs: {z: int64}
    traits: [elementwise, extension, thread_safe]
    kernel: kernels.add_integer(x, y)
    decomposition: AddV2(x, y)
    python: {hidden: true}
    examples:
      - {args: {x: 100, y: 1}, returns: 101}

  FitInteger:
    summary: Converts integers to `dtype`, and raises an error if they do not fit or have already wrapped around.
    description: This is how a Python integer that `opwright.jit` traces is kept from overflowing unnoticed.
    inputs:
      x: {type: int64, description: "The integers to convert, in any shape."}
      estimate: {type: float64, description: "`x` as floating-point arithmetic gives it."}
    outputs:
      y: {type: dtype, description: "The same integers, shaped like `x`."}
    attrs:
      dtype: {type: dtype, allowed: [integer]}
    traits: [extension]
    requires:
      shape(x) == shape(estimate): the estimate must have the shape of x
    shape: shape(x)
    kernel: kernels.fit_integer(x, estimate, dtype)
    decomposition: Cast(x, dtype)
    python: {hidden: true}
    examples:
      - {args: {x: 100, estimate: 100.0, dtype: int8}, returns: 100}
    samples:
      - {x: 100, estimate: 100.0, dtype: {choices: [int8, uint32, int64]}}

category: math
imports:
  casting: opwright.kernels.casting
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
    traits: [elementwise]
    kernel: casting.cast(x, DstT, Truncate)
    gradient:
      x: Cast(grad, SrcT)
    examples:
      - {args: {x: [1.7, -1.7], DstT: int32}, returns: [1, -1]}
      - {args: {x: [2047.9], DstT: float16, Truncate: true}, returns: [2047.0]}
    samples:
      - {DstT: {choices: [float64, float32, complex128, int32, bool]}}
      - {x: {dtype: string}, DstT: string}

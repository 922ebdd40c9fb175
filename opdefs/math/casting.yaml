category: math
ops:
  Cast:
    summary: Converts each element to another dtype.
    description: Floats become integers by rounding toward zero, and complex numbers become real by losing their imaginary part.
    inputs: {x: SrcT}
    outputs: {y: DstT}
    attrs:
      SrcT: {type: dtype}
      DstT: {type: dtype}
      Truncate: {type: bool, default: false}
    traits: [elementwise]
    kernel: (x.real if SrcT in complex and DstT not in complex and DstT != bool else x).astype(DstT, copy=False)
    gradient:
      x: Cast(grad, SrcT)
    examples:
      - {args: {x: [1.7, -1.7], DstT: int32}, returns: [1, -1]}

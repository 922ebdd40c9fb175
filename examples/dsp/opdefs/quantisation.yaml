category: quantisation
ops:
  FixedPoint:
    summary: Rounds each sample to a multiple of `2 ** -bits`.
    description: The gradient passes straight through, so that a model can be trained with the rounding in place.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      bits: {type: int, default: 2, minimum: 0, description: How many binary digits follow the point.}
      rounding: {type: string, allowed: [nearest, down], default: nearest}
    traits: [elementwise, surrogate_gradient]
    kernel: |
      scaled = np.ldexp(x, bits)
      np.ldexp(np.rint(scaled) if rounding == "nearest" else np.floor(scaled), -bits)
    derivative:
      x: 1
    examples:
      - {args: {x: [0.2, 0.7]}, returns: [0.25, 0.75]}
      - {args: {x: [0.2, 0.7], rounding: down}, returns: [0.0, 0.5]}

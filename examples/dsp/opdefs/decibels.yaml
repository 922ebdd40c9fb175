category: levels
ops:
  Decibels:
    summary: Converts a power ratio to decibels.
    inputs: {power: T}
    outputs: {level: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise]
    kernel: 10 * np.log10(power)
    derivative:
      power: 4.342944819032518 / power
    examples:
      - {args: {power: [1.0, 100.0]}, returns: [0.0, 20.0]}

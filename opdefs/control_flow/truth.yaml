category: control_flow
imports:
  control: opwright.kernels.control_flow.functional
ops:
  ToBool:
    summary: Says whether an array counts as true, as the condition of `If` or `While` does.
    inputs:
      input: {type: T, description: "An array of any shape. A scalar is true unless it is zero or empty text, and any other unless it has no elements."}
    outputs:
      output: {type: bool, description: "The answer, as a scalar."}
    attrs:
      T: {type: dtype, allowed: [number, bool, string]}
    shape: ()
    kernel: control.is_true(input)
    examples:
      - {args: {input: [0]}, returns: true}
      - {args: {input: 0}, returns: false}

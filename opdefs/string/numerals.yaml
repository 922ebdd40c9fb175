category: string
imports:
  numerals: opwright.kernels.string.numerals
ops:
  AsString:
    summary: Writes each element as text.
    description: Numbers are written as by C's `printf`, a complex one as `(real,imaginary)`, and a bool as `true` or `false`.
    inputs:
      input: {type: T, description: "The values to write, in any shape."}
    outputs:
      output: {type: string, description: "The text of each value, in the shape of `input`."}
    attrs:
      T: {type: dtype, allowed: [number, bool, string]}
      precision: {type: int, default: -1, description: The digits after a float's point; -1 for six.}
      scientific: {type: bool, default: false, description: Whether a float gets an exponent.}
      shortest: {type: bool, default: false, description: Whether a float gets an exponent where that is shorter.}
      width: {type: int, default: -1, description: The least length of a number or a string.}
      fill: {type: string, default: "", allowed: ["", " ", "0", "+", "-", "#"], description: A flag of `printf`.}
    traits: [batchwise]
    requires:
      T in floating or T in complex or not (scientific or shortest or precision >= 0): only floats have a precision or an exponent
      not (scientific and shortest): "`scientific` and `shortest` exclude each other"
    shape: shape(input)
    kernel: numerals.format_numbers(input, precision, "e" if scientific else "g" if shortest else "f", width, fill)
    examples:
      - {args: {input: [3.14159], precision: 2}, returns: ["3.14"]}

  StringToNumber:
    summary: Reads each string as a number.
    description: |
      A float may be hexadecimal, as in `0x1p3`. White space around it is ignored. Text that is no number of the dtype is an error.
    inputs:
      string_tensor: {type: string, description: "The text of each number, in any shape."}
    outputs:
      output: {type: out_type, description: "The numbers, in the shape of `string_tensor`."}
    attrs:
      out_type: {type: dtype, allowed: [float32, float64, int32, int64, uint32, uint64], default: float32}
    traits: [batchwise, quiet]
    shape: shape(string_tensor)
    kernel: numerals.parse_numbers(string_tensor.ravel().tolist(), out_type).reshape(shape(string_tensor))
    examples:
      - {args: {string_tensor: ["1.5", "-2e3"]}, returns: [1.5, -2000.0]}
    samples:
      - {string_tensor: ["12", " 7"]}

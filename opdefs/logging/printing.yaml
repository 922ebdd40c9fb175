category: logging
imports:
  kernels: opwright.kernels.logging.printing
ops:
  Print:
    summary: Returns `input`, and writes a line that shows `data` to standard error.
    inputs:
      input: {type: T, description: "The array to pass on, of any shape. It is not shown."}
      data: {type: U, description: "The arrays to show, of any shapes."}
    outputs:
      output: {type: T, description: "The same array as `input`, in the same shape."}
    attrs:
      T: {type: dtype}
      U: {type: "list[dtype]"}
      message: {type: string, default: "", description: What the line starts with.}
      first_n: {type: int, default: -1, description: With 0 nothing is written; any other number writes on every call.}
      summarize: {type: int, default: 3, description: How many elements of each array to show; negative for all.}
    traits: [stateful]
    shape: shape(input)
    kernel: kernels.print_and_return(input, data, message, summarize) if first_n else input
    gradient:
      input: grad
      data: none
    examples:
      - {args: {input: [1.5], data: [[7, 8]], first_n: 0}, returns: [1.5]}
    samples:
      - {first_n: 0}

  PrintV2:
    summary: Writes a string to standard output or standard error.
    description: The streams named after levels of logging are standard error. It cannot write to a file.
    inputs:
      input: {type: string, description: "The text, a scalar."}
    attrs:
      output_stream: {type: string, default: stderr, allowed: [stdout, stderr, log(info), log(warning), log(error)]}
      end: {type: string, default: "\n", description: What is written after it.}
    traits: [stateful]
    requires:
      rank(input) == 0: the input must be one string
    kernel: kernels.write_text(input.item(), end, output_stream)
    examples:
      - doctest: |
          >>> print_v2(string_format([[1, 2]], "sizes: %s"), "stdout")
          sizes: [1 2]
    samples:
      - {input: "", end: ""}

  StringFormat:
    summary: Puts the text of each array in place of a placeholder in a template.
    description: Rows are written in brackets, and strings in quotes.
    inputs:
      inputs: {type: T, description: "One array, of any shape, for each placeholder."}
    outputs:
      output: {type: string, description: "The filled template, a scalar."}
    attrs:
      T: {type: "list[dtype]"}
      template: {type: string, default: "%s"}
      placeholder: {type: string, default: "%s"}
      summarize: {type: int, default: 3, description: How many elements to show at each end of an axis; negative for all.}
    shape: ()
    kernel: kernels.fill_template(inputs, template, placeholder, summarize)
    examples:
      - {args: {inputs: [[1, 2, 3, 4]], template: "x = %s", summarize: 1}, returns: "x = [1 ... 4]"}
    samples:
      - {inputs: [{shape: [2, 3]}]}

category: array
imports:
  kernels: opwright.kernels.array.sources
ops:
  Const:
    summary: Gives a fixed array.
    description: In a graph, `Scope.constant` makes one, and so does passing an array to an op beside a tensor.
    outputs:
      output: {type: dtype, description: The array `value`.}
    attrs:
      value: {type: tensor}
      dtype: {type: dtype}
    requires:
      dtype(value) == dtype: the value must have the given dtype
    shape: shape(value)
    kernel: value
    examples:
      - {args: {value: [1.0, 2.0], dtype: float64}, returns: [1.0, 2.0]}

  Placeholder:
    summary: Stands for a value that is fed when a graph runs.
    description: Make one with `Scope.placeholder`. Running a graph that needs it without feeding it is an error.
    outputs:
      output: {type: dtype, description: The array that was fed.}
    attrs:
      dtype: {type: dtype}
      shape: {type: shape, default: null, description: What the shape of a feed must fit.}
    shape: shape
    kernel: kernels.refuse_missing_feed()
    samples: opwright.samples.array.sources:placeholder
    examples:
      - doctest: |
          >>> root = ow.Scope()
          >>> x = root.placeholder("float64", [None], name="x")
          >>> root.graph.run([neg(x)], {"x": [1.0, 2.0]})
          [array([-1., -2.])]

  PlaceholderWithDefault:
    summary: Stands for a value that may be fed, and gives `input` when it is not.
    description: A feed has to fit `shape`, which may say less than the shape of `input` does.
    inputs:
      input: {type: dtype, description: The value to give when nothing is fed. It must fit `shape`.}
    outputs:
      output: {type: dtype, description: "The array that was fed, or else `input`."}
    attrs:
      dtype: {type: dtype}
      shape: {type: shape}
    requires:
      shape is None or len(shape) == rank(input): the default must have the given rank
      shape is None or all(n is None or n == m for n, m in zip(shape, shape(input))): the default must have the given sizes
    shape: shape
    kernel: input
    gradient:
      input: grad
    examples:
      - {args: {input: [1.0, 2.0], shape: [null]}, returns: [1.0, 2.0]}
    samples:
      - {input: {shape: [2, 3]}, shape: {choices: [[2, null], null]}}

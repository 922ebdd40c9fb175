category: array
imports:
  refusal: opwright.rules.shared.refusal
  kernels: opwright.kernels.array.identity
ops:
  Identity:
    summary: Returns its input unchanged.
    description: In a graph it gives a value a name of its own, or something for a control dependency to attach to.
    inputs:
      input: {type: T, description: An array of any shape.}
    outputs:
      output: {type: T, description: The same array.}
    attrs:
      T: {type: dtype}
    traits: [elementwise]
    kernel: input
    derivative:
      input: 1
    examples:
      - {args: {input: [1, 2]}, returns: [1, 2]}

  IdentityN:
    summary: Returns a list of arrays unchanged.
    description: The arrays may differ in dtype and shape.
    inputs:
      input: {type: T, description: A list of arrays of any dtypes and shapes.}
    outputs:
      output: {type: T, description: The same arrays.}
    attrs:
      T: {type: "list[dtype]", minimum: 1}
    traits: [batchwise]
    shape: "[shape(item) for item in input]"
    kernel: input
    gradient:
      input: grad
    examples:
      - {args: {input: [[1, 2], 0.5]}, returns: [[1, 2], 0.5]}

  StopGradient:
    summary: Returns its input as a constant, through which no derivative passes.
    description: Use it for a value that should steer a computation without being trained by it, such as a target.
    inputs:
      input: {type: T, description: An array of any shape.}
    outputs:
      output: {type: T, description: The same array.}
    attrs:
      T: {type: dtype}
    traits: [elementwise, surrogate_gradient, gradient_only]
    kernel: input
    gradient: none
    examples:
      - {args: {input: [1.5]}, returns: [1.5]}

  PreventGradient:
    summary: Returns its input, and makes it an error to differentiate through it.
    description: Use it where a gradient would be wrong, and the zero that `StopGradient` gives would hide that.
    inputs:
      input: {type: T, description: An array of any shape.}
    outputs:
      output: {type: T, description: The same array.}
    attrs:
      T: {type: dtype}
      message: {type: string, default: "", description: The reason that the error gives.}
    traits: [batchwise, surrogate_gradient, gradient_only]
    shape: shape(input)
    kernel: input
    gradient:
      input: refusal.refuse_gradient(message)
    examples:
      - {args: {input: [1.5]}, returns: [1.5]}

  Snapshot: &copy
    summary: Copies an array into memory of its own.
    description: Unlike the result of `Identity`, it does not change if the input is later written to.
    inputs:
      input: {type: T, description: An array of any shape.}
    outputs:
      output: {type: T, description: "The same values, in the same shape."}
    attrs:
      T: {type: dtype}
    traits: [batchwise]
    shape: shape(input)
    kernel: kernels.copy_value(input)
    gradient:
      input: grad
    examples:
      - {args: {input: [1, 2]}, returns: [1, 2]}

  DeepCopy:
    <<: *copy
    summary: Returns a new copy of `x` on every call.
    description: Unlike `Snapshot`, it is never merged with another call or folded into a constant.
    inputs:
      x: {type: T, description: An array of any shape.}
    outputs:
      y: {type: T, description: "The copy, shaped like `x`."}
    traits: [stateful]
    shape: shape(x)
    kernel: kernels.copy_value(x)
    gradient:
      x: grad
    examples:
      - {args: {x: [1, 2]}, returns: [1, 2]}

  GuaranteeConst:
    <<: *copy
    summary: Returns its input, with the promise that it is the same on every run.
    description: Nothing relies on the promise here; the op exists for the graphs that hold it.
    traits: [stateful]
    requires:
      T != resource: a variable's handle cannot be a constant
    kernel: input

  EnsureShape:
    summary: Returns its input if that has the given shape, and is an error otherwise.
    description: In a graph, whatever `shape` says becomes known of the result.
    inputs:
      input: {type: T, description: "The array to check, which must fit `shape`."}
    outputs:
      output: {type: T, description: The same array.}
    attrs:
      shape: {type: shape, description: "`None` for a size, or for the whole shape, lets any pass."}
      T: {type: dtype}
    shape: kernels.merge_with_wanted_shape(shape(input), shape)
    kernel: kernels.ensure_shape(input, shape)
    gradient:
      input: grad
    batching: input if shape is None else EnsureShape(input, (None, *shape))
    examples:
      - {args: {input: [[1, 2]], shape: [null, 2]}, returns: [[1, 2]]}
    samples:
      - {input: {shape: [2, 3]}, shape: {choices: [[2, 3], [null, 3]]}}

  CheckNumerics: &check_numerics
    summary: Returns its input if every element is finite, and is an error otherwise.
    description: The error says which of NaN, -Inf and +Inf it found. The gradient is checked as well.
    inputs:
      tensor: {type: T, description: "The floats to check, in any shape."}
    outputs:
      output: {type: T, description: The same array.}
    attrs:
      T: {type: dtype, allowed: [floating]}
      message: {type: string, description: What the error starts with.}
    traits: [stateful]
    shape: shape(tensor)
    kernel: kernels.check_finite(tensor, message)
    gradient:
      tensor: CheckNumerics(grad, "the gradient of " + message)
    examples:
      - {args: {tensor: [1.5], message: loss}, returns: [1.5]}
    samples:
      - {tensor: {shape: [2, 3]}, message: loss}

  CheckNumericsV2:
    <<: *check_numerics
    description: It is `CheckNumerics` under the name that newer graphs use.

  CustomGradient:
    summary: Returns `outputs`, and sends their cotangents to `inputs` through `backward`.
    description: This is how `opwright.custom_gradient` and `opwright.checkpoint` show a rule to every transform.
    inputs:
      outputs: {type: Tout, description: The results of the function that has a rule of its own.}
      inputs: {type: Tin, description: The arguments of that function.}
      context: {type: Tcontext, default: null, description: "More values that `backward` reads, which get no gradient."}
    outputs:
      results: {type: Tout, description: The same arrays as `outputs`.}
    attrs:
      Tout: {type: "list[dtype]"}
      Tin: {type: "list[dtype]"}
      Tcontext: {type: "list[dtype]"}
      backward: {type: function, description: "Maps a list of inputs and context, and one of cotangents, to the inputs' cotangents."}
    traits: [surrogate_gradient, extension, gradient_only]
    shape: "[shape(item) for item in outputs]"
    kernel: outputs
    decomposition: outputs
    gradient:
      outputs: grad
      inputs: backward([*inputs, *([] if context is None else context)], grad)
      context: none
    batching: opwright.autodiff.custom:batched
    samples: opwright.samples.array.identity:custom_gradient
    python: {hidden: true}
    examples:
      - doctest: |
          >>> ow.grad(ow.custom_gradient(lambda x: (x, lambda grad: 3 * grad)))(1.0).item()
          3.0

  MarkKink:
    summary: Returns the cotangent of a magnitude's argument, and makes its derivative NaN where the chain rule fails.
    description: The gradients of `ComplexAbs` and `EuclideanNorm` use it, so that a squared norm does not seem flat at zero.
    inputs:
      input: {type: T, description: The cotangent of `x`.}
      x: {type: T, description: "The array whose magnitude was taken, shaped like `input`."}
      weight: {type: T, description: The cotangent of the magnitude.}
      at: {type: bool, description: Where the magnitude is zero.}
    outputs:
      output: {type: T, description: The same array as `input`.}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
      is_tangent: {type: bool, default: false, description: Whether `input` is instead the tangent of `x`.}
    traits: [batchwise, surrogate_gradient, extension, gradient_only]
    shape: shape(input)
    kernel: input
    decomposition: input
    gradient: opwright.rules.shared.kinks:gradient
    python: {hidden: true}
    samples:
      - {input: {shape: [2, 3]}, x: {shape: [2, 3]}, weight: {shape: [2, 3]}, at: {shape: [2, 3]}}
    examples:
      - {args: {input: [0.0], x: [0.0], weight: [0.0], at: [true]}, returns: [0.0]}

  CheckAgreement:
    summary: Returns its input, after checking that two other arrays differ by no more than rounding can explain.
    description: With it `opwright.checkpoint` and `opwright.custom_gradient` refuse a derivative that would be wrong, in graphs too.
    inputs:
      input: {type: T, description: "The array to pass on, in any shape."}
      first: {type: U, description: One of the arrays to compare. Its largest finite element sets the tolerance.}
      second: {type: U, description: "The other, which must have the same shape."}
    outputs:
      output: {type: T, description: The same array as `input`.}
    attrs:
      T: {type: dtype}
      U: {type: dtype, allowed: [floating, complex]}
      message: {type: string, default: the arrays differ, description: What the error says.}
    traits: [batchwise, quiet, extension]
    shape: shape(input)
    kernel: kernels.check_agreement(input, first, second, message)
    decomposition: input
    # Forward mode keeps only the transpose of a rule, so the check has to be a part of that too.
    gradient: {input: "CheckAgreement(grad, first, second, message)", first: none, second: none}
    python: {hidden: true}
    samples:
      - {first: [1.0, 2.0], second: [1.0, 2.0]}
    examples:
      - {args: {input: [3.0], first: 0.3, second: 0.3}, returns: [3.0]}

  RaiseIf:
    summary: Returns its input, unless any element of `condition` is true.
    description: It raises an error that depends on values, when a compiled function runs.
    inputs:
      input: {type: T, description: "The array to pass on, in any shape."}
      condition: {type: bool, description: Booleans in any shape.}
    outputs:
      output: {type: T, description: The same array as `input`.}
    attrs:
      error: {type: string, allowed: [LinAlgError, ValueError, ZeroDivisionError], description: The class of the error.}
      message: {type: string, default: "", description: What the error says.}
      T: {type: dtype}
    traits: [batchwise, validates, extension]
    shape: shape(input)
    kernel: kernels.raise_if(input, condition, error, message)
    decomposition: Identity(input)
    gradient:
      input: grad
    python: {hidden: true}
    samples:
      - {condition: [false, false]}

category: array
ops:
  Identity:
    summary: Returns its input unchanged.
    description: In a graph it gives a value a name of its own, or something for a control dependency to attach to.
    inputs: {input: T}
    outputs: {output: T}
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
    inputs: {input: T}
    outputs: {output: T}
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
    inputs: {input: T}
    outputs: {output: T}
    attrs:
      T: {type: dtype}
    traits: [elementwise, surrogate_gradient]
    kernel: input
    gradient: none
    examples:
      - {args: {input: [1.5]}, returns: [1.5]}

  CustomGradient:
    summary: Returns `outputs`, and sends their cotangents to `inputs` through `backward`.
    description: This is how `opwright.custom_gradient` and `opwright.checkpoint` show a rule to every transform.
    inputs: {outputs: Tout, inputs: Tin}
    outputs: {results: Tout}
    attrs:
      Tout: {type: "list[dtype]"}
      Tin: {type: "list[dtype]"}
      backward: {type: function, description: Maps the list of inputs and the list of cotangents to the inputs' cotangents.}
    traits: [surrogate_gradient]
    shape: "[shape(item) for item in outputs]"
    kernel: outputs
    gradient:
      outputs: grad
      inputs: backward(inputs, grad)
    batching: opwright.autodiff.custom:batched
    python: {hidden: true}
    examples:
      - doctest: |
          >>> ow.grad(ow.custom_gradient(lambda x: (x, lambda grad: 3 * grad)))(1.0).item()
          3.0

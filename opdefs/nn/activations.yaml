category: nn
ops:
  Relu:
    summary: Replaces each negative element by zero.
    description: NaN stays NaN. The derivative at zero is zero.
    inputs: {features: T}
    outputs: {activations: T}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [elementwise]
    kernel: np.maximum(features, T.type(0))
    gradient:
      features: ReluGrad(grad, activations)
    examples:
      - {args: {features: [-1.0, 2.0]}, returns: [0.0, 2.0]}

  ReluGrad:
    summary: Carries a cotangent back through `Relu`.
    description: It keeps `gradients` where `features` is positive, and gives zero elsewhere.
    inputs: {gradients: T, features: T}
    outputs: {backprops: T}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [elementwise]
    requires:
      shape(gradients) == shape(features): the inputs must have one shape
    kernel: np.where(features > 0, gradients, T.type(0))
    gradient:
      gradients: ReluGrad(grad, features)
      features: none
    examples:
      - {args: {gradients: [5.0, 5.0], features: [-1.0, 2.0]}, returns: [0.0, 5.0]}

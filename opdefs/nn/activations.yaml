category: nn
imports:
  nonlinearities: opwright.kernels.nn.activations
  piecewise: opwright.kernels.shared.piecewise
shared:
  - &gradients {type: T, description: The cotangent of the activation's result.}
  - &floats {type: dtype, allowed: [floating]}
  - &reals {type: dtype, allowed: [floating, integer]}
  - &leak
    alpha:
      type: float
      default: 0.2
      description: The slope below zero. It is rounded to float32, in which TensorFlow's graphs hold it.
    T: {type: dtype, allowed: [floating], default: float32}
  - &activation
    inputs:
      features: {type: T, description: "The values to activate, in any shape."}
    outputs:
      activations: {type: T, description: "The activated values, in the shape of `features`."}
    attrs: {T: *floats}
    traits: [elementwise, widen, thread_safe]
  - &from_features
    inputs:
      gradients: *gradients
      features: {type: T, description: "What the activation was given, in the shape of `gradients`."}
    outputs:
      backprops: {type: T, description: "The cotangent of the activation's input, in the shape of `gradients`."}
    attrs: {T: *floats}
    traits: [elementwise, widen, thread_safe]
    requires:
      shape(gradients) == shape(features): the inputs must have one shape
    samples:
      - {gradients: {shape: [2, 3]}, features: {shape: [2, 3], range: [-3, 8]}}
  - &from_outputs
    <<: *from_features
    inputs:
      gradients: *gradients
      outputs: {type: T, description: "What the activation returned, in the shape of `gradients`."}
    requires:
      shape(gradients) == shape(outputs): the inputs must have one shape
    samples:
      - {gradients: {shape: [2, 3]}, outputs: {shape: [2, 3], range: [-1, 1]}}
ops:
  Relu:
    <<: *activation
    summary: Replaces each negative element by zero.
    description: NaN stays NaN. The derivative at zero is zero.
    attrs: {T: *reals}
    kernel: np.maximum(features, 0)
    gradient:
      features: ReluGrad(grad, activations)
    examples:
      - {args: {features: [-1.0, 2.0]}, returns: [0.0, 2.0]}

  ReluGrad:
    <<: *from_features
    summary: Carries a cotangent back through `Relu`.
    description: It keeps `gradients` where `features` is positive. Elsewhere it gives zero, even for an infinite cotangent.
    attrs: {T: *reals}
    kernel: piecewise.keep_where(features > 0, gradients)
    gradient:
      gradients: ReluGrad(grad, features)
      features: none
    examples:
      - {args: {gradients: [5.0, 5.0], features: [-1.0, 2.0]}, returns: [0.0, 5.0]}

  Relu6:
    <<: *activation
    summary: Clips each element to the range from 0 to 6.
    description: NaN stays NaN. The derivative at both corners is zero.
    attrs: {T: *reals}
    kernel: features.clip(0, 6)
    gradient:
      features: Relu6Grad(grad, activations)
    examples:
      - {args: {features: [-1.0, 2.0, 9.0]}, returns: [0.0, 2.0, 6.0]}

  Relu6Grad:
    <<: *from_features
    summary: Carries a cotangent back through `Relu6`.
    description: It keeps `gradients` where `features` lies strictly between 0 and 6, and gives zero elsewhere.
    attrs: {T: *reals}
    kernel: piecewise.keep_where((features > 0) & (features < 6), gradients)
    gradient:
      gradients: Relu6Grad(grad, features)
      features: none
    examples:
      - {args: {gradients: [5.0, 5.0, 5.0], features: [-1.0, 2.0, 6.0]}, returns: [0.0, 5.0, 0.0]}

  LeakyRelu:
    <<: *activation
    summary: Scales each negative element by `alpha`.
    description: Any slope is allowed, including negative ones and those above one. The derivative at zero is `alpha`.
    attrs: *leak
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: nonlinearities.leaky_relu(features, alpha)
    gradient:
      features: LeakyReluGrad(grad, features, alpha)
    examples:
      - {args: {features: [-4.0, 2.0], alpha: 0.25}, returns: [-1.0, 2.0]}
    samples:
      - {alpha: {choices: [0.2, 0.0, 2.5, -0.5]}}

  LeakyReluGrad:
    <<: *from_features
    summary: Carries a cotangent back through `LeakyRelu`.
    description: It keeps `gradients` where `features` is positive, and scales it by `alpha` elsewhere.
    attrs: *leak
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: piecewise.select(features > 0, gradients, gradients * np.float32(alpha))
    gradient:
      gradients: LeakyReluGrad(grad, features, alpha)
      features: none
    examples:
      - {args: {gradients: [4.0, 4.0], features: [-1.0, 2.0], alpha: 0.25}, returns: [1.0, 4.0]}

  Elu:
    <<: *activation
    summary: Replaces each negative element `x` by `exp(x) - 1`.
    description: The result is accurate just below zero, and so is the derivative far below it.
    references: ["Clevert, Unterthiner and Hochreiter (2015), https://arxiv.org/abs/1511.07289"]
    kernel: np.maximum(features, np.expm1(np.minimum(features, 0)))
    derivative:
      # EluGrad would add one to a result that has already rounded to -1.
      features: Exp(Minimum(0, features))
    examples:
      - {args: {features: [-1.0, 2.0]}, returns: [-0.632120559, 2.0]}

  EluGrad:
    <<: *from_outputs
    summary: Carries a cotangent back through `Elu`, given its result.
    description: It scales `gradients` by `outputs + 1` where `outputs` is negative, and keeps it elsewhere.
    kernel: gradients * (np.fmin(outputs, 0) + 1)
    gradient:
      gradients: EluGrad(grad, outputs)
      outputs: ReluGrad(grad * gradients, -outputs)
    examples:
      - {args: {gradients: [4.0, 4.0], outputs: [-0.75, 2.0]}, returns: [1.0, 4.0]}

  Selu:
    <<: *activation
    summary: Applies the self-normalizing variant of `Elu`.
    description: A positive `x` gives `1.0507 * x` and a negative one `1.7581 * (exp(x) - 1)`, to four decimals.
    references: ["Klambauer, Unterthiner, Mayr and Hochreiter (2017), https://arxiv.org/abs/1706.02515"]
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: nonlinearities.SELU_FLOOR * np.expm1(np.minimum(features, 0)) + nonlinearities.SELU_SCALE * np.maximum(features, 0)
    derivative:
      features: |
        step = (nonlinearities.SELU_FLOOR - nonlinearities.SELU_SCALE) * Cast(features < 0, T)
        Exp(Minimum(0, features)) * (step + nonlinearities.SELU_SCALE)
    examples:
      - {args: {features: [-1.0, 2.0]}, returns: [-1.111330738, 2.101401975]}

  SeluGrad:
    <<: *from_outputs
    summary: Carries a cotangent back through `Selu`, given its result.
    description: It scales `gradients` by `outputs + 1.7581` where `outputs` is negative, and by `1.0507` elsewhere.
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: gradients * piecewise.select(outputs < 0, outputs + nonlinearities.SELU_FLOOR, outputs.dtype.type(nonlinearities.SELU_SCALE))
    gradient:
      gradients: SeluGrad(grad, outputs)
      outputs: ReluGrad(grad * gradients, -outputs)
    examples:
      - {args: {gradients: [1.0, 1.0], outputs: [-1.0, 2.0]}, returns: [0.758099341, 1.050700987]}

  Softplus:
    <<: *activation
    summary: Computes `log(1 + exp(x))`, a smooth `Relu`.
    description: It neither overflows for large `x` nor rounds to zero early for very negative `x`.
    kernel: np.maximum(features, 0) + np.log1p(np.exp(-np.abs(features)))
    gradient:
      features: SoftplusGrad(grad, features)
    examples:
      - {args: {features: [0.0, 1000.0]}, returns: [0.693147181, 1000.0]}

  SoftplusGrad:
    <<: *from_features
    summary: Carries a cotangent back through `Softplus`.
    description: It scales `gradients` by the sigmoid of `features`.
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: gradients * np.exp(np.minimum(features, 0)) / (1 + np.exp(-np.abs(features)))
    gradient:
      gradients: SoftplusGrad(grad, features)
      features: grad * SoftplusGrad(backprops, -features)
    examples:
      - {args: {gradients: [4.0], features: [0.0]}, returns: [2.0]}

  Softsign:
    <<: *activation
    summary: Computes `x / (1 + abs(x))`, which lies between -1 and 1.
    description: It nears its limits more slowly than `Tanh`. The infinities give the limits themselves.
    kernel: |
      finite = features.clip(-1e30, 1e30)
      finite / (1 + abs(finite))
    gradient:
      features: SoftsignGrad(grad, features)
    examples:
      - {args: {features: [-1.0, 3.0]}, returns: [-0.5, 0.75]}

  SoftsignGrad:
    <<: *from_features
    summary: Carries a cotangent back through `Softsign`.
    description: It divides `gradients` by the square of `1 + abs(features)`, which need not be representable itself.
    traits: [elementwise, widen, quiet, thread_safe]
    kernel: |
      divisor = 1 + np.abs(features)
      gradients / divisor / divisor
    gradient:
      gradients: SoftsignGrad(grad, features)
      features: -2 * Sign(features) * grad * (backprops / (1 + Abs(features)))
    examples:
      - {args: {gradients: [8.0], features: [-1.0]}, returns: [2.0]}

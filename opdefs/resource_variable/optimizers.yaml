category: resource_variable
imports:
  optimizers: opwright.kernels.resource_variable.optimizers
shared:
  - &var {type: resource, description: The variable to update.}
  - &accum {type: resource, description: "The variable that accumulates past gradients, in the shape of `var`."}
  - &lr {type: T, description: "The learning rate, a scalar."}
  - &grad {type: T, description: "The gradient, in the shape of `var`."}
  - &momentum {type: T, description: "The share of the momentum that is kept at each step, a scalar."}
  - &epsilon {type: T, description: A small scalar that keeps the divisor above zero.}
  - &ms {type: resource, description: "The variable that holds the running mean of squared gradients, in the shape of `var`."}
  - &attrs
    T: {type: dtype, allowed: [floating, complex], default: contents(var)}
    use_locking: {type: bool, default: false, description: "It has no effect: the variables are always locked."}
  - &with_nesterov
    <<: *attrs
    use_nesterov: {type: bool, default: false, description: Whether to step as if the momentum had been updated once more.}
  - &momentum_step
    inputs: {var: *var, accum: *accum, lr: *lr, grad: *grad, momentum: *momentum}
    attrs: *with_nesterov
    traits: [stateful, quiet]
    requires:
      rank(lr) == rank(momentum) == 0: lr and momentum must be scalars
ops:
  ResourceApplyGradientDescent:
    summary: Takes a step of gradient descent.
    description: It sets `var -= alpha * delta`.
    inputs: {var: *var, alpha: *lr, delta: *grad}
    attrs: *attrs
    traits: [stateful, quiet]
    requires:
      rank(alpha) == 0: alpha must be a scalar
    kernel: optimizers.step(optimizers.gradient_descent, [var], delta, alpha)
    examples:
      - doctest: |
          >>> weight = ow.Variable(1.0)
          >>> resource_apply_gradient_descent(weight, 0.25, 2)
          >>> float(weight)
          0.5
    samples: opwright.samples.resource_variable.optimizers:gradient_descent

  ResourceApplyMomentum:
    <<: *momentum_step
    summary: Takes a step of gradient descent with momentum, which is kept in the gradient's units.
    description: It sets `accum = momentum * accum + grad`, then `var -= lr * accum`.
    kernel: optimizers.step(optimizers.momentum, [var, accum], grad, lr, momentum, use_nesterov)
    examples:
      - doctest: |
          >>> weight, accum = ow.Variable(1.0), ow.Variable(4.0)
          >>> resource_apply_momentum(weight, accum, lr=0.25, grad=1, momentum=0.5)
          >>> float(weight), float(accum)
          (0.25, 3.0)
    samples: opwright.samples.resource_variable.optimizers:momentum

  ResourceApplyKerasMomentum:
    <<: *momentum_step
    summary: Takes a step of gradient descent with momentum, which is kept in the variable's units.
    description: It sets `accum = momentum * accum - lr * grad`, then `var += accum`.
    kernel: optimizers.step(optimizers.keras_momentum, [var, accum], grad, lr, momentum, use_nesterov)
    examples:
      - doctest: |
          >>> weight, accum = ow.Variable(1.0), ow.Variable(-1.0)
          >>> resource_apply_keras_momentum(weight, accum, lr=0.25, grad=1, momentum=0.5)
          >>> float(weight), float(accum)
          (0.25, -0.75)
    samples: opwright.samples.resource_variable.optimizers:momentum

  ResourceApplyAdagradV2:
    summary: Takes an Adagrad step, which is smaller where past gradients were large.
    description: It sets `accum += grad**2`, then `var -= lr * grad / (sqrt(accum) + epsilon)`.
    inputs: {var: *var, accum: *accum, lr: *lr, epsilon: *epsilon, grad: *grad}
    attrs:
      <<: *attrs
      update_slots: {type: bool, default: true, description: Whether `accum` changes.}
    traits: [stateful, quiet]
    requires:
      rank(lr) == rank(epsilon) == 0: lr and epsilon must be scalars
    kernel: optimizers.step(optimizers.adagrad, [var, accum], grad, lr, epsilon, update_slots)
    examples:
      - doctest: |
          >>> weight, accum = ow.Variable(1.0), ow.Variable(12.0)
          >>> resource_apply_adagrad_v2(weight, accum, lr=1, epsilon=0, grad=2)
          >>> float(weight), float(accum)
          (0.5, 16.0)
    samples: opwright.samples.resource_variable.optimizers:adagrad

  ResourceApplyRMSProp:
    summary: Takes an RMSProp step, scaled by the recent size of the gradient.
    description: |
      It sets `ms = rho * ms + (1 - rho) * grad**2` and `mom = momentum * mom + lr * grad / sqrt(ms + epsilon)`,
      then `var -= mom`.
    inputs:
      var: *var
      ms: *ms
      mom: {type: resource, description: "The variable that holds the momentum, in the shape of `var`."}
      lr: *lr
      rho: {type: T, description: "The share of `ms` that is kept at each step, a scalar."}
      momentum: *momentum
      epsilon: *epsilon
      grad: *grad
    attrs: *attrs
    traits: [stateful, quiet]
    requires:
      rank(lr) == rank(rho) == rank(momentum) == rank(epsilon) == 0: lr, rho, momentum and epsilon must be scalars
    kernel: optimizers.step(optimizers.rms_prop, [var, ms, mom], grad, lr, rho, momentum, epsilon)
    examples:
      - doctest: |
          >>> weight, ms, mom = ow.Variable(1.0), ow.Variable(0.0), ow.Variable(0.0)
          >>> resource_apply_rms_prop(weight, ms, mom, lr=0.25, rho=0.75, momentum=0, epsilon=0, grad=2)
          >>> float(weight), float(ms)
          (0.5, 1.0)
    samples: opwright.samples.resource_variable.optimizers:rms_prop

  ResourceApplyAdam:
    summary: Takes an Adam step, from running means of the gradient and of its square.
    description: |
      It sets `m = beta1 * m + (1 - beta1) * grad` and `v = beta2 * v + (1 - beta2) * grad**2`, then
      `var -= lr * sqrt(1 - beta2_power) / (1 - beta1_power) * m / (sqrt(v) + epsilon)`.
    references: ["Kingma and Ba (2014), https://arxiv.org/abs/1412.6980"]
    inputs:
      var: *var
      m: {type: resource, description: "The variable that holds the running mean of gradients, in the shape of `var`."}
      v: *ms
      beta1_power: {type: T, description: "`beta1` to the power of the step's number, counted from 1, a scalar."}
      beta2_power: {type: T, description: "`beta2` to the same power, a scalar."}
      lr: *lr
      beta1: {type: T, description: "The share of `m` that is kept at each step, a scalar."}
      beta2: {type: T, description: "The share of `v` that is kept at each step, a scalar."}
      epsilon: *epsilon
      grad: *grad
    attrs: *with_nesterov
    traits: [stateful, quiet]
    requires:
      rank(beta1_power) == rank(beta2_power) == rank(lr) == rank(beta1) == rank(beta2) == rank(epsilon) == 0: the powers, lr, the betas and epsilon must be scalars
    kernel: optimizers.step(optimizers.adam, [var, m, v], grad, beta1_power, beta2_power, lr, beta1, beta2, epsilon, use_nesterov)
    examples:
      - doctest: |
          >>> weight, m, v = ow.Variable(1.0), ow.Variable(0.0), ow.Variable(0.0)
          >>> resource_apply_adam(weight, m, v, 0.5, 0.75, lr=0.25, beta1=0.5, beta2=0.75, epsilon=0, grad=2)
          >>> float(weight)
          0.75
    samples: opwright.samples.resource_variable.optimizers:adam

category: signals
imports:
  special: scipy.special
  kernels: stored_kernels
shared:
  - &real {type: dtype, allowed: [float32, float64]}
  - &unary {inputs: {x: T}, outputs: {y: T}, attrs: {T: *real}}
ops:
  Logistic:
    <<: *unary
    summary: Squashes `x`.
    description: The result lies between 0 and 1.
    traits: [elementwise, costly, quiet, widen]
    kernel: special.expit(x)
    derivative: {x: y * Logistic(-x)}
    numpy: scipy.special.expit
    examples:
      - {args: {x: [0.0]}, returns: [0.5]}
      - doctest: |
          >>> float(squash(0.0))
          0.5

  Blend:
    summary: Scales a sum, with an optional offset.
    inputs:
      terms: N * T
      offset: {type: T, default: null, parameter: bias, description: Added if given.}
    outputs: {y: T}
    attrs:
      N: {type: int, minimum: 1}
      T: *real
      gain: {type: float, default: 2.0, minimum: 0.0}
      mode: {type: string, allowed: [sum, max], default: sum}
    requires:
      all(shape(term) == shape(terms[0]) for term in terms): the terms must have one shape
      offset is None or rank(offset) == 0: the offset must be a scalar
    decomposition: |
      total = gain * (sum(terms) if mode == "sum" else max(terms))
      total if offset is None else total + offset

  Product:
    summary: Multiplies.
    inputs: {a: T, b: {type: T, default: 1.0}}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float64, complex]}
    traits: [elementwise, linear, commutative]
    kernel: a * b
    gradient:
      a: unbroadcast(grad * conj(b), a)
      b: unbroadcast(grad * conj(a), b)

  Polar:
    summary: Splits complex numbers.
    inputs: {z: T}
    outputs: {magnitude: real(T), phase: real(T)}
    attrs:
      T: {type: dtype, allowed: [complex]}
    shape: {magnitude: shape(z), phase: shape(z)}
    traits: [batchwise]
    kernel: (np.abs(z), np.angle(z))
    gradient:
      z: Complex(grad.magnitude * magnitude, grad.phase if used(grad.phase) else ZerosLike(phase)) / conj(z)

  Reverse:
    summary: Reverses one axis.
    inputs:
      x: T
      axis: {type: int64, static: true}
    outputs: {y: T}
    attrs: {T: *real}
    traits: [broadcasts_batch]
    requires:
      rank(axis) == 0 and -rank(x) <= axis < rank(x): the axis must exist
    shape: stored_kernels:infer_shape
    kernel: np.flip(x, value(axis))
    gradient: stored_kernels:reverse_gradient
    batching: Reverse(x, shifted(axis))
    samples:
      - {x: {shape: [2, 3], range: [-1, 1]}, axis: {choices: [0, -1]}}

  Rounded:
    <<: *unary
    summary: Rounds, and passes the gradient through.
    traits: [elementwise, surrogate_gradient]
    kernel: stored_kernels:round_values
    derivative: {x: 1}
    samples: stored_kernels:draw_samples

  Copies:
    summary: Repeats each of several arrays.
    inputs: {values: Ts}
    outputs: {copies: Ts}
    attrs: {Ts: "list[dtype]"}
    traits: [surrogate_gradient]
    kernel: kernels.copy_all(values)
    gradient: none
    python: {hidden: true}

  Apply:
    summary: Calls a function.
    inputs: {x: float64}
    outputs: {y: float64}
    attrs: {body: function}
    kernel: body(x)
    tracing: stored_kernels:trace_body

  Sensor:
    summary: Reads a device for which no kernel is registered.
    outputs: {readings: count * R}
    attrs:
      count: {type: int, default: 1}
      R: {type: dtype, default: float32}
      size: {type: shape, default: [2, null]}
      table: {type: tensor, default: {value: [1, 2], dtype: int32}}
      strides: {type: "list[int]", default: [1, 1], minimum: 2}
      raw: {type: bool, default: no}
    traits: [stateful, reads_state]
    kernel: none
---
category: unselected
ops:
  Unwanted: {summary: The stored manifest leaves this out., kernel: none}

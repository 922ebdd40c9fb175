shared:
  - &floats {type: dtype, allowed: [floating]}
ops:
  Total:
    summary: A list in.
    inputs: {terms: N * T}
    outputs: {total: T}
    attrs:
      N: {type: int, minimum: 1}
      T: *floats
    kernel: sum(terms[1:], terms[0])
    gradient: {terms: "[grad] * N"}

  Copies:
    summary: A list out.
    inputs: {x: T}
    outputs: {copies: count * T}
    attrs:
      count: {type: int, default: 2, minimum: 0}
      T: *floats
    decomposition: "[Identity(x) for _ in range(count)]"

  SumAndDifference:
    summary: Two outputs.
    inputs: {x: T, y: T}
    outputs: {sum: T, difference: T}
    attrs: {T: *floats}
    traits: [elementwise]
    kernel: x + y, x - y
    gradient:
      x: unbroadcast(grad.sum + grad.difference, x)
      y: unbroadcast(grad.sum - grad.difference, y)

  Shift:
    summary: An optional input, an input with a default, and a former name.
    inputs:
      x: T
      offset: {type: T, default: null, description: Added if given.}
      scale: {type: T, default: 1.0}
    outputs: {y: T}
    attrs: {T: *floats}
    kernel: x * scale if offset is None else x * scale + offset
    gradient: {x: grad * scale, offset: "unbroadcast(grad, offset)"}
    python: {deprecated_names: [translate]}

  Quantize:
    summary: An enum, and no gradient yet.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: *floats
      rounding: {type: string, allowed: [down, up], default: down}
      step: {type: float, default: 1e-3}
    kernel: step * (np.floor(x / step) if rounding == "down" else np.ceil(x / step))

  Magnitude:
    summary: A dtype that follows from another.
    inputs: {x: T}
    outputs: {y: Tout}
    attrs:
      T: {type: dtype, allowed: [complex]}
      Tout: {type: dtype, allowed: [floating], default: real(T)}
    kernel: np.abs(x)
    gradient: none

  Ping:
    summary: Nothing in, nothing out.
    traits: [stateful]
    kernel: builtins:tuple
    python: {hidden: true}

  OddAttrs:
    summary: Every other type of attr, and no kernel.
    outputs: {values: dtypes}
    attrs:
      dtypes: list[dtype]
      body: function
      size: {type: shape, default: [2, null]}
      table: {type: tensor, default: {value: [1, 2], dtype: int32}}
      strides: {type: "list[int]", default: [1, 1], minimum: 2}
      flag: {type: bool, default: no}
      label: {type: string, default: null}
    kernel: none

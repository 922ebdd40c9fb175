# Names that Python, YAML or generated code has other uses for.
imports:
  operator: operator
shared:
  - &unary
    summary: Doubles `x`.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
    kernel: x + x
    derivative: {x: 2}
ops:
  Type: *unary
  Isinstance: *unary
  Str: *unary
  Int: *unary
  Float: *unary
  Bool: *unary
  List: *unary
  Len: *unary
  Any: *unary
  Sequence: *unary
  Lambda: *unary
  Raw: *unary
  Np: *unary
  Name: *unary
  Docs: *unary
  Typing: *unary
  Operator: *unary
  L: *unary
  O: *unary
  _Private: *unary

  Reserved:
    summary: Adds up inputs named like what generated code needs.
    inputs: {lambda: T, in: T, name: T, device: T, np: T, grad: T, rt: T, self: T}
    outputs: {return: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
    kernel: np.add(lambda_, in_) + name + device + np + grad + rt + self
    derivative: {lambda: 1, in: 1, name: 1, device: 1, np: 1, rt: 1, self: 1}
    gradient: {grad: "unbroadcast(grad, grad_)"}

  Shadows:
    summary: Has parameters named like built-ins.
    inputs: {type: T, len: T, l: T}
    outputs: {isinstance: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
      int: {type: int, default: 1, minimum: 0}
      float: {type: float, default: 1.0}
      str: {type: string, default: a, allowed: [a, b]}
      Any: {type: bool, default: true}
      dtype: {type: dtype, default: float32}
    requires:
      len(shape(len)) < 3 and int(float) >= 0: too many axes
    kernel: |
      unused = type
      sum = type + len + l
      sum * int * float
    gradient: {type: grad * int * float}

  ShadowingOutput:
    <<: *unary
    outputs: {type: T}

  ShadowingOutputs:
    summary: Has outputs named like a tuple's methods, and like their own types.
    inputs: {x: T}
    outputs: {count: T, index: T, list: T, class: N * T, tuple: T, I: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
      N: {type: int, default: 1}
    kernel: x, x, x, [x] * N, x, x
    gradient: {x: grad.count + grad.index + grad.list + AddN(grad.class_) + grad.tuple + grad.I}

  Switch:
    summary: Has attrs and values that YAML would take for something else.
    inputs: {x: float64}
    outputs: {n: float64}
    attrs:
      on: {type: string, allowed: [on, off, no, y, null], default: null}
      off: {type: string, default: no}
      no: {type: int, default: 0x10}
      y: {type: float, default: 1e-3}
      null: {type: bool, default: off}
      only: {type: string, allowed: [one], default: one}
      limits: {type: "list[float]", default: [-.inf, .nan]}
    kernel: x + no + y if on == "null" and off == "no" and not null else x

  Enums:
    summary: Has enums on its fast path.
    inputs: {x: T}
    outputs: {x: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
      only: {type: string, allowed: [one]}
      order: {type: int, allowed: [1, 2], default: null}
      ratio: {type: float, allowed: [0.5, .inf], default: 0.5}
    kernel: x
    gradient: {x: grad * output_x}

  Nothing:
    summary: Takes an input and gives nothing.
    inputs: {x: float32}
    kernel: ()

  Handle:
    summary: Gives a handle, by way of a call that NumPy's stubs refuse.
    inputs: {x: float32}
    outputs: {y: variant}
    kernel: np.add.reduce(x, 0, None, None, True)

  CountTypes:
    summary: Hands the dtypes of a list to an imported function.
    inputs: {xs: Ts}
    outputs: {count: int64}
    attrs: {Ts: "list[dtype]"}
    shape: []
    kernel: operator.length_hint(Ts)

  Constant:
    summary: Takes nothing.
    outputs: {y: float32}
    shape: []
    kernel: np.float32(1)

  Defaults:
    summary: Has a required input after ones with defaults.
    inputs:
      a: {type: int32, default: {value: [1], dtype: int32}}
      text: {type: string, default: "it's"}
      rest: {type: N * int32, default: null}
      axis: {type: int32, static: true, default: null}
      b: int32
    outputs: {y: int32}
    attrs: {N: int}
    kernel: a + b + N

  Pair:
    <<: *unary
    inputs: {x: T, vjp_x: T}
    kernel: x + 3 * vjp_x
    derivative: {x: 1, vjp_x: 3}
  PairVjp: *unary

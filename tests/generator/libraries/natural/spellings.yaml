# Formulas as people write them on a first try. Each example pins the meaning, and `verify` tries the other dtypes.
imports: {special: scipy.special}
shared:
  real: &real {type: dtype, allowed: [float32, float64]}
  unary: &unary {summary: Maps each element., inputs: {x: T}, outputs: {y: T}, attrs: {T: *real}, traits: [elementwise]}
ops:
  Gelu:
    <<: *unary
    kernel: x * (1 + special.erf(x / np.sqrt(2))) / 2
    decomposition: |
      scale = 1 / Sqrt(2)
      +x * (1 + Erf(x * scale)) / 2
  AtLeastLogTwo:
    <<: *unary
    kernel: np.maximum(x, np.log(2))
    decomposition: Maximum(x, y=Log(2.0))
  Leaky:
    <<: *unary
    attrs: {T: *real, alpha: {type: float, default: 0.2}}
    kernel: np.where(x > 0, x, alpha * x)
    derivative: {x: "SelectV2(x > 0, 1, alpha)"}
    samples: {alpha: [0.1, 3]}
  Clip:
    <<: *unary
    kernel: np.clip(x, -1, 1)
    decomposition: max(-1, min(x, 1))
    derivative: {x: -1 < x < 1}
  Ramp:
    <<: *unary
    kernel: (x > 0).astype(float) * x
    gradient: {x: grad * (x > 0)}
  Softsign:
    <<: *unary
    kernel: x / (1 + abs(x))
    decomposition: x / (1 + abs(x))
  Power:
    summary: Squares a magnitude.
    inputs: {z: T}
    outputs: {y: R}
    attrs: {T: {type: dtype, allowed: [complex]}, R: {type: dtype, default: real(T)}}
    traits: [elementwise]
    kernel: (z * z.conj()).real
    decomposition: abs(z) ** 2
  Weighted:
    summary: Adds arrays, each times its place.
    inputs: {xs: N * T}
    outputs: {y: T}
    attrs: {T: *real, N: {type: int, minimum: 1}}
    requires:
      all([shape(x) == shape(xs[0]) for x in xs]): the shapes must agree
    shape: broadcast(*xs)
    kernel: sum([place * x for place, x in enumerate(xs)])
    decomposition: sum(place * x for place, x in enumerate(xs))
    gradient:
      xs: [place * grad for place, _ in enumerate(xs)]
    examples:
      - {args: {xs: [1.0, 10.0, 100.0]}, returns: 210}
  SumAndProduct:
    summary: Adds and multiplies.
    inputs: {a: T, b: T}
    outputs: {sum: T, product: T}
    attrs: {T: *real}
    shape: broadcast(a, b)
    kernel: a + b, a * b
    decomposition: a + b, a * b
  Thin:
    summary: Keeps one element in every `step`.
    inputs: {x: int32}
    outputs: {y: int32}
    attrs: {step: {type: int, minimum: 1}}
    requires: {rank(x) == 1: it must be a vector}
    shape: (ceil(shape(x)[0] / step),)
    kernel: x[::step]

category: math
imports:
  rules: opwright.rules.math.trigonometry
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise]
ops:
  Sin:
    <<: *unary
    summary: Takes the sine of each element.
    description: Angles are in radians. An infinite one gives NaN.
    kernel: np.sin(x)
    derivative:
      x: Cos(x)
    numpy: sin
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.841470985]}

  Cos:
    <<: *unary
    summary: Takes the cosine of each element.
    description: Angles are in radians. An infinite one gives NaN.
    kernel: np.cos(x)
    derivative:
      x: -Sin(x)
    numpy: cos
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 0.540302306]}

  Tan:
    <<: *unary
    summary: Takes the tangent of each element.
    description: Angles are in radians. An infinite one gives NaN.
    kernel: np.tan(x)
    derivative:
      x: rules.tanh_derivative(rules.multiply_by_i(x)) if T in complex else 1 + Square(y)
    numpy: tan
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 1.557407725]}
    samples:
      - {x: {range: [-1, 1]}}

  Asin:
    <<: *unary
    summary: Takes the inverse sine of each element.
    description: Real results lie from -π/2 to π/2, and are NaN for `|x| > 1`, where the complex function has its cuts.
    kernel: np.arcsin(x)
    derivative:
      x: 1 / rules.cosine_from_sine(x)
    numpy: arcsin
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 1.570796327]}
    samples:
      - {x: {range: [-0.8, 0.8]}}

  Acos:
    <<: *unary
    summary: Takes the inverse cosine of each element.
    description: Real results lie from 0 to π, and are NaN for `|x| > 1`, where the complex function has its cuts.
    kernel: np.arccos(x)
    derivative:
      x: -(1 / rules.cosine_from_sine(x))
    numpy: arccos
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.570796327, 0.0]}
    samples:
      - {x: {range: [-0.8, 0.8]}}

  Atan:
    <<: *unary
    summary: Takes the inverse tangent of each element.
    description: Real results lie from -π/2 to π/2. The complex function is cut along the imaginary axis, beyond ±i.
    kernel: np.arctan(x)
    derivative:
      x: rules.atanh_derivative(rules.multiply_by_i(x)) if T in complex else Square(Reciprocal(rules.cosh_from_sinh(x)))
    numpy: arctan
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.785398163]}

  Atan2:
    summary: Finds the angle of the point (`x`, `y`), in radians from -π to π.
    description: The inputs broadcast, and `y` comes first. The signs of both, zeros included, pick the quadrant.
    inputs: {y: T, x: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
    kernel: np.arctan2(y, x)
    derivative:
      y: rules.divide_by_squared_radius(x, y)
      x: -rules.divide_by_squared_radius(y, x)
    numpy: arctan2
    examples:
      - {args: {y: [1.0, 1.0], x: [1.0, -1.0]}, returns: [0.785398163, 2.35619449]}

  Sinh:
    <<: *unary
    summary: Takes the hyperbolic sine of each element.
    description: It is `(exp(x) - exp(-x)) / 2`, computed without cancellation near zero.
    kernel: np.sinh(x)
    derivative:
      x: Cosh(x)
    numpy: sinh
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 1.175201194]}

  Cosh:
    <<: *unary
    summary: Takes the hyperbolic cosine of each element.
    description: It is `(exp(x) + exp(-x)) / 2`, and overflows only if that does.
    kernel: np.cosh(x)
    derivative:
      x: Sinh(x)
    numpy: cosh
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 1.543080635]}

  Tanh:
    <<: *unary
    summary: Takes the hyperbolic tangent of each element.
    description: Real results lie from -1 to 1. The gradient stays accurate after the result has rounded to either end.
    kernel: np.tanh(x)
    derivative:
      x: rules.tanh_derivative(x) if T in complex else TanhSlope(x)
    numpy: tanh
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.761594156]}
    samples:
      - {x: {range: [-1, 1]}}

  TanhSlope:
    <<: *unary
    summary: Gives the derivative of `Tanh` at each element, `1 / cosh(x)**2`.
    description: It is the one step of that op's gradient, and stays accurate where `1 - tanh(x)**2` cancels.
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, quiet, widen, extension, thread_safe]
    kernel: np.square(np.reciprocal(np.cosh(x)))
    decomposition: rules.tanh_derivative(x)
    derivative:
      x: -(2 * y * Tanh(x))
    python: {hidden: true}
    examples:
      - {args: {x: [0.0]}, returns: [1.0]}

  Asinh:
    <<: *unary
    summary: Takes the inverse hyperbolic sine of each element.
    description: Every real number has one. The complex function is cut along the imaginary axis, beyond ±i.
    kernel: np.arcsinh(x)
    derivative:
      x: 1 / rules.cosh_from_sinh(x)
    numpy: arcsinh
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 0.881373587]}

  Acosh:
    <<: *unary
    summary: Takes the inverse hyperbolic cosine of each element.
    description: A real number below one gives NaN, and the complex function has its cut there.
    kernel: np.arccosh(x)
    derivative:
      x: 1 / (Sqrt(x - 1) * Sqrt(rules.add_one(x)))
    numpy: arccosh
    examples:
      - {args: {x: [1.0, 2.0]}, returns: [0.0, 1.316957897]}
    samples:
      - {x: {range: [1.2, 3]}}

  Atanh:
    <<: *unary
    summary: Takes the inverse hyperbolic tangent of each element.
    description: Real results are infinite at ±1, and NaN beyond, where the complex function has its cuts.
    kernel: np.arctanh(x)
    derivative:
      x: rules.atanh_derivative(x)
    numpy: arctanh
    examples:
      - {args: {x: [0.0, 0.5]}, returns: [0.0, 0.549306144]}
    samples:
      - {x: {range: [-0.8, 0.8]}}

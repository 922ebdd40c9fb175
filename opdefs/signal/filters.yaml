# What `opwright.scipy.signal` traces to.
category: signal
imports:
  signal: scipy.signal
  kernels: opwright.kernels.signal.filters
  rules: opwright.rules.signal.filters
ops:
  ConvolveArrays:
    summary: Convolves two arrays along all their axes, as `scipy.signal.convolve` does.
    inputs:
      a: {type: T, description: An array with at least one axis.}
      b: {type: T, description: An array with as many axes.}
    outputs:
      output: {type: T, description: "Each size is `n + m - 1` if `full`, and otherwise `n - m + 1`."}
    attrs:
      full: {type: bool, default: true, description: "Whether to keep every overlap, or only those that cover all of `b`."}
      method: {type: string, default: auto, allowed: [auto, direct, fft], description: How SciPy computes the sums.}
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [linear, quiet, extension]
    requires:
      rank(a) >= 1 and rank(a) == rank(b): both inputs must have the same number of axes
      size(a) >= 1 and size(b) >= 1: neither input can be empty
      "full or all(n >= m for n, m in zip(shape(a), shape(b)))": "`b` must not be the longer along any axis"
    shape: "[n + (m - 1) * (1 if full else -1) for n, m in zip(shape(a), shape(b))]"
    kernel: kernels.convolve(a, b, full, method)
    gradient:
      a: ConvolveArrays(grad, conj(ReverseV2(b, list(range(rank(b))))), not full, method)
      b: |
        mirrored = conj(ReverseV2(a, list(range(rank(a)))))
        ConvolveArrays(grad, mirrored, False, method) if full else ConvolveArrays(mirrored, grad, False, method)
    python: {hidden: true}
    samples:
      - {a: {shape: [5]}, b: {shape: [3]}}
      - {a: {shape: [3, 4]}, b: {shape: [2, 2]}, full: false}

  LinearFilter:
    summary: Runs a recursive filter along the last axis, starting from rest, as `scipy.signal.lfilter` does.
    description: The output satisfies $\sum_k a_k y_{n-k} = \sum_k b_k x_{n-k}$.
    inputs:
      b: {type: T, description: "The coefficients of the numerator, as a vector."}
      a: {type: T, description: "The coefficients of the denominator, as a vector. The first must not be zero."}
      x: {type: T, description: "Signals, `[..., n]`."}
    outputs:
      y: {type: T, description: "The filtered signals, in the shape of `x`."}
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [quiet, extension]
    requires:
      rank(b) == 1 and rank(a) == 1 and size(b) >= 1 and size(a) >= 1: the coefficients must be vectors that are not empty
      rank(x) >= 1 and size(x) >= 1: the signals need an axis and a sample
    shape: shape(x)
    kernel: signal.lfilter(b, a, x)
    gradient:
      b: rules.correlate_lags(rules.filter_backwards(OnesLike(a[:1]), a, grad), x, shape(b)[0])
      a: -rules.correlate_lags(rules.filter_backwards(OnesLike(a[:1]), a, grad), y, shape(a)[0])
      x: rules.filter_backwards(b, a, grad)
    python: {hidden: true}
    samples:
      - {b: {shape: [3]}, a: [1.5, -0.4], x: {shape: [6]}}
      - {b: {shape: [1]}, a: [1.0, 0.3, 0.2], x: {shape: [2, 2]}}

category: filters
imports:
  filters: dsp_kernels.filters
shared:
  - &real {type: dtype, allowed: [float32, float64]}
ops:
  Taper:
    summary: Fades each signal in and out by multiplying it by a window.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: *real
      window: {type: string, allowed: [hann, hamming, blackman], default: hann}
    traits: [batchwise]
    requires:
      rank(x) >= 1: a signal needs a time axis
    shape: shape(x)
    kernel: filters.taper(x, window)
    gradient:
      x: Taper(grad, window)
    examples:
      - {args: {x: [2.0, 2.0, 2.0, 2.0, 2.0]}, returns: [0.0, 1.0, 2.0, 1.0, 0.0]}

  Fir:
    summary: Applies a causal filter with a finite impulse response.
    description: "`y[n]` is the sum over `k` of `taps[k] * x[n - k]`. The signal is silent before it starts."
    inputs: {x: T, taps: T}
    outputs: {y: T}
    attrs:
      T: *real
    requires:
      rank(x) >= 1 and rank(taps) == 1: the signal needs a time axis, and the taps must be a vector
    shape: shape(x)
    kernel: filters.fir(x, taps)
    gradient:
      x: ReverseV2(Fir(ReverseV2(grad, [-1]), taps), [-1])
      taps: Correlate(grad, x, size(taps))
    examples:
      - {args: {x: [1.0, 0.0, 2.0], taps: [1.0, 0.5]}, returns: [1.0, 0.5, 2.0]}

  Correlate:
    summary: Measures how much `a` resembles `b` at each of the first few delays.
    description: Element `k` is the sum of `a[n] * b[n - k]`, over time and over all leading axes.
    inputs:
      a: T
      b: T
      lags: {type: Tlags, static: true, description: How many delays to try.}
    outputs: {correlation: T}
    attrs:
      T: *real
      Tlags: {type: dtype, allowed: [int32, int64]}
    requires:
      rank(a) >= 1 and shape(a) == shape(b): the signals need a time axis and one shape
      rank(lags) == 0 and lags >= 0: lags must be a count
    shape: (lags,)
    kernel: filters.correlate(a, b, value(lags))
    gradient:
      a: Fir(b, grad)
      b: ReverseV2(Fir(ReverseV2(a, [-1]), grad), [-1])
    examples:
      - {args: {a: [0.0, 1.0, 2.0], b: [1.0, 2.0, 0.0], lags: 2}, returns: [2.0, 5.0]}
    samples:
      - {a: {shape: [2, 4]}, b: {shape: [2, 4]}, lags: {choices: [0, 3, 6]}}

  OnePole:
    summary: Applies the recursive filter `y[n] = x[n] + pole * y[n - 1]`.
    description: To filter a long signal in blocks, pass each block's `carry` to the next as its `state`.
    inputs:
      x: T
      state: {type: T, default: null, description: What is added to each signal's first sample.}
    outputs: {y: T, carry: T}
    attrs:
      T: *real
      pole: {type: float, default: 0.5}
    requires:
      rank(x) >= 1 and shape(x)[-1] >= 1: a signal needs at least one sample
      state is None or shape(state) == shape(x)[:-1]: the state must have one number per signal
      -1 < pole < 1: the filter is stable only for a pole between -1 and 1
    shape:
      y: shape(x)
      carry: shape(x)[:-1]
    kernel: dsp_kernels.filters:one_pole
    gradient: dsp_kernels.gradients:one_pole
    examples:
      - {args: {x: [1.0, 0.0, 0.0]}, returns: {y: [1.0, 0.5, 0.25], carry: 0.125}}

  ZeroCrossings:
    summary: Counts how often each signal changes sign.
    description: Zero counts as positive.
    inputs: {x: T}
    outputs: {count: int64}
    attrs:
      T: {type: dtype, allowed: [int16, float32, float64]}
    traits: [batchwise]
    requires:
      rank(x) >= 1: a signal needs a time axis
    shape: shape(x)[:-1]
    kernel: np.count_nonzero(np.diff(x < 0), axis=-1)
    examples:
      - {args: {x: [1.0, -1.0, -2.0, 3.0]}, returns: 2}

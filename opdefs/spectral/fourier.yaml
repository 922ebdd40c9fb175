category: spectral
imports:
  fourier: opwright.kernels.spectral.fourier
  rules: opwright.rules.spectral.fourier
shared:
  - &complex_type {type: dtype, allowed: [complex], default: complex64}
  - &real_type {type: dtype, allowed: [float32, float64], default: float32}
  - &transform
    inputs:
      input: {type: Tcomplex, description: "The complex signal or spectrum, with the transformed axes last."}
    outputs:
      output: {type: Tcomplex, description: "The transform, in the shape of `input`."}
    attrs: {Tcomplex: *complex_type}
    traits: [batchwise, quiet]
    shape: shape(input)
    samples:
      - {input: {shape: [2, 1, 3, 2]}}
  - &forward
    <<: *transform
    description: The exponent is negative and nothing is scaled, as in NumPy. Any leading axes are batch axes.
  - &inverse
    <<: *transform
    description: The exponent is positive, and the result is divided by the number of points. Any leading axes are batch axes.
  - &one_axis {rank(input) >= 1: the input must have at least one axis}
  - &two_axes {rank(input) >= 2: the input must have at least two axes}
  - &three_axes {rank(input) >= 3: the input must have at least three axes}
  - &precision {real(Tcomplex) == Treal: the real and complex dtypes must have the same precision}
  - &one_length
    <<: [*one_axis, *precision]
    shape(fft_length) == (1,): "`fft_length` must be a vector of one length"
  - &two_lengths
    <<: [*two_axes, *precision]
    shape(fft_length) == (2,): "`fft_length` must be a vector of two lengths"
  - &three_lengths
    <<: [*three_axes, *precision]
    shape(fft_length) == (3,): "`fft_length` must be a vector of three lengths"
  - &fft_length {type: int32, static: true, description: The length of the real signal along each transformed axis.}
  - &from_real
    description: |
      Of the last axis only the `n // 2 + 1` frequencies that are not negative are returned, since the rest mirror them.
      A signal longer than `fft_length` is cut; a shorter one is an error.
    inputs:
      input: {type: Treal, description: "The real signal, with the transformed axes last."}
      fft_length: *fft_length
    outputs:
      output: {type: Tcomplex, description: "The spectrum, `[..., *fft_length[:-1], fft_length[-1] // 2 + 1]`."}
    attrs:
      Treal: *real_type
      Tcomplex: {type: dtype, allowed: [complex], default: complex(Treal)}
    traits: [batchwise, quiet]
    shape: fourier.infer_real_transform_shape(shape(input), fft_length, False)
    kernel: fourier.transform_real(input, value(fft_length), Tcomplex)
  - &to_real
    description: |
      The last axis holds the `n // 2 + 1` frequencies that are not negative. Further ones are ignored; fewer are an error.
    inputs:
      input: {type: Tcomplex, description: "The spectrum, with the transformed axes last."}
      fft_length: *fft_length
    outputs:
      output: {type: Treal, description: "The real signal, `[..., *fft_length]`."}
    attrs:
      Treal: {type: dtype, allowed: [float32, float64], default: real(Tcomplex)}
      Tcomplex: *complex_type
    traits: [batchwise, quiet]
    shape: fourier.infer_real_transform_shape(shape(input), fft_length, True)
    kernel: fourier.transform_real(input, value(fft_length), Treal)
  - &signals [{input: {shape: [2, 5]}, fft_length: {choices: [[1], [4], [5]]}}]
  - &images [{input: {shape: [2, 3, 4]}, fft_length: {choices: [[3, 4], [2, 3]]}}]
  - &volumes [{input: {shape: [2, 3, 4]}, fft_length: {choices: [[2, 3, 4], [2, 2, 3]]}}]
ops:
  FFT:
    <<: *forward
    summary: Takes the discrete Fourier transform over the last axis.
    requires: *one_axis
    kernel: fourier.transform(input, rank=1, inverse=False)
    gradient:
      input: IFFT(grad) * rules.count_points(grad, 1)
    examples:
      - {args: {input: [1.0, 2.0]}, returns: [3.0, -1.0]}

  IFFT:
    <<: *inverse
    summary: Undoes the discrete Fourier transform over the last axis.
    requires: *one_axis
    kernel: fourier.transform(input, rank=1, inverse=True)
    gradient:
      input: FFT(grad) / rules.count_points(grad, 1)
    examples:
      - {args: {input: [3.0, -1.0]}, returns: [1.0, 2.0]}

  RFFT:
    <<: *from_real
    summary: Takes the discrete Fourier transform of a real signal over the last axis.
    requires: *one_length
    gradient:
      input: rules.pad_like(IRFFT(grad / rules.weigh_bins(grad, fft_length), fft_length), input)
    examples:
      - {args: {input: [1.0, 2.0], fft_length: [2]}, returns: [3.0, -1.0]}
    samples: *signals

  IRFFT:
    <<: *to_real
    summary: Recovers a real signal from its discrete Fourier transform over the last axis.
    requires: *one_length
    gradient:
      input: |
        spectrum = RFFT(grad, fft_length)
        rules.pad_like(spectrum * rules.weigh_bins(spectrum, fft_length), input)
    examples:
      - {args: {input: [3.0, -1.0], fft_length: [2]}, returns: [1.0, 2.0]}
    samples: *signals

  FFT2D:
    <<: *forward
    summary: Takes the discrete Fourier transform over the last two axes.
    requires: *two_axes
    kernel: fourier.transform(input, rank=2, inverse=False)
    gradient:
      input: IFFT2D(grad) * rules.count_points(grad, 2)
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 4.0]]}, returns: [[10.0, -2.0], [-4.0, 0.0]]}

  IFFT2D:
    <<: *inverse
    summary: Undoes the discrete Fourier transform over the last two axes.
    requires: *two_axes
    kernel: fourier.transform(input, rank=2, inverse=True)
    gradient:
      input: FFT2D(grad) / rules.count_points(grad, 2)
    examples:
      - {args: {input: [[10.0, -2.0], [-4.0, 0.0]]}, returns: [[1.0, 2.0], [3.0, 4.0]]}

  RFFT2D:
    <<: *from_real
    summary: Takes the discrete Fourier transform of a real signal over the last two axes.
    requires: *two_lengths
    gradient:
      input: rules.pad_like(IRFFT2D(grad / rules.weigh_bins(grad, fft_length), fft_length), input)
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 4.0]], fft_length: [2, 2]}, returns: [[10.0, -2.0], [-4.0, 0.0]]}
    samples: *images

  IRFFT2D:
    <<: *to_real
    summary: Recovers a real signal from its discrete Fourier transform over the last two axes.
    requires: *two_lengths
    gradient:
      input: |
        spectrum = RFFT2D(grad, fft_length)
        rules.pad_like(spectrum * rules.weigh_bins(spectrum, fft_length), input)
    examples:
      - {args: {input: [[10.0, -2.0], [-4.0, 0.0]], fft_length: [2, 2]}, returns: [[1.0, 2.0], [3.0, 4.0]]}
    samples: *images

  FFT3D:
    <<: *forward
    summary: Takes the discrete Fourier transform over the last three axes.
    requires: *three_axes
    kernel: fourier.transform(input, rank=3, inverse=False)
    gradient:
      input: IFFT3D(grad) * rules.count_points(grad, 3)
    examples:
      - {args: {input: [[[1.0, 2.0]], [[3.0, 4.0]]]}, returns: [[[10.0, -2.0]], [[-4.0, 0.0]]]}

  IFFT3D:
    <<: *inverse
    summary: Undoes the discrete Fourier transform over the last three axes.
    requires: *three_axes
    kernel: fourier.transform(input, rank=3, inverse=True)
    gradient:
      input: FFT3D(grad) / rules.count_points(grad, 3)
    examples:
      - {args: {input: [[[10.0, -2.0]], [[-4.0, 0.0]]]}, returns: [[[1.0, 2.0]], [[3.0, 4.0]]]}

  RFFT3D:
    <<: *from_real
    summary: Takes the discrete Fourier transform of a real signal over the last three axes.
    requires: *three_lengths
    gradient:
      input: rules.pad_like(IRFFT3D(grad / rules.weigh_bins(grad, fft_length), fft_length), input)
    examples:
      - {args: {input: [[[1.0, 2.0]], [[3.0, 4.0]]], fft_length: [2, 1, 2]}, returns: [[[10.0, -2.0]], [[-4.0, 0.0]]]}
    samples: *volumes

  IRFFT3D:
    <<: *to_real
    summary: Recovers a real signal from its discrete Fourier transform over the last three axes.
    requires: *three_lengths
    gradient:
      input: |
        spectrum = RFFT3D(grad, fft_length)
        rules.pad_like(spectrum * rules.weigh_bins(spectrum, fft_length), input)
    examples:
      - {args: {input: [[[10.0, -2.0]], [[-4.0, 0.0]]], fft_length: [2, 1, 2]}, returns: [[[1.0, 2.0]], [[3.0, 4.0]]]}
    samples: *volumes

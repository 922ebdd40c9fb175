# What the cosine and sine transforms of `opwright.scipy.fft` trace to.
category: spectral
imports:
  fft: scipy.fft
ops:
  TrigonometricTransform:
    summary: Applies an orthonormal discrete cosine or sine transform to the last axis, as `scipy.fft.dct` or `dst` does.
    inputs:
      x: {type: T, description: "Sequences, `[..., n]`."}
    outputs:
      y: {type: T, description: "The coefficients, in the shape of `x`."}
    attrs:
      kind: {type: int, default: 2, allowed: [1, 2, 3, 4], description: "The type of transform. Types 2 and 3 undo each other, and the others undo themselves."}
      sine: {type: bool, default: false, description: Whether to use sines instead of cosines.}
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [linear, batchwise, quiet, extension]
    requires:
      rank(x) >= 1 and shape(x)[-1] >= 1: the last axis needs a point
      sine or kind != 1 or shape(x)[-1] >= 2: a cosine transform of type 1 needs two points
    shape: shape(x)
    kernel: fft.dst(x, kind, norm="ortho") if sine else fft.dct(x, kind, norm="ortho")
    gradient:
      x: TrigonometricTransform(grad, 5 - kind if kind in (2, 3) else kind, sine)
    python: {hidden: true}
    samples:
      - {x: {shape: [5]}}
      - {x: {shape: [2, 4]}}

category: image
imports:
  colors: opwright.kernels.image.colors
shared:
  - &images {type: T, description: "The RGB images, `[..., height, width, 3]`."}
  - &colors
    outputs:
      output: {type: T, description: "The new colors, in the shape of `images`."}
    attrs:
      T: {type: dtype, allowed: [floating], default: float32}
    traits: [widen, quiet]
    shape: shape(images)
  - &adjustment
    <<: *colors
    attrs:
      T: {type: dtype, allowed: [float16, float32], default: float32}
  - &conversion
    <<: *colors
    inputs:
      images: {type: T, description: "The colors, `[..., 3]`."}
    traits: [batchwise, widen, quiet]
    requires:
      rank(images) >= 1 and shape(images)[-1] == 3: the last axis must hold three channels
    samples:
      - {images: &pixels [[[0.9, 0.2, 0.5], [0.1, 0.7, 0.4]], [[0.3, 0.45, 0.8], [0.6, 0.35, 0.15]]]}
  - &rgb
    rank(images) >= 3 and shape(images)[-1] == 3: the images must have shape [..., height, width, 3]
ops:
  RGBToHSV:
    <<: *conversion
    summary: Converts colors from red, green and blue to hue, saturation and value.
    description: Channels lie along the last axis, and run from 0 to 1. The hue is a fraction of a turn from red; that of gray is 0.
    python: {name: rgb_to_hsv}
    kernel: colors.rgb_to_hsv(images)
    gradient:
      images: |
        # Among equal channels the first counts as the largest, or the smallest.
        channels = ArgMax(images, -1), ArgMin(images, -1)
        largest, smallest = [(ExpandDims(channel, -1) == np.arange(3)).astype(T) for channel in channels]
        turning = Roll(largest, 1, -1) - Roll(largest, 2, -1)
        brightest, least, rise = [Sum(images * weights, -1, True) for weights in (largest, smallest, turning)]
        chroma, positive = brightest - least, Relu(brightest)
        hue = DivNoNan(turning - DivNoNan(rise, chroma) * (largest - smallest), Mul(chroma, 6))
        saturation = DivNoNan(DivNoNan(least, positive) * largest - smallest, positive)
        of_hue, of_saturation, of_value = Split(-1, grad, 3)
        of_hue * hue + of_saturation * saturation + of_value * largest
    examples:
      - {args: {images: [0.0, 0.5, 0.5]}, returns: [0.5, 1.0, 0.5]}

  HSVToRGB:
    <<: *conversion
    summary: Converts colors from hue, saturation and value to red, green and blue.
    description: Channels lie along the last axis, and run from 0 to 1. A hue outside that range does not wrap around.
    python: {name: hsv_to_rgb}
    kernel: colors.hsv_to_rgb(images)
    decomposition: |
      hue, saturation, brightness = Split(-1, images, 3)
      sixths = 6 * hue
      ramps = ConcatV2([max(sixths - 4, 2 - sixths), min(sixths, 4 - sixths), min(sixths - 2, 6 - sixths)], -1)
      (1 - saturation + saturation * Minimum(Maximum(ramps, 0), 1)) * brightness
    examples:
      - {args: {images: [0.5, 1.0, 0.5]}, returns: [0.0, 0.5, 0.5]}

  AdjustHue:
    <<: *adjustment
    summary: Turns the hue of RGB images around the color wheel.
    description: The largest and smallest channel of each pixel keep their values, so the images may have any scale.
    inputs:
      images: *images
      delta: {type: float32, description: "The fraction of a turn to add, a scalar."}
    requires:
      <<: *rgb
      rank(delta) == 0: delta must be a scalar
    kernel: colors.adjust_hue(images, delta)
    decomposition: |
      hue = (Split(-1, RGBToHSV(images), 3)[0] + Cast(delta, T)) % 1
      least = Min(images, -1, True)
      least + (Max(images, -1, True) - least) * HSVToRGB(ConcatV2([hue, OnesLike(hue), OnesLike(hue)], -1))
    examples:
      - {args: {images: [[[1.0, 0.0, 0.0]]], delta: 0.5}, returns: [[[0.0, 1.0, 1.0]]]}
    samples:
      - {images: *pixels, delta: {choices: [0.2, -0.45]}}

  AdjustSaturation:
    <<: *adjustment
    summary: Scales the saturation of RGB images.
    description: The new saturation is clipped to lie between 0 and 1. Hue and value do not change.
    inputs:
      images: *images
      scale: {type: float32, description: "What each saturation is multiplied by, a scalar. Zero gives gray."}
    requires:
      <<: *rgb
      rank(scale) == 0: scale must be a scalar
    kernel: colors.adjust_saturation(images, scale)
    decomposition: |
      brightest = Max(images, -1, True)
      chroma = brightest - Min(images, -1, True)
      most = Relu(brightest) / SelectV2(chroma == 0, OnesLike(chroma), chroma)
      factor = Relu(Cast(scale, T))
      brightest - (brightest - images) * SelectV2((chroma == 0) & (brightest > 0), factor, Minimum(most, factor))
    examples:
      - {args: {images: [[[1.0, 0.5, 0.0]]], scale: 0.5}, returns: [[[1.0, 0.75, 0.5]]]}
    samples:
      - {images: *pixels, scale: {choices: [0.5, 1.45]}}

  AdjustContrastv2:
    <<: *adjustment
    summary: Scales how far each pixel lies from the mean of its channel.
    description: Each image and channel has its own mean. The result is not clipped.
    inputs:
      images: {type: T, description: "The images, `[..., height, width, channels]`."}
      contrast_factor: {type: float32, description: "What each distance from the mean is multiplied by, a scalar."}
    requires:
      rank(images) >= 3: the images must have shape [..., height, width, channels]
      rank(contrast_factor) == 0: contrast_factor must be a scalar
    kernel: colors.adjust_contrast(images, contrast_factor)
    gradient:
      images: AdjustContrastv2(grad, contrast_factor)
      contrast_factor: Sum(Reshape(Cast(grad * (images - Mean(images, [-3, -2], True)), float32), [-1]), 0)
    examples:
      - {args: {images: [[[1.0], [3.0]]], contrast_factor: 2.0}, returns: [[[0.0], [4.0]]]}
    samples:
      - {images: {shape: [2, 2, 3, 2]}, contrast_factor: {shape: []}}

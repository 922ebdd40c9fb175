category: image
imports:
  rules: opwright.rules.image.resampling
ops:
  ScaleAndTranslate:
    summary: Resamples images on a scaled and shifted grid, with a choice of filters.
    description: |
      `tf.image.resize` uses it for `antialias`, and for the Lanczos, Gaussian and Mitchell filters. Pixels whose
      centres fall outside the input are zero.
    inputs:
      images: {type: T, description: "The images, `[batch, height, width, channels]`."}
      size: {type: int32, static: true, description: "The height and width of the result, `[2]`."}
      scale: {type: float32, description: "How much larger things become, down and across, `[2]`."}
      translation: {type: float32, description: "How far they then move, down and across, in the result's pixels, `[2]`."}
    outputs:
      resized_images: {type: float32, description: "The resampled images, `[batch, *size, channels]`."}
    attrs:
      T: {type: dtype, allowed: [floating, signed, uint8, uint16]}
      kernel_type:
        type: string
        default: lanczos3
        allowed: [lanczos1, lanczos3, lanczos5, gaussian, box, triangle, keyscubic, mitchellcubic]
      antialias: {type: bool, default: true, description: Whether the filter widens as the image shrinks.}
    traits: [quiet]
    requires:
      rank(images) == 4: the images must have four axes
      shape(size) == (2,) and shape(scale) == (2,) and shape(translation) == (2,): the size, scale and translation must be pairs
      size[0] > 0 and size[1] > 0: the size must be positive
    shape: (shape(images)[0], *size, shape(images)[3])
    kernel: rules.resample_arrays(images, size, scale, translation, kernel_type, antialias)
    decomposition: rules.resample(images, size, scale, translation, kernel_type, antialias)
    examples:
      - args: {images: [[[[1.0], [3.0]]]], size: [1, 1], scale: [1.0, 0.5], translation: [0.0, 0.0], kernel_type: triangle}
        returns: [[[[2.0]]]]
    samples:
      - {images: {shape: [1, 4, 3, 2]}, size: [2, 4], scale: [0.55, 1.3], translation: [0.1, -0.2]}

category: image
imports:
  glimpses: opwright.kernels.image.glimpses
shared:
  - &glimpse
    inputs:
      input: {type: float32, description: "The images, `[batch, height, width, channels]`."}
      size: {type: int32, static: true, description: "The two numbers `[height, width]` of every window."}
      offsets: {type: float32, description: "Where each image's window lies, `[batch, 2]`, as `(y, x)`."}
    outputs:
      glimpse: {type: float32, description: "The windows, `[batch, size[0], size[1], channels]`."}
    attrs:
      centered: {type: bool, default: true, description: Whether offsets count from the centre of the image or from its top left corner.}
      normalized: {type: bool, default: true, description: "Whether offsets are in pixels, or run from 0 (-1 if centered) to 1 across the image."}
      uniform_noise: {type: bool, default: true, description: If it is set then `noise` must be `uniform`.}
      noise:
        type: string
        allowed: ["", uniform, gaussian, zero]
        default: uniform
        description: |
          What fills a window outside its image: values in the image's range, values with each channel's mean and
          deviation, or zeros. If it is empty, `uniform_noise` chooses between the first two. Equal calls give equal noise.
    traits: [quiet]
    requires:
      rank(input) == 4: the images must have four axes
      shape(size) == (2,) and min(size) >= 0: the size must be two numbers, and not negative
      shape(offsets) == (shape(input)[0], 2): there must be two offsets for each image
      not uniform_noise or noise in ("", "uniform"): for other noise than `uniform`, pass uniform_noise=False
    shape: (shape(input)[0], size[0], size[1], shape(input)[3])
    samples:
      - {input: {shape: [2, 4, 5, 2]}, size: [2, 3], offsets: {shape: [2, 2]}, uniform_noise: false}
      - {input: {shape: [2, 4, 5, 2]}, size: [2, 3], offsets: {shape: [2, 2]}, uniform_noise: true, noise: uniform}
  - &example {input: [[[[1.0], [2.0], [3.0]]]], size: [1, 2], centered: false, normalized: false, uniform_noise: false, noise: zero}
ops:
  ExtractGlimpseV2:
    <<: *glimpse
    summary: Cuts a window out of each image, and fills what lies outside the image with noise.
    description: An offset that is both centered and normalized places the window's centre. Any other places its top left corner.
    kernel: glimpses.extract_glimpses(input, value(size), offsets, centered, normalized, noise or ("uniform" if uniform_noise else "gaussian"), centered and normalized)
    examples:
      - {args: {<<: *example, offsets: [[0.0, 2.0]]}, returns: [[[[3.0], [0.0]]]]}

  ExtractGlimpse:
    <<: *glimpse
    summary: Cuts a window around a point of each image.
    description: It is the older form of `ExtractGlimpseV2`. An offset always places the window's centre, and a centered one is halved.
    kernel: glimpses.extract_glimpses(input, value(size), offsets, centered, normalized, noise or ("uniform" if uniform_noise else "gaussian"), True)
    examples:
      - {args: {<<: *example, offsets: [[0.5, 2.0]]}, returns: [[[[2.0], [3.0]]]]}

category: image
imports:
  rules: opwright.rules.image.warping
shared:
  - &inputs
    images: {type: dtype, description: "The images, `[batch, height, width, channels]`."}
    transforms:
      type: float32
      description: |
        A row `[a, b, c, d, e, f, g, h]` for each image, or one for all. The result's pixel `(x, y)` is read at
        `(ax + by + c, dx + ey + f) / (gx + hy + 1)`.
    output_shape: {type: int32, static: true, description: "The height and width of the result, `[2]`."}
  - &warp
    outputs:
      transformed_images: {type: dtype, description: "The warped images, `[batch, *output_shape, channels]`."}
    attrs:
      dtype: {type: dtype, allowed: [floating, uint8, int32, int64]}
      interpolation: {type: string, allowed: [NEAREST, BILINEAR]}
      fill_mode: {type: string, allowed: [CONSTANT, REFLECT, WRAP, NEAREST], default: CONSTANT, description: What lies beyond the edges.}
    traits: [quiet]
    requires:
      rank(images) == 4 and shape(output_shape) == (2,): the images must have four axes, and the output shape two sizes
      rank(transforms) == 2 and shape(transforms)[1] == 8: each transform must be a row of eight numbers
      shape(transforms)[0] in (1, shape(images)[0]): there must be one transform, or one for each image
    shape: (shape(images)[0], *output_shape, shape(images)[3])
  - &shift {images: [[[[1.0], [3.0]]]], transforms: [[1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0]], output_shape: [1, 2], interpolation: BILINEAR}
  - &sample {images: {shape: [2, 3, 3, 2]}, transforms: [[1.13, 0.21, -0.83, 0.17, 0.94, 0.29, 0.01, 0.02]], output_shape: [2, 3]}
ops:
  ImageProjectiveTransformV3:
    <<: *warp
    summary: Turns, shifts, scales, shears or tilts each image.
    description: Each pixel of the result is read from the place in the image that the transform maps it to.
    inputs:
      <<: *inputs
      fill_value: {type: float32, description: "The scalar that lies beyond the edges, if `fill_mode` is `CONSTANT`."}
    decomposition: rules.warp(images, transforms, output_shape, fill_value, interpolation, fill_mode)
    examples:
      - {args: {<<: *shift, fill_value: 7.0}, returns: [[[[2.0], [5.0]]]]}
    samples:
      - {<<: *sample, fill_value: {shape: []}}

  ImageProjectiveTransformV2:
    <<: *warp
    summary: Turns, shifts, scales, shears or tilts each image, filling with zeros.
    description: In all else it is `ImageProjectiveTransformV3`.
    inputs: *inputs
    decomposition: ImageProjectiveTransformV3(images, transforms, output_shape, 0.0, interpolation, fill_mode)
    examples:
      - {args: *shift, returns: [[[[2.0], [1.5]]]]}
    samples: [*sample]

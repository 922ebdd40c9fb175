category: array
imports:
  kernels: opwright.kernels.array.patches
  rules: opwright.rules.array.patches
shared:
  - &ksizes {type: "list[int]", minimum: 4, description: The size of a patch along each axis; 1 for the batch and channels.}
  - &strides {type: "list[int]", minimum: 4, description: The step between patches along each axis; 1 for the batch and channels.}
  - &padding
    type: string
    allowed: [SAME, VALID]
    description: "`VALID` adds no zeros. `SAME` adds enough for `ceil(size / stride)` patches, any odd one at the end."
ops:
  ExtractImagePatches:
    summary: Copies each window of a batch of images into the channel axis.
    description: |
      The channels come last. The result is `[batch, rows, columns, patch height * patch width * channels]`,
      with each patch in row-major order.
    inputs:
      images: {type: T, description: "`[batch, height, width, channels]`."}
    outputs:
      patches: {type: T, description: "`[batch, rows, columns, patch height * patch width * channels]`."}
    attrs:
      ksizes: *ksizes
      strides: *strides
      rates: {type: "list[int]", minimum: 4, description: The step between a patch's pixels along each axis; 1 for the batch and channels.}
      T: {type: dtype, allowed: [number, bool]}
      padding: *padding
    requires:
      rank(images) == 4: the images must have four axes
    shape: kernels.patches_shape(shape(images), ksizes, strides, padding, "NHWC", rates)
    kernel: kernels.extract(images, ksizes, strides, padding, "NHWC", rates)
    gradient:
      images: rules.fold_patches(grad, images, ExtractImagePatches(rules.number_pixels(images, 2), ksizes, strides, rates, padding))
    examples:
      - args: {images: [[[[1], [2], [3]]]], ksizes: [1, 1, 2, 1], strides: [1, 1, 1, 1], rates: [1, 1, 1, 1], padding: SAME}
        returns: [[[[1, 2], [2, 3], [3, 0]]]]
    samples:
      - {images: {shape: [2, 3, 4, 2]}, ksizes: [1, 2, 2, 1], strides: [1, 2, 1, 1], rates: [1, 1, 2, 1]}

  ExtractVolumePatches:
    summary: Copies each window of a batch of volumes into the channel axis.
    description: It is `ExtractImagePatches` with a third spatial axis, and without rates.
    inputs:
      input: {type: T, description: "Volumes, `[batch, depth, height, width, channels]`."}
    outputs:
      patches: {type: T, description: "`[batch, planes, rows, columns, elements of a patch * channels]`."}
    attrs:
      ksizes: {<<: *ksizes, minimum: 5}
      strides: {<<: *strides, minimum: 5}
      T: {type: dtype, allowed: [floating, integer]}
      padding: *padding
    requires:
      rank(input) == 5: the input must have five axes
    shape: kernels.patches_shape(shape(input), ksizes, strides, padding, "NDHWC")
    kernel: kernels.extract(input, ksizes, strides, padding, "NDHWC")
    gradient:
      input: rules.fold_patches(grad, input, ExtractVolumePatches(rules.number_pixels(input, 3), ksizes, strides, padding))
    examples:
      - args: {input: [[[[[1], [2], [3]]]]], ksizes: [1, 1, 1, 2, 1], strides: [1, 1, 1, 1, 1], padding: VALID}
        returns: [[[[[1, 2], [2, 3]]]]]
    samples:
      - {input: {shape: [1, 3, 2, 3, 2]}, ksizes: [1, 2, 1, 2, 1], strides: [1, 2, 1, 1, 1]}

category: array
imports:
  batching: opwright.rules.shared.batching
  kernels: opwright.kernels.array.blocks
shared:
  - &index {type: dtype, allowed: [int32, int64], default: int32}
  - &block_size {type: int, minimum: 2, description: The height and width of a block.}
  - &depthwise
    inputs:
      input: {type: T, description: "Images, `[batch, height, width, channels]` or as `data_format` says."}
    outputs:
      output: {type: T, description: "The rearranged images, with the same batch size and layout."}
    attrs:
      T: {type: dtype}
      block_size: *block_size
      data_format:
        type: string
        default: NHWC
        allowed: [NHWC, NCHW, NCHW_VECT_C]
        description: "`NCHW_VECT_C` is `NCHW` with the channels in fours, along a fifth axis."
    requires:
      rank(input) == 4 + (data_format == "NCHW_VECT_C"): the input must have the axes that data_format names
      rank(input) == 4 or shape(input)[4] == 4: a fifth axis must have size 4
  - &paddings {type: Tpaddings, static: true, description: "How many zeros to add before and after each spatial axis, `[spatial axes, 2]`."}
  - &crops {type: Tcrops, static: true, description: "How much to cut from the start and the end of each spatial axis, `[spatial axes, 2]`."}
  - &block_shape {type: Tblock_shape, static: true, description: The size of a block along each spatial axis.}
  - &spatial_axes
    rank(block_shape) == 1 and size(block_shape) < rank(input): block_shape must be a vector shorter than the input's rank
  - &images
    rank(input) == 4: the input must have four axes
ops:
  SpaceToDepth:
    <<: *depthwise
    summary: Moves each square block of pixels into the channels of one pixel.
    description: The new channels are ordered by row within the block, then by column, then by the old channel.
    shape: kernels.space_to_depth_shape(shape(input), block_size, data_format)
    kernel: kernels.move_depth(input, block_size, data_format, to_depth=True)
    gradient:
      input: DepthToSpace(grad, block_size, data_format)
    batching: |
      each = rank(input) - 1
      batching.split_batch_axes(SpaceToDepth(batching.merge_batch_axes(input, each), block_size, data_format), input, each)
    examples:
      - {args: {input: [[[[1], [2]], [[3], [4]]]], block_size: 2}, returns: [[[[1, 2, 3, 4]]]]}
    samples:
      - &image {input: {shape: [1, 4, 2, 4]}, block_size: 2, data_format: {choices: [NHWC, NCHW]}}
      - &vectorised {input: {shape: [1, 4, 2, 2, 4]}, block_size: 2, data_format: NCHW_VECT_C}

  DepthToSpace:
    <<: *depthwise
    summary: Spreads the channels of each pixel over a square block of pixels.
    description: It undoes `SpaceToDepth`, and is the usual last step of upscaling by convolution.
    shape: kernels.depth_to_space_shape(shape(input), block_size, data_format)
    kernel: kernels.move_depth(input, block_size, data_format, to_depth=False)
    gradient:
      input: SpaceToDepth(grad, block_size, data_format)
    batching: |
      each = rank(input) - 1
      batching.split_batch_axes(DepthToSpace(batching.merge_batch_axes(input, each), block_size, data_format), input, each)
    examples:
      - {args: {input: [[[[1, 2, 3, 4]]]], block_size: 2}, returns: [[[[1], [2]], [[3], [4]]]]}
    samples: [*image, *vectorised]

  SpaceToBatchND:
    summary: Pads the spatial axes, then makes a separate example of each position within a block.
    description: |
      The spatial axes follow the batch axis. The new batch is ordered by position in the block, then by the old
      example. A convolution between this and `BatchToSpaceND` is a dilated one.
    inputs:
      input: {type: T, description: "`[batch, *spatial, *rest]`, with one spatial axis for each entry of `block_shape`."}
      block_shape: *block_shape
      paddings: *paddings
    outputs:
      output: {type: T, description: "`[batch * prod(block_shape), *spatial, *rest]`, with each padded spatial size divided by its block size."}
    attrs:
      T: {type: dtype}
      Tblock_shape: *index
      Tpaddings: *index
    requires:
      <<: *spatial_axes
      shape(paddings) == (size(block_shape), 2): paddings must have one pair per spatial axis
    shape: kernels.space_to_batch_shape(shape(input), block_shape, paddings)
    kernel: kernels.space_to_batch(input, value(block_shape), paddings)
    gradient:
      input: BatchToSpaceND(grad, block_shape, paddings)
    batching: |
      last = rank(input) - 1
      Transpose(SpaceToBatchND(Transpose(input, [*range(1, last + 1), 0]), block_shape, paddings), [last, *range(last)])
    examples:
      - {args: {input: [[1, 2, 3]], block_shape: [2], paddings: [[0, 1]]}, returns: [[1, 3], [2, 0]]}
    samples:
      - {input: {shape: [2, 3, 2, 2]}, block_shape: [2, 3], paddings: [[1, 0], [0, 1]]}

  BatchToSpaceND:
    summary: Interleaves groups of examples along the spatial axes, then crops those.
    description: It undoes `SpaceToBatchND`, with that op's paddings as its crops.
    inputs:
      input: {type: T, description: "`[batch * prod(block_shape), *spatial, *rest]`, with one spatial axis for each entry of `block_shape`."}
      block_shape: *block_shape
      crops: *crops
    outputs:
      output: {type: T, description: "`[batch, *spatial, *rest]`, with each spatial size multiplied by its block size and then cropped."}
    attrs:
      T: {type: dtype}
      Tblock_shape: *index
      Tcrops: *index
    requires:
      <<: *spatial_axes
      shape(crops) == (size(block_shape), 2): crops must have one pair per spatial axis
    shape: kernels.batch_to_space_shape(shape(input), block_shape, crops)
    kernel: kernels.batch_to_space(input, value(block_shape), crops)
    gradient:
      input: SpaceToBatchND(grad, block_shape, crops)
    batching: |
      last = rank(input) - 1
      Transpose(BatchToSpaceND(Transpose(input, [*range(1, last + 1), 0]), block_shape, crops), [last, *range(last)])
    examples:
      - {args: {input: [[1, 3], [2, 0]], block_shape: [2], crops: [[0, 1]]}, returns: [[1, 2, 3]]}
    samples:
      - {input: {shape: [6, 2, 1, 2]}, block_shape: [2, 3], crops: [[1, 0], [0, 1]]}

  SpaceToBatch:
    summary: Pads images, then makes a separate example of each position within a square block.
    description: It is `SpaceToBatchND` for `NHWC` images.
    inputs:
      input: {type: T, description: "Images, `[batch, height, width, channels]`."}
      paddings: *paddings
    outputs:
      output: {type: T, description: "`[batch * block_size**2, padded height / block_size, padded width / block_size, channels]`."}
    attrs:
      T: {type: dtype}
      Tpaddings: *index
      block_size: *block_size
    requires: *images
    decomposition: SpaceToBatchND(input, [block_size, block_size], paddings)
    examples:
      - args: {input: [[[[1], [2]]]], paddings: [[0, 1], [0, 0]], block_size: 2}
        returns: [[[[1]]], [[[2]]], [[[0]]], [[[0]]]]
    samples:
      - {input: {shape: [2, 3, 2, 1]}, paddings: [[1, 0], [1, 1]], block_size: 2}

  BatchToSpace:
    summary: Interleaves groups of images into larger ones, then crops those.
    description: It is `BatchToSpaceND` for `NHWC` images and square blocks.
    inputs:
      input: {type: T, description: "Images, `[batch, height, width, channels]`."}
      crops: {<<: *crops, type: Tidx}
    outputs:
      output: {type: T, description: "`[batch / block_size**2, height * block_size, width * block_size, channels]`, less the crops."}
    attrs:
      T: {type: dtype}
      block_size: *block_size
      Tidx: *index
    requires: *images
    decomposition: BatchToSpaceND(input, [block_size, block_size], crops)
    examples:
      - args: {input: [[[[1]]], [[[2]]], [[[3]]], [[[4]]]], crops: [[0, 1], [0, 0]], block_size: 2}
        returns: [[[[1], [2]]]]
    samples:
      - {input: {shape: [4, 2, 2, 1]}, crops: [[1, 0], [1, 1]], block_size: 2}

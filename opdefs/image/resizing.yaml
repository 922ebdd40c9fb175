category: image
imports:
  resizing: opwright.kernels.image.resizing
  batches: opwright.rules.shared.batching
  rules: opwright.rules.image.resizing
shared:
  - &align_corners
    type: bool
    default: false
    description: Whether the centers of the corner pixels of both images coincide.
  - &half_pixel_centers
    type: bool
    default: false
    description: Whether the outer edges of both images coincide, as in most image libraries. With neither option, the first pixels do.
  - &sizes
    rank(images) == 4: the images must have shape [batch, height, width, channels]
    shape(images)[1] > 0 and shape(images)[2] > 0 and shape(images)[3] > 0: the images must not be empty
    shape(size) == (2,): size must hold a height and a width
    size[0] > 0 and size[1] > 0: the new height and width must be positive
  - &one_grid
    not (align_corners and half_pixel_centers): align_corners and half_pixel_centers exclude each other
  - &pixel {type: dtype, allowed: [floating, integer]}
  - &resize
    inputs:
      images: {type: T, description: "The images, `[batch, height, width, channels]`."}
      size: {type: int32, static: true, description: "The new height and width, `[2]`."}
    outputs:
      resized_images: {type: float32, description: "The resized images, `[batch, *size, channels]`."}
    attrs: {T: *pixel, align_corners: *align_corners, half_pixel_centers: *half_pixel_centers}
    traits: [quiet]
    requires:
      <<: [*sizes, *one_grid]
    shape: (shape(images)[0], size[0], size[1], shape(images)[3])
    samples:
      - {images: &images {shape: [2, 3, 4, 2]}, size: &size {choices: [[5, 3], [1, 7]]}, half_pixel_centers: false}
      - {images: *images, size: *size, align_corners: false, half_pixel_centers: true}
  - &resize_back
    inputs:
      grads: {type: float32, description: "The gradient of the resized images, `[batch, new height, new width, channels]`."}
      original_image: {type: T, description: "The images before resizing, `[batch, height, width, channels]`. Only their shape and dtype matter."}
    outputs:
      output: {type: T, description: "The gradient of the images before resizing, `[batch, height, width, channels]`."}
    attrs:
      T: {type: dtype, allowed: [floating]}
      align_corners: *align_corners
      half_pixel_centers: *half_pixel_centers
    traits: [quiet]
    requires:
      <<: *one_grid
      rank(grads) == 4 and rank(original_image) == 4: both inputs must have shape [batch, height, width, channels]
      shape(grads)[::3] == shape(original_image)[::3]: both inputs must have the same batch size and channels
      shape(grads)[1] > 0 and shape(grads)[2] > 0 and shape(original_image)[1] > 0 and shape(original_image)[2] > 0: heights and widths must be positive
    shape: shape(original_image)
    samples:
      - {grads: &grads {shape: [2, 5, 3, 2]}, original_image: *images, half_pixel_centers: false}
      - {grads: *grads, original_image: *images, align_corners: false, half_pixel_centers: true}
ops:
  ResizeBilinear:
    <<: *resize
    summary: Resizes images by interpolating between the four nearest pixels.
    description: The result is float32. Nothing is smoothed first, so shrinking by much aliases; `ResizeArea` does not.
    traits: [quiet, linear]
    kernel: resizing.resize(resizing.linear, images, value(size), align_corners, half_pixel_centers)
    gradient:
      images: ResizeBilinearGrad(grad, images, align_corners, half_pixel_centers)
    batching: batches.split_batch_axes(ResizeBilinear(batches.merge_batch_axes(images), size, align_corners, half_pixel_centers), images)
    examples:
      - {args: {images: [[[[0.0], [4.0]]]], size: [1, 3], align_corners: true}, returns: [[[[0.0], [2.0], [4.0]]]]}

  ResizeBicubic:
    <<: *resize
    summary: Resizes images by fitting cubics through the sixteen nearest pixels.
    description: |
      The result is float32, and may overshoot the input's range. With `half_pixel_centers` the cubic is Catmull-Rom's
      and pixels beyond the edge are left out; otherwise it is a sharper one (a = -0.75) and the edge is repeated.
    traits: [quiet, linear]
    kernel: resizing.resize(resizing.cubic, images, value(size), align_corners, half_pixel_centers)
    gradient:
      images: ResizeBicubicGrad(grad, images, align_corners, half_pixel_centers)
    examples:
      - {args: {images: [[[[0.0], [4.0]]]], size: [1, 4]}, returns: [[[[0.0], [2.0], [4.0], [4.375]]]]}

  ResizeArea:
    <<: *resize
    summary: Resizes images by averaging the pixels that each new pixel covers.
    description: A pixel that is partly covered counts in proportion. The result is float32.
    attrs: {T: *pixel, align_corners: *align_corners}
    requires: *sizes
    kernel: resizing.resize(resizing.area, images, value(size), align_corners, False)
    gradient:
      images: rules.resize_area_gradient(grad, images, align_corners)
    examples:
      - {args: {images: [[[[0.0], [3.0], [6.0]]]], size: [1, 2]}, returns: [[[[1.0], [5.0]]]]}
    samples:
      - {images: *images, size: *size}

  ResizeNearestNeighbor:
    <<: *resize
    summary: Resizes images by copying the nearest pixel.
    description: No new values appear and the dtype is kept, which suits masks and labels.
    outputs:
      resized_images: {type: T, description: "The resized images, `[batch, *size, channels]`."}
    traits: []
    kernel: resizing.resize_nearest(images, size, align_corners, half_pixel_centers)
    gradient:
      images: ResizeNearestNeighborGrad(grad, [shape(images)[1], shape(images)[2]], align_corners, half_pixel_centers)
    batching: batches.split_batch_axes(ResizeNearestNeighbor(batches.merge_batch_axes(images), size, align_corners, half_pixel_centers), images)
    examples:
      - {args: {images: [[[[1], [2]]]], size: [1, 4]}, returns: [[[[1], [1], [2], [2]]]]}

  ResizeBilinearGrad:
    <<: *resize_back
    summary: Computes the gradient of `ResizeBilinear` for its images.
    description: Each element of `grads` is shared among the four pixels that it was interpolated from.
    kernel: resizing.resize_back(resizing.linear, grads, shape(original_image)[1:3], align_corners, half_pixel_centers)
    gradient:
      grads: ResizeBilinear(grad, [shape(grads)[1], shape(grads)[2]], align_corners, half_pixel_centers)
      original_image: none
    examples:
      - args: {grads: [[[[1.0], [2.0], [4.0]]]], original_image: [[[[0.0], [0.0]]]], align_corners: true}
        returns: [[[[2.0], [5.0]]]]

  ResizeBicubicGrad:
    <<: *resize_back
    summary: Computes the gradient of `ResizeBicubic` for its images.
    description: Each element of `grads` is shared among the sixteen pixels that it was interpolated from.
    kernel: resizing.resize_back(resizing.cubic, grads, shape(original_image)[1:3], align_corners, half_pixel_centers)
    gradient:
      grads: ResizeBicubic(grad, [shape(grads)[1], shape(grads)[2]], align_corners, half_pixel_centers)
      original_image: none
    examples:
      - args: {grads: [[[[1.0], [2.0], [4.0]]]], original_image: [[[[0.0], [0.0]]]], align_corners: true}
        returns: [[[[2.0], [5.0]]]]

  ResizeNearestNeighborGrad:
    <<: *resize_back
    summary: Computes the gradient of `ResizeNearestNeighbor` for its images.
    description: Each original pixel gets the sum of `grads` over its copies.
    inputs:
      grads: {type: T, description: "The gradient of the resized images, `[batch, new height, new width, channels]`."}
      size: {type: int32, static: true, description: "The height and width before resizing, `[2]`."}
    attrs: {T: *pixel, align_corners: *align_corners, half_pixel_centers: *half_pixel_centers}
    traits: [widen, quiet]
    requires:
      <<: *one_grid
      rank(grads) == 4: grads must have shape [batch, height, width, channels]
      shape(size) == (2,): size must hold a height and a width
      size[0] > 0 and size[1] > 0: the original height and width must be positive
    shape: (shape(grads)[0], size[0], size[1], shape(grads)[3])
    kernel: resizing.resize_back(resizing.nearest, grads, value(size), align_corners, half_pixel_centers)
    gradient:
      grads: ResizeNearestNeighbor(grad, [shape(grads)[1], shape(grads)[2]], align_corners, half_pixel_centers)
    examples:
      - {args: {grads: [[[[1.0], [2.0], [3.0], [4.0]]]], size: [1, 2]}, returns: [[[[3.0], [7.0]]]]}
    samples:
      - {grads: *images, size: *size, half_pixel_centers: false}
      - {grads: *images, size: *size, align_corners: false, half_pixel_centers: true}

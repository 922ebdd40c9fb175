category: image
imports:
  cropping: opwright.kernels.image.cropping
  rules: opwright.rules.image.cropping
shared:
  - &image {type: T, description: "The images, `[batch, height, width, channels]`."}
  - &grads {type: float32, description: "The gradient of the crops, `[boxes, crop height, crop width, channels]`."}
  - &boxes
    type: float32
    description: "A row `[y1, x1, y2, x2]` for each box, `[boxes, 4]`, where 0 and 1 are the centers of the first and last pixels."
  - &box_ind {type: int32, description: "The image that each box lies in, `[boxes]`."}
  - &pixel {type: dtype, allowed: [floating, integer]}
  - &method {type: string, allowed: [bilinear, nearest], default: bilinear}
  - &valid_boxes
    rank(boxes) == 2 and shape(boxes)[1] == 4: each box must be a row of four coordinates
    shape(box_ind) == (shape(boxes)[0],): box_ind must hold one index for each box
  - &valid_image
    rank(image) == 4: the image must have shape [batch, height, width, channels]
    shape(image)[1] > 0 and shape(image)[2] > 0: the image must not be empty
  - &valid_grads
    rank(grads) == 4 and shape(grads)[0] == shape(boxes)[0]: grads must have shape [boxes, height, width, channels]
    shape(grads)[1] > 0 and shape(grads)[2] > 0: the crops must not be empty
  - &some_boxes [[0.11, 0.23, 0.82, 0.94], [0.93, -0.31, 0.17, 0.58]]
ops:
  CropAndResize:
    summary: Cuts boxes out of images and resizes them all to one size.
    description: |
      The corner pixels of a crop lie on the corners of its box, and a crop one pixel long samples the middle.
      A box whose coordinates are reversed gives a flipped crop.
    inputs:
      image: *image
      boxes: *boxes
      box_ind: *box_ind
      crop_size: {type: int32, static: true, description: "The height and width of each crop, `[2]`."}
    outputs:
      crops: {type: float32, description: "The crops, `[boxes, *crop_size, channels]`."}
    attrs:
      T: *pixel
      method: *method
      extrapolation_value: {type: float, default: 0.0, description: The value of samples outside the image.}
    traits: [quiet]
    requires:
      <<: [*valid_image, *valid_boxes]
      shape(crop_size) == (2,) and crop_size[0] > 0 and crop_size[1] > 0: crop_size must hold a positive height and width
    shape: (shape(boxes)[0], crop_size[0], crop_size[1], shape(image)[3])
    kernel: cropping.crop(image, boxes, box_ind, value(crop_size), method, extrapolation_value)
    gradient:
      image: CropAndResizeGradImage(grad, boxes, box_ind, Shape(image), T, method)
      boxes: CropAndResizeGradBoxes(grad, image, boxes, box_ind) if method == "bilinear" else ZerosLike(boxes)
    examples:
      - args: {image: [[[[0.0], [4.0], [8.0]]]], boxes: [[0.0, 0.25, 0.0, 1.0]], box_ind: [0], crop_size: [1, 2]}
        returns: [[[[2.0], [8.0]]]]
    samples:
      - {image: {shape: [2, 3, 4, 2]}, boxes: *some_boxes, box_ind: [1, 0], crop_size: {choices: [[2, 3], [1, 2]]}}

  CropAndResizeGradImage:
    summary: Computes the gradient of `CropAndResize` for its image.
    description: Each element of `grads` is added to the pixels that it was sampled from; samples outside the image add nothing.
    inputs:
      grads: *grads
      boxes: *boxes
      box_ind: *box_ind
      image_size: {type: int32, static: true, description: "The four numbers `[batch, height, width, channels]` of the image."}
    outputs:
      output: {type: T, description: "The gradient of the image, of shape `image_size`."}
    attrs:
      T: {type: dtype, allowed: [floating]}
      method: *method
    traits: [quiet]
    requires:
      <<: [*valid_boxes, *valid_grads]
      shape(image_size) == (4,) and image_size[1] > 0 and image_size[2] > 0: image_size must be the shape of a batch of images
      image_size[3] == shape(grads)[3]: the image and grads must have the same channels
    shape: (image_size[0], image_size[1], image_size[2], shape(grads)[3])
    kernel: cropping.backprop_image(grads, boxes, box_ind, value(image_size), method).astype(T, copy=False)
    gradient:
      grads: CropAndResize(grad, boxes, box_ind, [shape(grads)[1], shape(grads)[2]], method)
      boxes: CropAndResizeGradBoxes(grads, grad, boxes, box_ind) if method == "bilinear" else ZerosLike(boxes)
    examples:
      - args: {grads: [[[[2.0], [5.0]]]], boxes: [[0.0, 0.25, 0.0, 1.0]], box_ind: [0], image_size: [1, 1, 3, 1], T: float32}
        returns: [[[[1.0], [1.0], [5.0]]]]
    samples:
      - {grads: {shape: [2, 2, 3, 2]}, boxes: *some_boxes, box_ind: [1, 0], image_size: [2, 3, 4, 2]}

  CropAndResizeGradBoxes:
    summary: Computes the gradient of a bilinear `CropAndResize` for its boxes.
    description: A sample that lies exactly on a row or column of pixels counts as having no slope across it.
    inputs: {grads: *grads, image: *image, boxes: *boxes, box_ind: *box_ind}
    outputs:
      output: {type: float32, description: "The gradient of the boxes, `[boxes, 4]`."}
    attrs:
      T: *pixel
      method: {type: string, allowed: [bilinear], default: bilinear}
    traits: [quiet]
    requires:
      <<: [*valid_image, *valid_boxes, *valid_grads]
      shape(image)[3] == shape(grads)[3]: the image and grads must have the same channels
    shape: (shape(boxes)[0], 4)
    kernel: cropping.backprop_boxes(grads, image, boxes, box_ind)
    decomposition: rules.box_gradient(grads, image, boxes, box_ind)
    examples:
      - args: {grads: [[[[1.0], [2.0]]]], image: [[[[0.0], [4.0]]]], boxes: [[0.0, 0.25, 0.0, 0.75]], box_ind: [0]}
        returns: [[0.0, 4.0, 0.0, 8.0]]
    samples:
      - {grads: {shape: [2, 2, 3, 2]}, image: {shape: [2, 3, 4, 2]}, boxes: *some_boxes, box_ind: [1, 0]}
      - {grads: {shape: [2, 1, 2, 1]}, image: {shape: [1, 3, 4, 1]}, boxes: *some_boxes, box_ind: [0, 0]}

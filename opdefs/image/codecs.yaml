category: image
imports:
  codecs: opwright.kernels.image.codecs
  jpeg: opwright.formats.images.jpeg
shared:
  - &contents {type: string, description: "The bytes of the file, as a scalar."}
  - &channels {type: int, allowed: [0, 1, 3, 4], default: 0, description: "1 for gray, 3 for RGB, 4 for RGBA, or 0 for what the file has."}
  - &pixels {type: uint8, description: "The pixels, `[height, width, channels]`."}
  - &file {type: string, description: "The bytes of the file, as a scalar."}
  - &scalar
    rank(contents) == 0: the contents must be a scalar; decode a batch one image at a time
  - &decoder
    inputs: {contents: *contents}
    outputs: {image: *pixels}
    attrs: {channels: *channels}
    requires: *scalar
    shape: (None, None, channels or None)
    samples: opwright.samples.image.codecs:still
  - &jpeg_attrs
    channels: *channels
    ratio: {type: int, allowed: [1, 2, 4, 8], default: 1, description: "What to divide the height and width by, rounding up."}
    fancy_upscaling: {type: bool, default: true, description: Whether colour that is stored at a lower resolution is interpolated or just repeated.}
    try_recover_truncated: {type: bool, default: false, description: Whether to fill what is missing from a damaged image with gray instead of refusing it.}
    acceptable_fraction: {type: float, default: 1.0, description: "Below 1, a damaged image is filled in that way if this fraction of its rows can be read."}
    dct_method:
      type: string
      allowed: ["", INTEGER_FAST, INTEGER_ACCURATE]
      default: ""
      description: The inverse transform of libjpeg to use. The default is the fast one.
  - &gray_or_rgb
    rank(image) == 3 and shape(image)[2] in (1, 3): the image must be `[height, width, channels]`, with 1 or 3 channels
ops:
  DecodeImage:
    <<: *decoder
    summary: Decodes a JPEG, PNG, GIF, BMP or WebP file.
    description: |
      The decoders need the `image` extra. They refuse a damaged file, and an image of more than 2**29 values over all
      its frames and channels. No colour profile or EXIF orientation is applied.
    outputs:
      image: {type: dtype, description: "The pixels, `[height, width, channels]`, with frames in front for an expanded GIF or WebP."}
    attrs:
      channels: *channels
      dtype: {type: dtype, allowed: [uint8, uint16, float32], default: uint8, description: "Values are scaled to its range, which for floats is [0, 1]."}
      expand_animations: {type: bool, default: true, description: Whether a GIF or WebP gives all its frames or only the first.}
    shape: None if expand_animations else (None, None, channels or None)
    kernel: codecs.decode_image(contents, channels, dtype) if expand_animations else codecs.decode_first_frame(contents, channels, dtype)
    examples:
      - doctest: |
          >>> decode_image(encode_png(np.uint8([[[0], [255]]])), dtype="float32").tolist()
          [[[0.0], [1.0]]]
    samples: opwright.samples.image.codecs:any_image

  DecodeJpeg:
    <<: *decoder
    summary: Decodes a JPEG file.
    description: It also reads a still image in any other format of `DecodeImage`, and has that op's limits.
    attrs: *jpeg_attrs
    kernel: codecs.decode_jpeg(contents, channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method)
    examples:
      - doctest: &jpeg_round_trip |
          >>> file = encode_jpeg(np.full((2, 4, 1), 128, np.uint8))
          >>> decode_jpeg(file, ratio=2).tolist()
          [[[128], [128]]]
    samples: opwright.samples.image.codecs:jpeg

  DecodeAndCropJpeg:
    <<: *decoder
    summary: Decodes a rectangle of a JPEG file.
    description: In all else it is `DecodeJpeg`.
    inputs:
      contents: *contents
      crop_window: {type: int32, description: "`[top, left, height, width]`, in pixels of the image after `ratio`."}
    attrs: *jpeg_attrs
    requires:
      <<: *scalar
      shape(crop_window) == (4,): the window must be four numbers
    kernel: codecs.crop_image(codecs.decode_jpeg(contents, channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method), crop_window)
    examples:
      - doctest: |
          >>> decode_and_crop_jpeg(encode_jpeg(np.zeros((8, 8, 3), np.uint8)), [1, 2, 3, 4]).shape
          (3, 4, 3)
    samples: opwright.samples.image.codecs:cropped_jpeg

  ExtractJpegShape:
    summary: Reads the shape of a JPEG image from its header.
    inputs: {contents: *contents}
    outputs:
      image_shape: {type: output_type, description: "The three numbers `[height, width, channels]`."}
    attrs:
      output_type: {type: dtype, allowed: [int32, int64], default: int32}
    requires: *scalar
    shape: (3,)
    kernel: np.array(jpeg.read_shape(contents.item()))
    examples:
      - doctest: |
          >>> extract_jpeg_shape(encode_jpeg(np.zeros((2, 5, 3), np.uint8))).tolist()
          [2, 5, 3]
    samples: opwright.samples.image.codecs:jpeg_header

  DecodePng:
    <<: *decoder
    summary: Decodes a PNG file.
    description: It also reads a still image in any other format of `DecodeImage`, and has that op's limits.
    outputs: {image: {<<: *pixels, type: dtype}}
    attrs:
      channels: *channels
      dtype: {type: dtype, allowed: [uint8, uint16], default: uint8, description: Values are scaled to its range.}
    kernel: codecs.decode_still(contents, channels, dtype)
    examples:
      - doctest: &png_round_trip |
          >>> decode_png(encode_png(np.uint8([[[7], [9]]])), channels=3).tolist()
          [[[7, 7, 7], [9, 9, 9]]]

  DecodeGif:
    <<: *decoder
    summary: Decodes every frame of a GIF file.
    description: Each frame is painted over the one before. It also reads the other formats of `DecodeImage`, and has that op's limits.
    outputs:
      image: {type: uint8, description: "The pixels, `[frames, height, width, 3]`."}
    attrs: {}
    shape: (None, None, None, 3)
    kernel: codecs.decode_frames(contents, 3)
    examples:
      - doctest: |
          >>> file = bytes.fromhex("47494638396101000100800000ff00000000002c00000000010001000002024401003b")
          >>> decode_gif(file).tolist()
          [[[[255, 0, 0]]]]
    samples: opwright.samples.image.codecs:animation

  DecodeWebP:
    <<: *decoder
    summary: Decodes every frame of a WebP file.
    description: It also reads the other formats of `DecodeImage`, and has that op's limits.
    outputs:
      image: {type: dtype, description: "The pixels, `[frames, height, width, channels]`."}
    attrs:
      channels: {<<: *channels, allowed: [0, 3, 4], description: "3 for RGB, 4 for RGBA, or 0 for what the file has."}
      dtype: {type: dtype, allowed: [uint8], default: uint8}
    shape: (None, None, None, channels or None)
    kernel: codecs.decode_frames(contents, channels)
    python: {name: decode_webp}
    examples:
      - doctest: |
          >>> file = bytes.fromhex("524946461a000000574542505650384c0d0000002f00000010071011118888fe0700")
          >>> decode_webp(file).shape
          (1, 1, 1, 4)
    samples: opwright.samples.image.codecs:color

  DecodeBmp:
    <<: *decoder
    summary: Decodes an uncompressed BMP file of 8, 24 or 32 bits for each pixel.
    description: Pixels of 8 bits are levels of gray, whatever the palette says. It has the limits of `DecodeImage`.
    kernel: codecs.decode_still(contents, channels)
    examples:
      - doctest: |
          >>> header = b"BM" + np.int32([0, 0, 54, 40, 1, 1, 24 << 16 | 1, 0, 0, 0, 0, 0, 0]).tobytes()
          >>> decode_bmp(header + bytes([1, 2, 3, 0])).tolist()
          [[[3, 2, 1]]]

  EncodeJpeg:
    summary: Encodes an image as a JPEG file.
    description: It needs the `image` extra.
    inputs:
      image: {type: uint8, description: "The pixels, `[height, width, channels]`, with 1 channel for gray or 3 for RGB."}
    outputs: {contents: *file}
    attrs:
      format: {type: string, allowed: ["", grayscale, rgb], default: "", description: What the image must be. By default either will do.}
      quality: {type: int, default: 95, description: "From 0, for the smallest file, to 100."}
      progressive: {type: bool, default: false, description: Whether to store a coarse picture first and refine it.}
      optimize_size: {type: bool, default: false, description: Whether to spend time on a smaller file with the same pixels.}
      chroma_downsampling: {type: bool, default: true, description: Whether to store colour at half the resolution.}
      density_unit: {type: string, allowed: [in, cm], default: in, description: The length that the densities are for.}
      x_density: {type: int, default: 300, description: Pixels for each unit across.}
      y_density: {type: int, default: 300, description: Pixels for each unit down.}
      xmp_metadata: {type: string, default: "", description: XMP text to store in the file.}
    requires:
      <<: *gray_or_rgb
      format == "" or shape(image)[2] == (3 if format == "rgb" else 1): the image must have the channels that `format` names
      0 <= quality <= 100: quality must lie between 0 and 100
      0 <= x_density < 65536 and 0 <= y_density < 65536: the densities must lie between 0 and 65535
    shape: ()
    kernel: >
      codecs.encode_jpeg(image, quality, xmp_metadata, progressive=progressive, optimize=optimize_size,
      halve_chroma=chroma_downsampling, density=(density_unit, x_density, y_density))
    examples:
      - doctest: *jpeg_round_trip
    samples:
      - {image: {shape: [3, 4, 3]}, format: ["", rgb], quality: 80, x_density: 72, y_density: 72}
      - {image: {shape: [3, 4, 1]}, format: grayscale, quality: 80, x_density: 72, y_density: 72}

  EncodeJpegVariableQuality:
    summary: Encodes an image as a JPEG file, with the quality as an input.
    description: In all else it is `EncodeJpeg` with its defaults.
    inputs:
      images: {type: uint8, description: "The pixels of one image, `[height, width, channels]`, with 1 or 3 channels."}
      quality: {type: int32, static: true, description: "A scalar from 0, for the smallest file, to 100."}
    outputs: {contents: *file}
    requires:
      rank(images) == 3 and shape(images)[2] in (1, 3): the image must be `[height, width, channels]`, with 1 or 3 channels
      rank(quality) == 0 and 0 <= quality <= 100: quality must be a scalar between 0 and 100
    shape: ()
    kernel: codecs.encode_jpeg(images, int(quality))
    examples:
      - doctest: |
          >>> decode_jpeg(encode_jpeg_variable_quality(np.full((1, 1, 1), 128, np.uint8), 50)).tolist()
          [[[128]]]
    samples:
      - {images: {shape: [3, 4, 3]}, quality: 80}

  EncodePng:
    summary: Encodes images as PNG files.
    inputs:
      image: {type: T, description: "The pixels, `[..., height, width, channels]`: gray, gray and alpha, RGB or RGBA."}
    outputs:
      contents: {type: string, description: "The bytes of each file, `[...]`."}
    attrs:
      compression: {type: int, default: -1, description: "The level of zlib, from 0 to 9, or -1 for its default."}
      T: {type: dtype, allowed: [uint8, uint16], default: uint8}
    traits: [batchwise]
    requires:
      rank(image) >= 3 and 1 <= shape(image)[-1] <= 4: the images must be `[..., height, width, channels]`, with 1 to 4 channels
      -1 <= compression <= 9: compression must lie between -1 and 9
    shape: shape(image)[:-3]
    kernel: codecs.encode_png(image, compression)
    examples:
      - doctest: *png_round_trip
    samples:
      - {image: {shape: [2, 3, 4, 2]}, compression: [-1, 1]}

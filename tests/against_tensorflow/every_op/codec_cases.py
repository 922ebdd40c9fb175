"""Cases for image files, glimpses and overlaps. ../test_image_files.py has the oddities of each format."""

import io

import numpy as np
import tensorflow as tf
from PIL import Image

from tests.against_tensorflow.every_op.judging import FINITE, case

PIXELS = {"dtypes": "uint8", "empty": False}


def draw_pixels(draw, channels=3, dtype=np.uint8):
    return draw.plain(draw.side * 2 + 1, draw.side * 3, channels, low=0, high=np.iinfo(dtype).max, dtype=dtype)


def draw_file(draw, kind, channels=3, frames=1, **options):
    first, *others = (Image.fromarray(draw_pixels(draw, channels).squeeze()) for _ in range(frames))
    file = io.BytesIO()
    first.save(file, kind, **options, **({"save_all": True, "append_images": others} if others else {}))
    return file.getvalue()


@case("DecodeJpeg", **PIXELS)
def decode_jpeg(op, draw):
    for options in ({}, {"subsampling": "4:2:2", "progressive": True}, {"channels": 1}):
        file = draw_file(draw, "JPEG", **options)
        for channels in (0, 1, 3):
            op(file, channels)
        for ratio in (2, 4, 8):
            op(file, ratio=ratio)
        op(file, fancy_upscaling=False)
        op(file, dct_method="INTEGER_ACCURATE")
    op(draw_file(draw, "PNG"))
    op(draw_file(draw, "GIF"))


@case("DecodeAndCropJpeg", **PIXELS)
def decode_and_crop(op, draw):
    window = [1, 2, draw.side, draw.side + 1]
    op(draw_file(draw, "JPEG", subsampling="4:4:4"), window)
    op(draw_file(draw, "JPEG"), window, fancy_upscaling=False)
    op(draw_file(draw, "JPEG"), window, view=lambda pixels: [pixels[:, 1:-1]])


@case("ExtractJpegShape", **PIXELS)
def read_shape(op, draw):
    op(draw_file(draw, "JPEG"))
    op(draw_file(draw, "JPEG", 1), "int64")


@case("DecodePng", dtypes="uint8 uint16", empty=False)
def decode_png(op, draw):
    for stored in (1, 2, 3, 4):
        for depth in (np.uint8, np.uint16):
            file = tf.io.encode_png(draw_pixels(draw, stored, depth)).numpy()
            for channels in (0, 1, 3, 4):
                op(file, channels, draw.dtype.name)


@case("DecodeGif", **PIXELS)
def decode_gif(op, draw):
    op(draw_file(draw, "GIF", frames=3))
    op(draw_file(draw, "GIF", frames=2, transparency=0, disposal=2))
    op(draw_file(draw, "JPEG"))


@case("DecodeBmp", **PIXELS)
def decode_bmp(op, draw):
    for stored in (1, 3, 4):
        for channels in (0, 3, 4):
            op(draw_file(draw, "BMP", stored), channels)


@case("DecodeWebP", **PIXELS)
def decode_webp(op, draw):
    op(draw_file(draw, "WEBP"))
    op(draw_file(draw, "WEBP", 4, lossless=True))
    op(draw_file(draw, "WEBP", 4, frames=2, lossless=True))


@case("DecodeImage", dtypes="uint8 uint16 float32", empty=False)
def decode_image(op, draw):
    for kind, frames in [("JPEG", 1), ("PNG", 1), ("BMP", 1), ("GIF", 2)]:
        for expands in (True, False):
            op(draw_file(draw, kind, frames=frames), 0, draw.dtype.name, expands)
    op(draw_file(draw, "WEBP"))


@case("EncodeJpeg", **PIXELS)
def encode_jpeg(op, draw):
    op(draw_pixels(draw))
    op(draw_pixels(draw, 1), "grayscale", 0)
    op(draw_pixels(draw), "rgb", 60, optimize_size=True, chroma_downsampling=False, xmp_metadata="<x/>")
    op(draw_pixels(draw), progressive=True, density_unit="cm", x_density=7, y_density=999)


@case("EncodeJpegVariableQuality", **PIXELS)
def encode_jpeg_with_quality(op, draw):
    op(draw_pixels(draw), 37)


@case("EncodePng", dtypes="uint8 uint16", empty=False)
def encode_png(op, draw):
    def decode(files):
        return [tf.io.decode_png(file, dtype=tf.uint16).numpy() for file in files.ravel()]

    for channels in (1, 2, 3, 4):
        op(draw_pixels(draw, channels, draw.dtype), view=decode)
    op(np.stack([draw_pixels(draw, 3, draw.dtype) for _ in range(2)]), 0, view=decode)


@case("ExtractGlimpse ExtractGlimpseV2", dtypes="float32", empty=False)
def extract_glimpses(op, draw):
    for centered in (False, True):
        for normalized in (False, True):
            reach = 1.2 if normalized else draw.side
            offsets = draw.floats(draw.batch, 2, low=-reach, high=reach)
            op(draw.images(), [3, 4], offsets, centered, normalized, False, "zero")
    op(draw.images(), [3, 4], np.zeros((draw.batch, 2), np.float32))


@case("NonMaxSuppressionWithOverlaps", dtypes="float32", special=FINITE)
def suppress_by_overlaps(op, draw):
    op(draw(draw.rows, draw.rows), draw(draw.rows), draw.rows // 2, 3.0, -2.0)

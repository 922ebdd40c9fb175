"""The oddities of each image format, beside TensorFlow."""

import io
import itertools
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

PASSES = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def draw(*shape, limit=256):
    return np.random.default_rng(0).integers(limit, size=shape).astype(np.uint8 if limit <= 256 else np.uint16)


def save(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def compare(name, contents, **attrs):
    expected = getattr(tf.raw_ops, name)(contents=contents, **attrs).numpy()
    np.testing.assert_array_equal(getattr(raw, name)(contents, **attrs), expected, strict=True, err_msg=str(attrs))


def write_png(samples, depth, color_type, interlaced=False, **chunks):
    def pack(row):
        if depth == 16:
            return row.astype(">u2").tobytes()
        return np.packbits(np.unpackbits(row.reshape(-1, 1), axis=1)[:, 8 - depth :]).tobytes()

    parts = [samples[y::dy, x::dx] for y, x, dy, dx in PASSES] if interlaced else [samples]
    rows = b"".join(b"\0" + pack(row) for part in parts for row in part if row.size)
    header = struct.pack(">IIBBBBB", samples.shape[1], len(samples), depth, color_type, 0, 0, interlaced)
    chunks = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    bodies = [kind.encode() + data for kind, data in chunks.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(b) - 4).to_bytes(4) + b + zlib.crc32(b).to_bytes(4) for b in bodies)


@pytest.mark.parametrize(
    ("color_type", "stored", "depth"),
    [(0, 1, d) for d in (1, 2, 4, 8, 16)]
    + [(3, 1, d) for d in (1, 2, 4, 8)]
    + [(*kind, d) for kind in [(2, 3), (4, 2), (6, 4)] for d in (8, 16)],
)
def test_every_pixel_format_of_png(color_type, stored, depth):
    for interlaced, transparent, size in itertools.product((False, True), (False, True), [(11, 13), (1, 2)]):
        samples = draw(*size, stored, limit=2**depth)
        chunks = {"PLTE": draw(2**depth, 3).tobytes()} if color_type == 3 else {}
        if transparent and color_type < 4:
            chunks["tRNS"] = b"\x07" if color_type == 3 else samples[0, 0].astype(">u2").tobytes()
        file = write_png(samples, depth, color_type, interlaced, **chunks)
        for channels, dtype in itertools.product((0, 1, 3, 4), ("uint8", "uint16")):
            if channels == 4 and depth < 8 and not transparent:
                assert (raw.DecodePng(file, 4)[..., 3] == 255).all()
            else:
                compare("DecodePng", file, channels=channels, dtype=dtype)


@pytest.mark.parametrize("chunks", [{"sRGB": b"\0"}, {"gAMA": (45455).to_bytes(4)}, {"gAMA": (100000).to_bytes(4)}])
def test_png_as_gray_follows_its_gamma(chunks):
    compare("DecodePng", write_png(draw(40, 40, 3), 8, 2, **chunks), channels=1)


def test_cmyk_jpeg():
    file = save(Image.fromarray(draw(9, 11, 4), "CMYK"), "JPEG")
    compare("DecodeJpeg", file)
    compare("ExtractJpegShape", file)


@pytest.mark.parametrize("size", [(1, 1), (6, 7), (9, 17), (100, 3)])
def test_small_jpeg_at_each_ratio(size):
    for ratio in (1, 2, 4, 8):
        compare("DecodeJpeg", save(Image.fromarray(draw(*size, 3)), "JPEG"), ratio=ratio)


def test_jpeg_with_stray_bytes():
    file = save(Image.fromarray(draw(16, 16, 3)), "JPEG")
    compare("DecodeJpeg", file + b"trailer\xff\xda")
    compare("DecodeJpeg", file[:-2] + b"a long run of stray bytes" + file[-2:])
    compare("DecodeJpeg", file.replace(b"\xff\xc0", b"stray\xff\xc0", 1))


def test_truncated_jpeg_is_recovered_only_on_request():
    file = save(Image.fromarray(draw(64, 64, 3)), "JPEG")
    half = file[: len(file) // 2]
    with pytest.raises(ow.OpError, match="damaged"):
        raw.DecodeJpeg(half)
    with pytest.raises(ow.OpError, match="damaged"):
        raw.DecodeJpeg(half, acceptable_fraction=0.9)
    for attrs in ({"try_recover_truncated": True}, {"acceptable_fraction": 0.1}):
        pixels = raw.DecodeJpeg(half, **attrs)
        np.testing.assert_array_equal(pixels[:14], tf.raw_ops.DecodeJpeg(contents=half, **attrs)[:14])
        assert pixels.shape == (64, 64, 3) and (pixels[40:] == 128).all()


@pytest.mark.parametrize("disposal", [0, 1, 2, 3])
def test_gif_whose_frames_store_only_what_changes(disposal):
    frames = np.repeat(draw(1, 40, 50, limit=9), 3, 0)
    frames[1, 3:9, 4:8], frames[2, 30:, 20:] = 1, 2
    first, *others = (Image.fromarray(frame * 25) for frame in frames)
    for options in ({"interlace": True}, {"transparency": 1}):
        compare("DecodeGif", save(first, "GIF", save_all=True, append_images=others, disposal=disposal, **options))


def test_bmp_from_the_top_down():
    file = bytearray(save(Image.fromarray(draw(5, 7, 3)), "BMP"))
    file[22:26] = (-5).to_bytes(4, "little", signed=True)
    compare("DecodeBmp", bytes(file))

"""Decoders are given untrusted bytes, so a damaged or oversized image must be refused clearly and quickly."""

import io
import struct
import subprocess
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import opwright as ow
from opwright_ops import raw

PIXELS = np.random.default_rng(0).integers(256, size=(16, 20, 3), dtype=np.uint8)
KINDS = ("JPEG", "PNG", "GIF", "BMP", "WEBP")


def save(kind, **options):
    file = io.BytesIO()
    Image.fromarray(PIXELS).save(file, kind, **options)
    return file.getvalue()


def replace_at(file, start, part):
    return file[:start] + part + file[start + len(part) :]


def claim_size(kind, side):
    """A small file whose header says that it is a square of this side."""
    file = save(kind)
    match kind:
        case "JPEG":
            return replace_at(file, file.index(b"\xff\xc0") + 5, struct.pack(">HH", side, side))
        case "PNG":
            file = replace_at(file, 16, struct.pack(">II", side, side))
            return replace_at(file, 29, zlib.crc32(file[12:29]).to_bytes(4))
        case "GIF":
            return replace_at(file, file.index(b",\0\0\0\0") + 5, struct.pack("<HH", side, side))
        case "BMP":
            return replace_at(file, 18, struct.pack("<ii", side, side))
        case "WEBP":
            return replace_at(save(kind, xmp=b"x"), 24, (side - 1).to_bytes(3, "little") * 2)


@pytest.mark.parametrize("kind", KINDS)
def test_an_oversized_image_is_refused_before_it_takes_memory(kind):
    file = claim_size(kind, 20_000)
    raw.DecodeImage(save(kind))
    tracemalloc.start()
    try:
        with pytest.raises(ow.OpError, match="larger than the limit of 536,870,912"):
            raw.DecodeImage(file)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", KINDS)
def test_an_image_with_too_few_pixels_is_refused(kind):
    with pytest.raises(ow.OpError, match="damaged"):
        raw.DecodeImage(claim_size(kind, 500))


def test_the_limit_counts_all_frames():
    file = claim_size("GIF", 1000)
    start = file.index(b",\0\0\0\0")
    with pytest.raises(ow.OpError, match="200 x 1000 x 1000 x 3"):
        raw.DecodeGif(file[:start] + file[start:-1] * 200 + b";")


def test_a_jpeg_with_endless_scans_is_refused():
    file = save("JPEG", progressive=True)
    with pytest.raises(ow.OpError, match="more scans than the limit"):
        raw.DecodeJpeg(file[:-2] + file[file.rindex(b"\xff\xda") : -2] * 1000 + file[-2:])


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut_anywhere_is_refused(kind):
    file = save(kind)
    for length in [*range(40), *range(40, len(file), 17), len(file) - 1]:
        with pytest.raises(ow.OpError, match=r"damaged|are not a JPEG|cannot have the size"):
            raw.DecodeImage(file[:length])


@given(st.sampled_from(KINDS), st.integers(0, 900), st.binary(min_size=1, max_size=3))
def test_changed_bytes_give_an_image_or_a_value_error(kind, place, part):
    file = save(kind)
    try:
        pixels = raw.DecodeImage(replace_at(file, place % len(file), part), 3, expand_animations=False)
    except ValueError as error:
        assert isinstance(error, ow.OpError) and "image" in str(error).removeprefix("DecodeImage")
    else:
        assert pixels.shape[2:] == (3,)


def test_a_png_with_a_wrong_checksum_is_refused():
    file = save("PNG")
    with pytest.raises(ow.OpError, match="wrong checksum"):
        raw.DecodePng(replace_at(file, 100, bytes([file[100] ^ 1])))


def test_an_animation_is_not_a_still_image():
    file = save("GIF", save_all=True, append_images=[Image.fromarray(~PIXELS)])
    with pytest.raises(ow.OpError, match="2 frames; use DecodeImage"):
        raw.DecodePng(file)


def test_the_libraries_are_imported_only_to_decode_and_are_named_if_missing():
    script = """
import sys
import numpy as np, opwright as ow, opwright_ops as ops
assert not {"PIL", "simplejpeg", "opwright.formats.images"} & set(sys.modules)
sys.modules["PIL"] = sys.modules["simplejpeg"] = None
for file in (b"\\xff\\xd8\\xff", ops.encode_png(np.uint8([[[1]]]))):
    try:
        ops.decode_image(file)
    except ow.OpError as error:
        print(str(error).split()[-1])
"""
    result = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, check=True)
    assert result.stdout.split() == ["simplejpeg", "pillow"]


@pytest.mark.parametrize("noise", ["uniform", "gaussian"])
def test_the_noise_around_a_glimpse_stays_in_the_range_of_its_image(noise):
    image = PIXELS[None].astype(np.float32) + 1000
    glimpse = raw.ExtractGlimpseV2(image, [30, 30], [[-5.0, -5.0]], False, False, False, noise)[0]
    np.testing.assert_array_equal(glimpse[5:21, 5:25], image[0])
    assert glimpse.min() >= 1000 and glimpse.max() <= 1255 and 50 < glimpse[21:].std() < 90

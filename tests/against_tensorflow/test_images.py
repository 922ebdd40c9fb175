import itertools

import numpy as np
import pytest

from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
SIZES = [((7, 5), (3, 11)), ((2, 30), (41, 4)), ((1, 6), (4, 1)), ((14, 26), (46, 22)), ((150, 90), (70, 260))]


@pytest.fixture
def draw():
    rng = np.random.default_rng(0)
    return lambda *shape: rng.random(shape, np.float32)


def assert_agrees(op, tolerance=1e-5, **call):
    ours, theirs = getattr(raw, op)(**call), getattr(tf.raw_ops, op)(**call)
    for mine, expected in zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]:
        np.testing.assert_allclose(mine, expected.numpy(), tolerance, tolerance, strict=True)


@pytest.mark.parametrize("method", ["Bilinear", "Bicubic", "NearestNeighbor"])
def test_resizes_and_their_gradients(method, draw):
    for (old, new), grid in itertools.product(SIZES, GRIDS):
        images, grads = draw(2, *old, 3), draw(2, *new, 3)
        assert_agrees(f"Resize{method}", images=images, size=new, **grid)
        original = {"size": old} if method == "NearestNeighbor" else {"original_image": images}
        assert_agrees(f"Resize{method}Grad", grads=grads, **original, **grid)


def test_area(draw):
    for old, new in SIZES:
        assert_agrees("ResizeArea", 1e-4, images=draw(2, *old, 3), size=new)
        assert_agrees("ResizeArea", 1e-4, images=draw(2, old[0] + 1, old[1], 1), size=new, align_corners=True)


@pytest.mark.parametrize("size", [(1, 1), (4, 7), (40, 30)])
def test_crops(size, draw):
    image, grads = draw(3, 9, 12, 2), draw(40, *size, 2)
    boxes = np.concatenate([draw(36, 4) * 1.4 - 0.2, np.float32([[0, 0, 1, 1], [1, 1, 0, 0], [0.5] * 4, [0, 1, 0, 1]])])
    where = {"boxes": boxes, "box_ind": np.arange(40, dtype=np.int32) % 3}
    for method in ("bilinear", "nearest"):
        assert_agrees("CropAndResize", image=image, crop_size=size, method=method, extrapolation_value=-1.0, **where)
        # TensorFlow's threads lose updates where boxes share pixels, so it gets one box at a time.
        call = {"image_size": image.shape, "T": "float32", "method": method}
        each = [
            tf.raw_ops.CropAndResizeGradImage(grads=grads[[i]], boxes=boxes[[i]], box_ind=[i % 3], **call)
            for i in range(len(boxes))
        ]
        np.testing.assert_allclose(raw.CropAndResizeGradImage(grads, **where, **call), np.sum(each, 0), 1e-4, 1e-5)
    assert_agrees("CropAndResizeGradBoxes", 1e-3, grads=grads, image=image, **where)


def test_colors_inside_and_outside_the_unit_cube(draw):
    corners = np.float32(list(itertools.product([-1, 0, 0.5, 1], repeat=3)))
    images = np.concatenate([draw(9000, 3) * 2 - 0.5, corners]).reshape(2, 4, -1, 3)
    assert_agrees("RGBToHSV", images=images)
    assert_agrees("HSVToRGB", images=images)
    for amount in (-1.0, -0.3, 0.0, 0.7, 2.5):
        assert_agrees("AdjustHue", images=images, delta=amount)
        assert_agrees("AdjustSaturation", images=images, scale=amount)
        assert_agrees("AdjustContrastv2", images=images, contrast_factor=amount)


@pytest.mark.parametrize("count", [5, 100, 700])
def test_suppression(count, draw):
    boxes, scores = draw(count, 4), np.round(draw(count) * 2 - 1, 2)
    for most, overlap, least, sigma in itertools.product([3, 1000], [0.0, 0.3, 1.0], [-np.inf, -0.4, 0.2], [0.0, 0.4]):
        call = {"max_output_size": most, "iou_threshold": overlap, "score_threshold": least, "soft_nms_sigma": sigma}
        assert_agrees("NonMaxSuppressionV5", boxes=boxes, scores=scores, pad_to_max_output_size=most == 3, **call)

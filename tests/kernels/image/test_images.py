import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from tests.memory import traced_memory

RESIZES = [ops.resize_bilinear, ops.resize_bicubic, ops.resize_area, ops.resize_nearest_neighbor]
WHOLE = np.float32([[0, 0, 1, 1]])


@pytest.mark.parametrize("resize", RESIZES)
@pytest.mark.parametrize(("old", "new"), [((5, 7), (11, 3)), ((200, 30), (9, 400)), ((3, 3), (3, 3))])
def test_a_resizes_gradient_is_its_transpose(resize, old, new):
    rng = np.random.default_rng(0)
    images, seed = rng.random((2, *old, 3), np.float32), rng.random((2, *new, 3), np.float32)
    resized, pullback = ow.vjp(lambda x: resize(x, new), images)
    assert np.vdot(pullback(seed)[0], images) == pytest.approx(np.vdot(seed, resized), rel=1e-4)


def test_white_stays_exactly_white():
    white = np.full((1, 7, 13, 3), 255, np.uint8)
    assert (ops.resize_bilinear(white, [31, 9], half_pixel_centers=True) == 255).all()
    assert (ops.crop_and_resize(white, WHOLE, [0], [31, 9]) == 255).all()


def test_nan_reaches_only_the_pixels_that_cover_it():
    row = np.float32([1, 2, np.nan, 4, 5, 6, 7, 8, 9]).reshape(1, 1, -1, 1)
    assert np.isnan(ops.resize_area(row, [1, 5])).ravel().tolist() == [False, True, False, False, False]
    back = ops.resize_nearest_neighbor_grad(np.float32([np.nan, 1]).reshape(1, 1, 2, 1), [1, 4])
    np.testing.assert_array_equal(back.ravel(), [np.nan, 0, 1, 0])


def test_area_repeats_a_single_pixel_between_aligned_corners():
    assert ops.resize_area(np.full((1, 1, 1, 1), 3.0), [2, 2], align_corners=True).ravel().tolist() == [3] * 4


@pytest.mark.parametrize("resize", [*RESIZES, lambda image, size: ops.crop_and_resize(image, WHOLE, [0], size)])
def test_an_impossible_size_is_refused(resize):
    with pytest.raises(ow.OpError, match="too large"):
        resize(np.ones((1, 2, 2, 1), np.float32), [2**31 - 1, 2**31 - 1])


@pytest.mark.parametrize(("boxes", "index", "message"), [(WHOLE, -1, "box_ind"), (WHOLE * np.nan, 0, "NaN")])
def test_bad_boxes_are_refused(boxes, index, message):
    with pytest.raises(ow.OpError, match=message):
        ops.crop_and_resize(np.ones((1, 2, 2, 1)), boxes, [index], [2, 2])


def test_nearest_crops_do_not_vary_with_their_boxes():
    image = np.arange(16.0).reshape(1, 4, 4, 1)
    crops, pullback = ow.vjp(lambda boxes: ops.crop_and_resize(image, boxes, [0], [2, 2], "nearest"), WHOLE * 0.9)
    assert not pullback(np.ones_like(crops))[0].any()


@pytest.mark.parametrize("adjust", [ops.adjust_hue, ops.adjust_saturation])
def test_gray_is_kept_and_has_a_finite_gradient(adjust):
    grays = np.float32([[[0, 0, 0], [0.5, 0.5, 0.5]]])
    adjusted, pullback = ow.vjp(lambda images: adjust(images, 0.3), grays)
    np.testing.assert_array_equal(adjusted, grays)
    np.testing.assert_allclose(pullback(np.ones_like(grays))[0].sum(-1), [[3, 3]], 1e-6)


def test_suppression_carries_across_blocks_of_candidates():
    starts = np.arange(1000, dtype=np.float32)
    chain = np.stack([0 * starts, starts, 0 * starts + 1, starts + 3], 1)
    assert ops.non_max_suppression(chain, -starts, 1000, 0.1).tolist() == list(range(0, 1000, 3))


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(("old", "new"), [(1, 4), (7, 1), (10, 3), (3, 10), (200_000, 70_001)])
def test_the_gradient_of_area_resizing_is_its_transpose(old, new, align_corners):
    random = np.random.default_rng(0)
    images, cotangent = (random.random((1, size, 2, 1), np.float32) for size in (old, new))
    resized, pullback = ow.vjp(lambda x: ops.resize_area(x, [new, 2], align_corners), images)
    (gradient,) = pullback(cotangent)
    np.testing.assert_allclose((gradient * images).sum(), (resized * cotangent).sum(), rtol=1e-5)


def test_no_crops_cost_nothing_whatever_their_size():
    with traced_memory() as memory:
        crops = ops.crop_and_resize(np.ones((1, 2, 2, 1)), np.zeros((0, 4), np.float32), [], [2**20, 1])
    assert crops.shape == (0, 2**20, 1, 1)
    assert memory.peak < 2**23


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("kernel_type", ["triangle", "lanczos3"])
def test_resampling_keeps_a_non_finite_pixel_within_its_filter(value, kernel_type):
    def resample(images):
        return ops.scale_and_translate(images, [10, 10], [0.5, 0.5], [0.0, 0.0], kernel_type)

    impulse = np.zeros((1, 20, 20, 1), np.float32)
    impulse[0, 2, 3] = 1
    weights = resample(impulse)
    expected = np.where(weights == 0, np.float32(1), np.where(weights > 0, value, -value))
    for function in (resample, ow.jit(resample)):
        np.testing.assert_allclose(function(np.where(impulse, value, 1).astype(np.float32)), expected, 1e-5)

"""Windows of images that may overhang their edges."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.masks import is_finite


def extract_glimpses(
    images: Array,
    size: tuple[int, int],
    offsets: Array,
    centered: bool,
    normalized: bool,
    noise: str,
    places_centre: bool,
) -> Array:
    if not is_finite(offsets):
        raise ValueError("the offsets must be finite")
    extent, window = np.array(images.shape[1:3], np.float32), np.array(size, np.float32)
    corners = offsets * extent if normalized else offsets
    if centered:
        corners = (corners / 2 if places_centre else corners) + extent / 2
    if places_centre:
        corners = corners - window / 2
    glimpses = allocate_zeros((len(images), *size, images.shape[3]), images.dtype)
    random = None
    for image, glimpse, (top, left) in zip(images, glimpses, corners.clip(-window, extent).astype(int), strict=True):
        inside = image[max(top, 0) : top + size[0], max(left, 0) : left + size[1]]
        if inside.shape != glimpse.shape and noise != "zero" and image.size:
            # A fixed seed keeps the op a pure function, so that a graph may merge or repeat its calls.
            random = random or np.random.default_rng(0)
            glimpse[:] = _draw_noise(random, image, glimpse.shape, noise)
        glimpse[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return glimpses


def _draw_noise(random: np.random.Generator, image: Array, shape: tuple[int, ...], noise: str) -> Array:
    if noise == "uniform":
        values: Array = image.min() + random.random(shape) * np.ptp(image)
    else:
        values = image.mean((0, 1)) + random.standard_normal(shape) * image.std((0, 1))
        values.clip(image.min((0, 1)), image.max((0, 1)), values)
    return values

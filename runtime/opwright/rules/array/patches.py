"""The gradient of extracting patches, found by extracting the patches of an image of pixel numbers."""

from __future__ import annotations

import math
from typing import Any

from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def number_pixels(x: Any, spatial_rank: int) -> Any:
    """Return one image of one channel that numbers the pixels of `x`, from one so that padding stands out."""
    return raw.AddV2(index_arrays.number_elements([1, *sizes_of(x, spatial_rank + 2)[1:-1], 1]), 1)


def fold_patches(patches: Any, like: Any, numbers: Any) -> Any:
    """Add each pixel of each patch to the pixel that it was copied from, which `numbers` tells."""
    batch, *sizes, channels = shape = sizes_of(like, len(numbers.shape))
    by_pixel = raw.Transpose(raw.Reshape(patches, [batch, formulas.size(numbers), channels]), (1, 0, 2))
    sums = raw.UnsortedSegmentSum(by_pixel, raw.Reshape(numbers, [-1]) - 1, math.prod(sizes))
    return raw.Reshape(raw.Transpose(sums, (1, 0, 2)), shape)

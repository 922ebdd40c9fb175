"""Non-maximum suppression: choosing the best boxes that do not overlap too much."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.constants import ZERO
from opwright.kernels.masks import anywhere

_BLOCK = 128
"""Candidates that are compared with each other at once."""


def _measured(boxes: Array) -> Array:
    """Five rows: the low corner, the high corner and the area."""
    table = np.empty((5, len(boxes)), boxes.dtype)
    first, second = boxes.T[:2], boxes.T[2:]
    sides = np.maximum(first, second, out=table[2:4]) - np.minimum(first, second, out=table[:2])
    np.multiply(sides[0], sides[1], out=table[4])
    return table


def _overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of each box in one table with each in the other. A box with no area overlaps nothing."""
    first, second = first[:, :, None], second[:, None, :]
    sides = np.minimum(first[2:4], second[2:4])
    sides -= np.maximum(first[:2], second[:2])
    zero = ZERO[sides.dtype]
    np.maximum(sides, zero, out=sides)
    shared = sides[0] * sides[1]
    overlaps: Array = np.fmax(shared / (first[4] + second[4] - shared), zero)
    return overlaps


def _hard(boxes: Array, scores: Array, most: int, threshold: Any) -> Array:
    order = (-scores).argsort(kind="stable")
    table = _measured(boxes.take(order, 0))
    chosen: list[int] = []
    for start in range(0, len(order), _BLOCK):
        if len(chosen) >= most:
            break
        block = table[:, start : start + _BLOCK]
        places = np.arange(start, start + block.shape[1])
        if chosen:
            survives = ~(_overlaps(table.take(chosen, 1), block) > threshold).any(0)
            block, places = block.compress(survives, 1), places[survives]
        # Sets of boxes are integers with a byte for each, which makes the one sequential step cheap.
        clashes, suppressed, count = (_overlaps(block, block) > threshold).tobytes(), 0, len(places)
        for index, place in enumerate(places.tolist()):
            if not suppressed >> 8 * index & 1:
                chosen.append(place)
                suppressed |= int.from_bytes(clashes[index * count : (index + 1) * count], "little")
    return order.take(chosen[:most])


def _soft(boxes: Array, scores: Array, most: int, least_score: Any, sigma: float) -> tuple[Array, Array]:
    table, current, queued = _measured(boxes), scores.copy(), scores.copy()
    is_left = np.ones(len(scores), bool)
    chosen: list[int] = []
    while len(chosen) < most and anywhere(is_left):
        # TensorFlow updates a score only when it heads the queue, which shows when decay raises a negative one.
        priority = np.where(is_left, np.minimum(queued, current), -np.inf)
        best = int(priority.argmax())
        np.copyto(queued, current, where=queued > priority[best])
        chosen.append(best)
        is_left[best] = False
        decay = np.exp(-0.5 / sigma * _overlaps(table[:, best, None], table)[0] ** 2)
        np.multiply(current, decay, out=current, where=is_left)
        is_left &= current > least_score
    return np.array(chosen, np.intp), current.take(chosen)


def select(
    boxes: Array,
    scores: Array,
    most: Array,
    iou_threshold: Any,
    score_threshold: Any = -np.inf,
    sigma: Any = 0.0,
    padded: bool = False,
) -> tuple[Array, Array, int]:
    """The indices of the chosen boxes, their scores, and how many there are."""
    if not 0 <= float(iou_threshold) <= 1:
        raise ValueError(f"iou_threshold must lie in [0, 1], got {iou_threshold}")
    if not float(sigma) >= 0:
        raise ValueError(f"soft_nms_sigma must not be negative, got {sigma}")
    (candidates,) = (scores > score_threshold).nonzero()
    boxes, scores = boxes.take(candidates, 0), scores.take(candidates)
    if sigma:
        chosen, scores = _soft(boxes, scores, int(most), score_threshold, float(sigma))
    else:
        chosen = _hard(boxes, scores, int(most), iou_threshold)
        scores = scores.take(chosen)
    indices, count = candidates.take(chosen), len(chosen)
    if padded:
        check_size((int(most),), scores.dtype)
        indices, scores = (np.concatenate([x, np.zeros(int(most) - count, x.dtype)]) for x in (indices, scores))
    return indices, scores, count


def select_by_class(
    boxes: Array, scores: Array, most_each: Array, most: int, thresholds: tuple[Any, Any], trims: bool, clips: bool
) -> tuple[Array, ...]:
    """For each image its best boxes, their scores, their classes and their number."""
    images, _, classes = scores.shape
    most = min(most, int(most_each) * classes) if trims else most
    check_size((images, most, 6), scores.dtype)
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    table, counts = np.zeros((images, most, 6), scores.dtype), np.zeros(images, np.int32)
    for image in range(images if classes else 0):
        chosen = [select(boxes[image, :, c], scores[image, :, c], most_each, *thresholds)[0] for c in range(classes)]
        rows, labels = np.concatenate(chosen), np.arange(classes).repeat(list(map(len, chosen)))
        best = (-scores[image, rows, labels]).argsort(kind="stable")[:most]
        places, counts[image] = (image, rows[best], labels[best]), len(best)
        table[image, : len(best)] = np.column_stack([boxes[places], scores[places], labels[best]])
    return table[..., :4].clip(0, 1) if clips else table[..., :4], table[..., 4], table[..., 5], counts

"""Non-maximum suppression: choosing the best boxes that do not overlap too much."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size

_BLOCK = 128
"""Candidates that are compared with each other at once."""
_PAIRS = 512
"""Decays that are worked out at once, which costs little more than one row of a few."""


def _measured(boxes: Array, chosen: Array) -> Array:
    """Five rows, with a column for each chosen box: the low corner negated, the high corner, and the area."""
    table, corners = np.empty((5, len(chosen)), boxes.dtype), boxes.take(chosen, 0).T.copy()
    first, second = corners[:2], corners[2:]
    sides = np.negative(np.minimum(first, second), table[:2]) + np.maximum(first, second, out=table[2:4])
    np.multiply(sides[0], sides[1], table[4])
    return table


def _overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of each box in one table with each in the other. It is NaN if neither has an area."""
    corners = np.minimum(first[:4, :, None], second[:4, None])
    sides = corners[:2] + corners[2:]
    np.maximum(sides, 0, out=sides)
    shared = sides[0] * sides[1]
    overlaps: Array = shared / (first[4, :, None] + second[4] - shared)
    return overlaps


def _hard(boxes: Array, order: Array, most: int, threshold: Any) -> Array:
    """`order` lists the candidates, best first."""
    table = _measured(boxes, order)
    chosen: list[int] = []
    for start in range(0, len(order), _BLOCK):
        if len(chosen) >= most:
            break
        block = table[:, start : start + _BLOCK]
        places: Sequence[int] = range(start, start + block.shape[1])
        if chosen:
            (survivors,) = (~(_overlaps(table.take(chosen, 1), block) > threshold).any(0)).nonzero()
            block, places = block.take(survivors, 1), (survivors + start).tolist()
        # Sets of boxes are integers with a byte for each, which makes the one sequential step cheap.
        clashes, suppressed, count = (_overlaps(block, block) > threshold).tobytes(), 0, len(places)
        for index, place in enumerate(places):
            if not suppressed >> 8 * index & 1:
                chosen.append(place)
                suppressed |= int.from_bytes(clashes[index * count : (index + 1) * count], "little")
    return order.take(chosen[:most])


def _soft(table: Array, scores: Array, most: int, least_score: Any, sigma: float) -> tuple[list[int], list[Any]]:
    """A box that is chosen or dropped has a score of NaN in the meantime, which no decay changes."""
    current, queued = scores.copy(), scores.copy()
    step = max(_PAIRS // max(len(scores), 1), 1)
    chosen: list[int] = []
    decayed: list[Any] = []
    rows = range(0)
    while len(chosen) < most and (is_left := current > least_score).any():
        # TensorFlow updates a score only when it heads the queue, which shows when decay raises a negative one.
        np.putmask(current, ~is_left, np.nan)
        priority = np.fmax(np.minimum(queued, current), -np.inf)
        best = int(priority.argmax())
        np.putmask(queued, queued > priority[best, ...], current)
        chosen.append(best)
        decayed.append(current[best])
        if best not in rows:
            rows = range(best - best % step, best - best % step + step)
            decays = np.exp(-0.5 / sigma * np.fmax(_overlaps(table[:, rows.start : rows.stop], table), 0) ** 2)
        current *= decays[best % step]
        current[best] = np.nan
    return chosen, decayed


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
    if sigma:
        chosen, decayed = _soft(
            _measured(boxes, candidates), scores[candidates], int(most), score_threshold, float(sigma)
        )
        indices, scores = candidates.take(chosen), np.array(decayed, scores.dtype)
    else:
        indices = _hard(boxes, candidates[(-scores[candidates]).argsort(kind="stable")], int(most), iou_threshold)
        scores = scores[indices]
    count = len(indices)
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
    best_boxes, best_scores = np.zeros((images, most, 4), scores.dtype), np.zeros((images, most), scores.dtype)
    best_labels, counts, kinds = np.zeros((images, most), scores.dtype), np.zeros(images, np.int32), boxes.shape[2]
    for image in range(images if classes else 0):
        picks = [
            select(boxes[image, :, c % kinds], scores[image, :, c], most_each, *thresholds) for c in range(classes)
        ]
        rows, found, numbers = zip(*picks, strict=True)
        every_score = np.concatenate(found)
        best = (-every_score).argsort(kind="stable")[:most]
        labels, counts[image] = np.arange(classes).repeat(numbers)[best], len(best)
        used = image, slice(len(best))
        best_boxes[used] = boxes[image, np.concatenate(rows)[best], labels if kinds > 1 else 0]
        best_scores[used], best_labels[used] = every_score[best], labels
    if clips:
        best_boxes.clip(0, 1, best_boxes)
    return best_boxes, best_scores, best_labels, counts

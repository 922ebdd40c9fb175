"""Non-maximum suppression: choosing the best boxes that do not overlap too much."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.shared.masks import any_true


def _tabulate_boxes(boxes: Array, chosen: Array) -> Array:
    """Return a column for each chosen box, which holds its low corner negated, its high corner and its area."""
    table, corners = np.empty((5, len(chosen)), boxes.dtype), boxes.take(chosen, 0).T.copy()
    first, second = corners[:2], corners[2:]
    sides = np.negative(np.minimum(first, second), table[:2]) + np.maximum(first, second, out=table[2:4])
    np.multiply(sides[0], sides[1], table[4])
    return table


def _measure_overlaps(box: Array, table: Array) -> Array:
    """Return the intersection over union of one box with each in a table. It is NaN if neither has an area."""
    corners = np.minimum(box[:4, None], table[:4])
    sides = np.maximum(corners[:2] + corners[2:], 0)
    shared = sides[0] * sides[1]
    overlaps: Array = shared / (box[4] + table[4] - shared)
    return overlaps


def _select_by_dropping(boxes: Array, order: Array, most: int, threshold: Any) -> Array:
    """Choose the best candidate and drop those that overlap it, again and again. `order` lists them, best first."""
    table = _tabulate_boxes(boxes, order)
    is_left = np.ones(len(order), bool)
    chosen: list[int] = []
    while len(chosen) < most and any_true(is_left):
        best = int(is_left.argmax())
        chosen.append(best)
        is_left[best:] &= ~(_measure_overlaps(table[:, best], table[:, best:]) > threshold)
        is_left[best] = False
    return order.take(chosen)


def _select_by_decaying(
    table: Array, scores: Array, most: int, least_score: Any, sigma: float
) -> tuple[list[int], list[Any]]:
    """Choose the best box and lower the scores of those that overlap it, again and again.

    A box that has been chosen or dropped gets a score of NaN, which no decay changes.
    """
    current, queued = scores.copy(), scores.copy()
    chosen: list[int] = []
    decayed: list[Any] = []
    while len(chosen) < most and any_true(is_left := current > least_score):
        # TensorFlow updates a score only when it heads the queue, which shows when decay raises a negative one.
        np.putmask(current, ~is_left, np.nan)
        priority = np.fmax(np.minimum(queued, current), -np.inf)
        best = int(priority.argmax())
        np.putmask(queued, queued > priority[best, ...], current)
        chosen.append(best)
        decayed.append(current[best])
        current *= np.exp(-0.5 / sigma * np.fmax(_measure_overlaps(table[:, best], table), 0) ** 2)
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
    """Return the indices of the chosen boxes, their scores, and how many there are."""
    if not 0 <= float(iou_threshold) <= 1:
        raise ValueError(f"iou_threshold must lie in [0, 1], got {iou_threshold}")
    if not float(sigma) >= 0:
        raise ValueError(f"soft_nms_sigma must not be negative, got {sigma}")
    (candidates,) = (scores > score_threshold).nonzero()
    if sigma:
        chosen, decayed = _select_by_decaying(
            _tabulate_boxes(boxes, candidates), scores[candidates], int(most), score_threshold, float(sigma)
        )
        indices, scores = candidates.take(chosen), np.array(decayed, scores.dtype)
    else:
        indices = _select_by_dropping(
            boxes, candidates[(-scores[candidates]).argsort(kind="stable")], int(most), iou_threshold
        )
        scores = scores[indices]
    count = len(indices)
    if padded:
        check_size((int(most),), scores.dtype)
        indices, scores = (np.concatenate([x, np.zeros(int(most) - count, x.dtype)]) for x in (indices, scores))
    return indices, scores, count


def select_by_class(
    boxes: Array, scores: Array, most_each: Array, most: int, thresholds: tuple[Any, Any], trims: bool, clips: bool
) -> tuple[Array, ...]:
    """Return, for each image, its best boxes, their scores, their classes and their number."""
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


def select_by_overlaps(overlaps: Array, scores: Array, most: Array, max_overlap: Array, min_score: Array) -> Array:
    is_candidate, limit = scores > min_score, int(most)
    chosen: list[int] = []
    for box in (-scores).argsort(kind="stable").tolist():
        if len(chosen) == limit:
            break
        if is_candidate[box]:
            chosen.append(box)
            is_candidate[overlaps[:, box] > max_overlap] = False
    return np.array(chosen, np.int32)

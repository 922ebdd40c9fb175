"""Prefix beam search (Graves, 2012), with TensorFlow's order of pruning, on which a narrow beam's results depend."""

from __future__ import annotations

import heapq
import itertools
import math

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.nn.softmax import log_softmax
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.sparse.ragged import lists_to_sparse

_NEVER = -math.inf


class _Prefix:
    """A label sequence, with the log probabilities of its alignments that end in a blank, in a label, and in either."""

    __slots__ = ("blank", "children", "label", "nonblank", "parent", "total")

    def __init__(self, parent: _Prefix | None, label: int) -> None:
        self.parent, self.label = parent, label
        self.children: dict[int, _Prefix] = {}
        self.blank = self.nonblank = self.total = _NEVER

    def list_labels(self) -> list[int]:
        labels, prefix = [], self
        while prefix.parent is not None:
            labels.append(prefix.label)
            prefix = prefix.parent
        return labels[::-1]


def decode_batch(
    logits: Array, lengths: Array, width: int, count: int, merge_repeated: bool
) -> tuple[list[Array], list[Array], list[Array], Array]:
    check_indices(lengths, len(logits) + 1, "sequence_length")
    ranks: list[list[list[int]]] = [[] for _ in range(count)]
    scores = np.empty((len(lengths), count), logits.dtype)
    for sequence, length in enumerate(lengths.tolist()):
        beam = _search(log_softmax(logits[:length, sequence].astype(np.float64)), width)
        if len(beam) < count:
            raise ValueError(f"top_paths is {count}, but sequence {sequence} has only {len(beam)} possible results")
        for rank, prefix in enumerate(beam[:count]):
            labels = prefix.list_labels()
            ranks[rank].append([label for label, _ in itertools.groupby(labels)] if merge_repeated else labels)
            scores[sequence, rank] = prefix.total
    indices, values, shapes = zip(*(lists_to_sparse(rows, np.dtype(np.int64)) for rows in ranks), strict=True)
    return list(indices), list(values), list(shapes), scores


def _search(steps: Array, width: int) -> list[_Prefix]:
    """The beam after the last step, best first."""
    if np.isnan(steps).any():
        raise ValueError("the logits of a step must have a finite maximum, and no NaN")
    root = _Prefix(None, -1)
    root.blank = root.total = 0.0
    beam = [root]
    for step in steps:
        earlier = {prefix: (prefix.blank, prefix.total) for prefix in beam}
        _advance_prefixes(earlier, step.tolist())
        beam = _extend_prefixes(earlier, step[:-1], width)
    return beam


def _advance_prefixes(earlier: dict[_Prefix, tuple[float, float]], step: list[float]) -> None:
    """Add the step to each prefix of the beam: as a blank, as its last label again, or as that label for its parent."""
    for prefix, (_, total) in earlier.items():
        if (parent := prefix.parent) is not None:
            if parent in earlier:
                parent_blank, parent_total = earlier[parent]
                arriving = parent_blank if prefix.label == parent.label else parent_total
                prefix.nonblank = _add_logs(prefix.nonblank, arriving)
            prefix.nonblank += step[prefix.label]
        prefix.blank = total + step[-1]
        prefix.total = _add_logs(prefix.blank, prefix.nonblank)


def _extend_prefixes(earlier: dict[_Prefix, tuple[float, float]], label_scores: Array, width: int) -> list[_Prefix]:
    """The next beam: the best among the prefixes, and those that are one label longer."""
    order = itertools.count(0, -1)  # Among equals, the latest leaves the heap first.
    heap = [(prefix.total, next(order), prefix) for prefix in earlier]
    heapq.heapify(heap)
    worst = heap[0][0] if len(heap) == width else _NEVER
    scores, pruned = label_scores.tolist(), set()
    for prefix, (blank, total) in earlier.items():
        if total <= worst or prefix in pruned:
            continue
        for label in sorted({*(label_scores > worst - total).nonzero()[0].tolist(), *prefix.children}):
            child = prefix.children.get(label)
            if child is not None and child.total > _NEVER:
                continue
            score = scores[label] + (blank if label == prefix.label else total)
            if score <= worst:
                # A prefix that was pushed out earlier in this step, and fails to come back, is not extended either.
                pruned.add(child)
                continue
            if child is None:
                child = prefix.children[label] = _Prefix(prefix, label)
            child.blank, child.nonblank, child.total = _NEVER, score, score
            if len(heap) == width:
                heapq.heappop(heap)[2].total = _NEVER
            heapq.heappush(heap, (score, next(order), child))
            worst = heap[0][0] if len(heap) == width else _NEVER
    return [prefix for _, _, prefix in sorted(heap, reverse=True)]


def _add_logs(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high if low == _NEVER else high + math.log1p(math.exp(low - high))

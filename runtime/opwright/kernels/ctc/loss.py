"""The forward-backward algorithm of connectionist temporal classification (Graves et al., 2006).

An alignment moves through states: a blank, the first label, a blank, the second label and so on, to a last blank.
All sequences take each step together, in float64 logarithms.
"""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.nn.softmax import log_softmax
from opwright.kernels.shared.indices import check_indices


def compute_loss(
    logits: Array, indices: Array, labels: Array, lengths: Array, collapse: bool, merge: bool, ignore_long: bool
) -> tuple[Array, Array]:
    steps, batch, classes = logits.shape
    check_indices(lengths, steps + 1, "sequence_length")
    check_indices(indices[:, 0], batch, "labels_indices")
    rows, columns = np.diff(indices, axis=0).T
    if ((rows < 0) | ((rows == 0) & (columns <= 0))).any():
        raise ValueError("labels_indices must be in row-major order, without repeats")
    given = np.bincount(indices[:, 0], minlength=batch)
    if (is_long := given > lengths).any() and not ignore_long:
        first = is_long.argmax()
        raise ValueError(
            f"sequence {first} has {given[first]} labels but only {lengths[first]} steps; "
            "with ignore_longer_outputs_than_inputs=True its loss is zero"
        )
    states, state_counts = _list_states(indices[:, 0], labels, batch, classes - 1, collapse)
    check_size((steps, *states.shape), np.dtype(np.float64))
    lengths = np.where(is_long, 0, lengths)
    log_probabilities = log_softmax(logits.astype(np.float64))
    totals, shares = _weigh_states(log_probabilities, states, state_counts, lengths, merge)
    places = np.arange(steps * batch).reshape(steps, batch, 1) * classes + states
    expected = np.bincount(places.ravel(), shares.ravel(), logits.size).reshape(logits.shape)
    counts = np.arange(steps)[:, None, None] < lengths[:, None]
    return np.where(lengths > 0, -totals, 0), np.where(counts, np.exp(log_probabilities) - expected, 0)


def _list_states(rows: Array, labels: Array, batch: int, blank: int, collapse: bool) -> tuple[Array, Array]:
    """The class of each state of each sequence, padded with blanks, and how many states each sequence has."""
    if labels.min(initial=0) < 0:
        raise ValueError(f"a label cannot be negative, got {labels.min()}")
    is_kept, continues_row = labels < blank, rows[1:] == rows[:-1]
    if (continues_row & is_kept[1:] & ~is_kept[:-1]).any():
        raise ValueError(f"a label must be less than {blank}, the blank, unless it is padding at the end of a row")
    if collapse:
        is_kept[1:] &= ~(continues_row & (labels[1:] == labels[:-1]))
    counts = np.bincount(rows[is_kept], minlength=batch)
    longest = int(counts.max(initial=0))
    states = np.full((batch, 2 * longest + 1), blank)
    states[:, 1::2][np.arange(longest) < counts[:, None]] = labels[is_kept]
    return states, 2 * counts + 1


def _weigh_states(
    log_probabilities: Array, states: Array, state_counts: Array, lengths: Array, merge: bool
) -> tuple[Array, Array]:
    """The log probability of each sequence's labels, and the share of it that is in each state at each step."""
    emitted = np.take_along_axis(log_probabilities, states[None], 2)
    number = np.arange(states.shape[1])
    is_label = number % 2 == 1
    # Each of these is 0 where a move is allowed, and minus infinity where it is not.
    stay = np.log(merge | ~is_label, dtype=np.float64)
    skip = np.log(is_label[2:] & ~(merge & (states[:, 2:] == states[:, :-2])), dtype=np.float64)
    final = np.log((number < state_counts[:, None]) & (number >= state_counts[:, None] - 2), dtype=np.float64)

    forward = np.empty_like(emitted)
    arriving = np.log(np.broadcast_to(number < 2, states.shape), dtype=np.float64)
    for step in range(len(emitted)):
        here = np.add(arriving, emitted[step], out=forward[step])
        arriving = here + stay
        np.logaddexp(arriving[:, 1:], here[:, :-1], out=arriving[:, 1:])
        np.logaddexp(arriving[:, 2:], here[:, :-2] + skip, out=arriving[:, 2:])

    backward = np.empty_like(emitted)
    leaving = final
    for step in reversed(range(len(emitted))):
        backward[step] = np.where((step >= lengths - 1)[:, None], final, leaving)
        here = backward[step] + emitted[step]
        leaving = here + stay
        np.logaddexp(leaving[:, :-1], here[:, 1:], out=leaving[:, :-1])
        np.logaddexp(leaving[:, :-2], here[:, 2:] + skip, out=leaving[:, :-2])

    through = forward + backward
    totals = np.logaddexp.reduce(through[0], 1) if len(through) else np.zeros(len(states))
    return totals, np.exp(through - np.where(totals == -np.inf, 0, totals)[:, None])

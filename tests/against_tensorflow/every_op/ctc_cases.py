"""Cases for the ops of sequence recognisers."""

import itertools

import numpy as np

from tests.against_tensorflow.every_op.judging import FINITE, case


def list_indices(lengths):
    return np.argwhere(np.arange(lengths.max(initial=0)) < lengths[..., None])


@case("CTCBeamSearchDecoder", ulps=16, floor=1, special=None, single=True, empty=False)
def search(op, draw):
    lengths = 2 + draw.indices(draw.side - 1, draw.batch)
    for width, paths, merges in [(1, 1, True), (3, 2, False), (7, 7, False), (30, 3, True)]:
        for reach in (1, 4):
            op(draw(draw.side, draw.batch, draw.depth, low=-reach, high=reach), lengths, width, paths, merges)


@case("CTCLoss", ulps=1000, floor=1, special=FINITE, single=True, empty=False)
def compute_loss(op, draw):
    for collapses, merges in itertools.product((False, True), repeat=2):
        lengths = draw.side - draw.indices(3, draw.batch)
        indices = list_indices(1 + draw.indices(draw.side // 2, draw.batch))
        labels = draw.indices(3, len(indices))
        op(draw(draw.side, draw.batch, draw.depth), indices, labels, lengths, collapses, merges)
    # These rows are too long, without steps, padded with blanks, and impossible to align.
    indices, labels = list_indices(np.array([3, 1, 3, 2])), np.int32([0, 1, 0, 1, 1, 2, 2, 0, 0])
    op(draw(3, 4, 3), indices, labels, [2, 0, 3, 2], ignore_longer_outputs_than_inputs=True)


@case("EditDistance", dtypes="int32 int64 string float32", special=FINITE)
def measure_distances(op, draw):
    def draw_sparse(*shape):
        indices = list_indices(draw.indices(shape[-1] + 1, *shape[:-1]))
        return indices, draw(len(indices)), np.array(shape)

    for normalizes in (False, True):
        op(*draw_sparse(draw.rows, 70), *draw_sparse(draw.rows, 4), normalizes)
        op(*draw_sparse(3, draw.side, 2), *draw_sparse(2, draw.side + 1, 3), normalizes)

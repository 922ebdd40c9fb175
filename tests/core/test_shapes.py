import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from opwright.core import shapes


def partial(*sizes):
    return shapes.with_unknowns(sizes)


def test_known_sizes_decide_a_comparison_despite_unknown_ones():
    assert (partial(None, 3) == (2, 4)) is False
    assert ((2, 4) != partial(None, 3)[:]) is True  # noqa: SIM300
    with pytest.raises(shapes.Undecided):
        bool(partial(None, 3) == partial(None, 3))


def test_arithmetic_passes_unknowns_through():
    batch, width = partial(None, 3)
    assert shapes.with_nones((batch * 2 + 1, width * 2, shapes.maximum(batch, 1))) == (None, 6, None)


def test_merge_keeps_all_that_is_known():
    assert shapes.with_nones(shapes.merge(partial(None, 3), shapes.Unknown(), partial(2, None))) == (2, 3)
    with pytest.raises(ValueError, match="differ"):
        shapes.merge(partial(None, 3), (2, 4))


@given(mutually_broadcastable_shapes(num_shapes=3, min_side=0), st.randoms())
def test_broadcasting_with_sizes_hidden_never_contradicts_numpy(drawn, random):
    assert shapes.broadcast(*drawn.input_shapes) == drawn.result_shape
    hidden = [partial(*(random.choice([size, None]) for size in shape)) for shape in drawn.input_shapes]
    assert shapes.compatible(shapes.with_nones(shapes.broadcast(*hidden)), np.broadcast_shapes(*drawn.input_shapes))

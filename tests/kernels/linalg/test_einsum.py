import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import opwright as ow
import opwright_ops as ops

SIZES = {"a": 2, "b": 3, "c": 1, "d": 2}


@st.composite
def contractions(draw):
    unnamed = draw(mutually_broadcastable_shapes(num_shapes=draw(st.integers(1, 2)), max_dims=2, max_side=3))
    rng, terms, operands = np.random.default_rng(0), [], []
    for extra in unnamed.input_shapes:
        before, after = draw(st.text("abcd", max_size=2)), draw(st.text("abcd", max_size=2))
        terms.append(before + "..." * (bool(extra) or draw(st.booleans())) + after)
        shape = (*map(SIZES.get, before), *extra, *map(SIZES.get, after))
        operands.append(np.asarray(rng.normal(size=shape) + 1j * rng.normal(size=shape)))
    kept = [label for label in sorted(set("".join(terms)) - {"."}) if draw(st.booleans())]
    return f"{','.join(terms)}->{''.join(draw(st.permutations([*kept, '...'])))}", operands


@settings(max_examples=200)
@given(contractions())
def test_values_are_numpys(contraction):
    equation, operands = contraction
    np.testing.assert_allclose(ops.einsum(operands, equation), np.einsum(equation, *operands), strict=True)


@given(contractions())
def test_gradients(contraction):
    equation, operands = contraction
    ow.check_gradients(lambda *inputs: ops.einsum(list(inputs), equation), *operands, order=2)


def test_a_broadcast_operand_gets_a_gradient_of_its_own_shape():
    _, pullback = ow.vjp(lambda x: ops.einsum([x, np.ones((4, 2, 3))], "...i,...i->..."), np.ones((1, 3)))
    np.testing.assert_array_equal(pullback(np.ones((4, 2)))[0], np.full((1, 3), 8.0), strict=True)


def test_a_repeated_output_label_makes_a_diagonal():
    assert ops.einsum([np.array([1, 2])], "i->ii").tolist() == [[1, 0], [0, 2]]


def test_long_sums_are_accurate():
    assert ops.einsum([np.full((10**6, 2), 0.1, np.float32)], "ij->j") == pytest.approx(1e5, rel=1e-5)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij,jk", "must look like"),
        ("i..j,jk->ik", "must look like"),
        ("ij,jk->iz", "`z`"),
        ("ij,ij->i", "both size 2 and size 3"),
        ("ijk,jk->i", "does not fit"),
        ("ij->i", "takes 1 inputs"),
        ("...j,jk->k", "needs `...`"),
        ("...,...->...", "do not broadcast"),
    ],
)
def test_refusals(equation, message):
    with pytest.raises(ow.OpError, match=message):
        ops.einsum([np.ones((2, 3)), np.ones((3, 4))], equation)

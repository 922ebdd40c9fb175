"""A size that depends on the data is refused to Python, which would otherwise take `None` for an answer."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

ROWS = np.array([[1.0, 2.0, 3.0], [1.0, 3.0, 4.0]])
TRANSFORMS = {
    "jit": lambda f: np.stack([ow.jit(f)(row) for row in ROWS]),
    "vmap": lambda f: ow.vmap(f)(ROWS),
    "jit of grad": lambda f: np.stack([ow.jit(ow.value_and_grad(f))(row)[0] for row in ROWS]),
    "vmap of grad": lambda f: ow.vmap(ow.value_and_grad(f))(ROWS)[0],
}
everywhere = pytest.mark.parametrize("transform", TRANSFORMS)


@everywhere
@pytest.mark.parametrize(
    "use",
    [
        lambda big: big.sum() if big.size else -1.0,
        lambda big: big.sum() if np.size(big) else -1.0,
        lambda big: big.sum() if np.size(big, 0) else -1.0,
        lambda big: big.sum() if big.shape[0] else -1.0,
        lambda big: big.sum() if len(big) else -1.0,
        lambda big: -1.0 if np.shape(big)[0] == 0 else big.sum(),
        lambda big: -1.0 if big.shape == (1,) else big.sum(),
        lambda big: -1.0 if 0 in big.shape else big.sum(),
        lambda big: -1.0 if np.squeeze(big).ndim == 0 else big.sum(),
        lambda big: big.sum() / big.shape[0],
        lambda big: np.arange(5.0)[: big.shape[0]].sum(),
    ],
)
def test_python_cannot_use_an_unknown_size(use, transform):
    with pytest.raises(ow.TracerError):
        TRANSFORMS[transform](lambda x: use(x[x > 2]))


@everywhere
def test_known_sizes_and_the_size_ops_still_serve(transform):
    def function(x):
        big = x[x > 2][:, None] * np.ones(2)
        _, columns = big.shape
        return big.sum() / ops.size(big) + columns + big.ndim + np.size(big, -1)

    assert TRANSFORMS[transform](function).tolist() == [9, 9.5]


def test_a_variable_has_the_size_of_its_value():
    assert ow.Variable([1.0, 2.0], shape=[None]).size == 2

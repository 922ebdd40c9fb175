import numpy as np
import pytest

from opwright.core.dtypes import as_dtype
from opwright_ops import raw

VALUES = np.array([0.0, -0.0, 1.5, -3.0, np.inf, np.nan])


@pytest.mark.parametrize("name", ["bool", "int4", "int8", "bfloat16", "float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize(
    ("shape", "deciding"), [((), ()), ((7, 5), ()), ((7, 5), (7,)), ((7, 5), (7, 5)), ((0, 5), (0,))]
)
def test_select_copies_the_exact_bits(name, shape, deciding):
    random = np.random.default_rng(0)
    values = VALUES[:4] if "int" in name else VALUES
    chosen, other = (np.array(random.choice(values, shape[::-1]), as_dtype(name)).T for _ in range(2))
    condition = np.array(random.random(deciding) < 0.5)
    expected = np.where(condition[:, None] if condition.ndim == 1 else condition, chosen, other)
    result = raw.Select(condition, chosen, other)
    assert (result.dtype, result.shape, result.tobytes()) == (expected.dtype, shape, expected.tobytes())


def test_select_takes_strings():
    assert raw.Select([True, False], ["a", "b"], ["c", "d"]).tolist() == [b"a", b"d"]


@pytest.mark.parametrize("size", [5, 5000])
def test_a_broadcast_selection_gives_numpys_bits_at_any_size(size):
    x = np.resize(np.array([np.nan, -0.0, np.inf, 1.5, -2], np.float32), size)
    mask = np.random.default_rng(0).random((2, size)) < 0.5
    assert raw.SelectV2(mask, x, -0.0).tobytes() == np.where(mask, x, np.float32(-0.0)).tobytes()
    assert raw.LeakyReluGrad(x[::-1], x, 0.5).tobytes() == np.where(x > 0, x[::-1], x[::-1] / 2).tobytes()

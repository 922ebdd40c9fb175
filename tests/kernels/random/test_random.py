from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright.kernels.shared import philox
from opwright_ops import raw

DRAWS = {
    "uniform": lambda **seeds: raw.RandomUniform([20], "float32", **seeds),
    "normal": lambda **seeds: raw.RandomStandardNormal([20], "float64", **seeds),
    "truncated": lambda **seeds: raw.TruncatedNormal([20], "float32", **seeds),
    "integers": lambda **seeds: raw.RandomUniformInt([20], 0, 1000, **seeds),
    "classes": lambda **seeds: raw.Multinomial(np.zeros((1, 50)), 20, **seeds),
    "shuffle": lambda **seeds: raw.RandomShuffle(np.arange(30), **seeds),
    "long shuffle": lambda **seeds: raw.RandomShuffle(np.arange(3000), **seeds),
}


def test_philox_known_answer():
    assert philox.generate_words(0, 0, 4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize("counter", [0, 2**32 - 70, 2**64 - 3, 2**128 - 100])
def test_long_draws_are_short_ones_joined_even_where_the_counter_carries(counter):
    blocks = [philox.generate_words(7, (counter + block) % 2**128, 4) for block in range(200)]
    assert_array_equal(philox.generate_words(7, counter, 800), np.concatenate(blocks))


@pytest.mark.parametrize("name", DRAWS)
def test_seeds_fix_a_sequence(name):
    def sequence(**seeds):
        ow.restart_random_streams()
        return [DRAWS[name](**seeds).tolist() for _ in range(2)]

    first, second = sequence(seed=1)
    assert first != second
    assert sequence(seed=1) == [first, second]
    assert sequence(seed=1, seed2=1)[0] != first
    assert sequence() != sequence()


def test_threads_share_a_sequence_without_repeating_it():
    def draw(_):
        return DRAWS["uniform"](seed=5).tolist()

    ow.restart_random_streams()
    alone = sorted(map(draw, range(200)))
    ow.restart_random_streams()
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(draw, range(200))) == alone


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32, np.float64])
def test_distributions(dtype):
    uniform, normal, truncated = (
        op([50_000], dtype, seed=3).astype(float)
        for op in (raw.RandomUniform, raw.RandomStandardNormal, raw.TruncatedNormal)
    )
    assert 0 <= uniform.min() < uniform.max() < 1
    assert abs(truncated).max() <= 2
    moments = [(x.mean(), x.std()) for x in (uniform, normal, truncated)]
    assert_allclose(moments, [(0.5, 12**-0.5), (0, 1), (0, 0.8796)], atol=0.02)


def test_classes_follow_their_logits():
    logits = [[1000, -np.inf, 1000 + np.log(3)], [0, np.inf, 0]]
    shares = [np.bincount(row, minlength=3) / 20_000 for row in raw.Multinomial(logits, 20_000, seed=1)]
    assert_allclose(shares, [[0.25, 0, 0.75], [0, 1, 0]], rtol=0.05)


@pytest.mark.parametrize("logits", [[-np.inf, -np.inf], [0, np.nan]])
def test_logits_that_are_no_distribution_are_refused(logits):
    with pytest.raises(ow.OpError, match="each row"):
        raw.Multinomial([logits], 1)


@pytest.mark.parametrize("transform", [lambda function: function, ow.jit])
def test_the_gradient_of_a_shuffle_follows_the_draw(transform):
    def shuffled_and_back(x):
        shuffled, pullback = ow.vjp(raw.RandomShuffle, x)
        return pullback(shuffled)[0]

    rows = np.arange(40.0).reshape(20, 2)
    rows[5, 0] = np.nan
    for x in (rows, rows.astype(np.complex64), rows[:0], rows[:, :0], np.array(2.0)):
        assert_array_equal(transform(shuffled_and_back)(x), x)


@pytest.mark.parametrize("transform", [lambda function: function, ow.jit])
def test_a_shuffle_of_equal_slices_refuses_its_gradient_and_says_what_to_write(transform):
    x, weights = np.array([1.0, 1.0, 2.0]), np.array([1.0, 10.0, 100.0])
    with pytest.raises(ow.OpError, match="shuffle the indices instead"):
        transform(ow.grad(lambda x: raw.Sum(raw.RandomShuffle(x) * weights, 0)))(x)
    by_indices = ow.grad(lambda x: raw.Sum(raw.Gather(x, raw.RandomShuffle(np.arange(len(x)))) * weights, 0))
    assert_array_equal(np.sort(transform(by_indices)(x)), weights)

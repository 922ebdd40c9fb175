"""What `verify` cannot know: that each op computes the thing that it is named after."""

import numpy as np
import opwright as ow
import pytest
from scipy import optimize, special

import science

RANDOM = np.random.default_rng(0)
COST = RANDOM.uniform(size=(4, 4))


def test_kepler_solves_its_equation_for_nearly_open_orbits():
    mean, ecc = (
        np.append(np.linspace(-20, 20, 401), 1e-9)[:, None],
        np.array([0, 0.5, 0.99, 1 - 1e-12]),
    )
    anomaly = science.kepler(mean, ecc)
    np.testing.assert_allclose(anomaly - ecc * np.sin(anomaly) - mean, 0, atol=1e-13)
    assert np.isnan(science.kepler([np.nan, 1, np.inf], [0.5, np.nan, 0.5])).all()


def test_kepler_refuses_an_open_orbit_and_a_second_derivative():
    with pytest.raises(ow.OpValueError, match="the orbit must be closed"):
        science.kepler(1.0, 1.0)
    with pytest.raises(ow.MissingGradientError):
        ow.grad(ow.grad(science.kepler))(1.0, 0.5)


def list_path_costs(cost):
    if not cost.size:
        return []
    rest = [
        total
        for part in (cost[1:], cost[:, 1:], cost[1:, 1:])
        for total in list_path_costs(part)
    ]
    return [cost[0, 0] + total for total in rest or [0]]


def test_soft_dtw_is_the_soft_minimum_over_every_path():
    expected = -0.3 * special.logsumexp(-np.array(list_path_costs(COST[:3])) / 0.3)
    np.testing.assert_allclose(science.soft_dtw(COST[:3], 0.3), expected)
    np.testing.assert_allclose(
        ow.grad(science.soft_dtw)(np.where(np.eye(3), 1.0, np.inf)), np.eye(3)
    )


def test_sinkhorn_nears_the_best_assignment():
    cost = 1 - np.eye(4)[[2, 0, 3, 1]] + COST / 10
    plan = science.sinkhorn(cost, epsilon=0.05, tolerance=1e-6).plan
    np.testing.assert_allclose(
        plan[optimize.linear_sum_assignment(cost)], 1 / 4, atol=1e-4
    )
    with pytest.raises(ow.OpError, match="raise max_iter"):
        science.sinkhorn(COST, max_iter=1)


def test_zero_crossings_have_a_size_that_follows_the_data_under_jit():
    find = ow.jit(science.zero_crossings)
    assert [len(find(np.array(x))) for x in ([1.0, 1.0, 1.0], [1.0, -1.0, 1.0])] == [
        0,
        2,
    ]


def test_rope_makes_dot_products_depend_only_on_distance():
    near, far = (science.rope(COST[:2], [start, start + 3.0]) for start in (0.0, 50.0))
    np.testing.assert_allclose(near[0] @ near[1], far[0] @ far[1])

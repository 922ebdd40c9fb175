"""Tensor lists are values: setting an item in place, or freeing memory, must never show in another list."""

import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops

LEAST_LENGTH = 3


def native(function):
    return ow.jit(function, backend="native")


def draw_list_program(seed):
    """Every list in it has at least `LEAST_LENGTH` items."""
    shape = random.Random(seed).choice(([], [3], [20]))
    declared = np.array(shape, np.int32)

    def get(values, index):
        return ops.tensor_list_get_item(values, index, declared, "float64")

    def run(seed, lists, items, counter, depth):
        choices, lists, items = random.Random(seed), list(lists), list(items)
        for _ in range(choices.randint(1, 6)):
            values, item = choices.choice(lists[-3:]), choices.choice(items[-3:])
            index = (counter + choices.randrange(3)) % LEAST_LENGTH
            kind, inner_seed = choices.randrange(12 if depth < 2 else 8), choices.getrandbits(32)
            state = [values, choices.choice(lists), item]

            def body(first, second, item, counter=counter, seed=inner_seed, outer=lists[-1]):
                return run(seed, [outer, second, first], [item], counter, depth + 1)

            if kind <= 1:
                lists.append(ops.tensor_list_set_item(values, index, item + 1))
            elif kind <= 3:
                items.append(get(values, index) + item)
            elif kind == 4:
                lists.append(ops.tensor_list_push_back(values, item * 2))
            elif kind == 5:
                shorter, last = ops.tensor_list_pop_back(values, declared, "float64")
                lists.append(ops.tensor_list_push_back(shorter, last + item))
            elif kind == 6:
                lists.append(ops.tensor_list_from_tensor(np.stack([item, item + 1, item + 2]), declared))
            elif kind == 7:  # Resizing runs on NumPy, so the list has to cross over and back.
                is_native = depth or choices.random() < 0.5
                lists.append(ops.zeros_like(values) if is_native else ops.tensor_list_resize(values, 4))
            else:
                if kind == 8:
                    state = ow.cond(index > 0, body, lambda *state: list(state), *state)
                else:
                    state = ow.while_loop(
                        lambda s, passes=index + kind % 2: s[0] < passes,
                        lambda s, body=body: [s[0] + 1, *body(*s[1:], s[0])],
                        [np.int32(0), *state],
                    )[1:]
                lists += state[1::-1]
                items.append(state[2])
        return [lists[-1], choices.choice(lists), items[-1]]

    def function(rows, counter):
        *lists, item = run(seed, [ops.tensor_list_from_tensor(rows, declared)], [rows[0]], counter, 0)
        lengths = list(map(ops.tensor_list_length, lists))
        return [item, *lengths, *(get(x, at) for x, n in zip(lists, lengths, strict=True) for at in (0, 1, 2, n - 1))]

    return function, np.random.default_rng(seed).integers(1, 99, (LEAST_LENGTH, *shape)).astype(np.float64)


def compare_back_ends(seed):
    function, rows = draw_list_program(seed)
    compiled = native(function)
    for counter in np.arange(3, dtype=np.int32):
        np.testing.assert_equal(compiled(rows, counter), function(rows, counter))


@settings(phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_random_programs_on_lists(seed):
    compare_back_ends(seed)


def test_a_condition_does_not_write_to_the_state():
    def goes_on(state):
        changed = ops.tensor_list_set_item(state[1], state[0] % 2, np.float64(9))
        return state[0] < ops.tensor_list_get_item(changed, 2, -1, "float64")

    def function(x):
        start = np.int32(0), ops.tensor_list_from_tensor(x, np.int32([]))
        _, values = ow.while_loop(goes_on, lambda s: (s[0] + 1, ops.tensor_list_push_back(s[1], x[0])), start)
        return [ops.tensor_list_get_item(values, index, -1, "float64") for index in (0, 1)]

    assert native(function)(np.array([1.0, 2.0, 3.0])) == [1, 2]


def test_a_list_that_leaves_still_admits_items_of_other_shapes():
    def function(x):
        values = ops.tensor_list_push_back(ops.empty_tensor_list([-1], -1, "float64"), x * 2)
        return ops.tensor_list_concat(ops.tensor_list_push_back(values, ops.unique(x)[0]), "float64")[0]

    assert native(function)(np.ones(3)).tolist() == [2, 2, 2, 1]


@pytest.mark.parametrize(
    "make",
    [
        lambda x: ops.tensor_list_from_tensor(x, [-1, -1]),
        lambda x: ops.tensor_list_push_back(ops.empty_tensor_list([-1, 5], -1, "float64"), x),
        lambda x: ops.tensor_list_push_back(
            ops.tensor_list_push_back(ops.empty_tensor_list([2, 3], 1, "float64"), x), x
        ),
        lambda x: ops.tensor_list_pop_back(ops.empty_tensor_list([2, 3], -1, "float64"), [2, 3], "float64")[0],
    ],
)
def test_what_a_list_does_not_admit_is_an_error(make):
    with pytest.raises(ow.OpError, match="TensorList"):
        native(lambda x: ops.tensor_list_length(make(x)))(np.ones((2, 3)))


def test_a_list_grows_to_the_index_that_is_set():
    def function(x, index):
        values = ops.tensor_list_set_item(ops.tensor_list_from_tensor(x, -1), index, x[0], True)
        return ops.tensor_list_length(values)

    assert native(function)(np.ones(3), np.int32(7)) == 8

import concurrent.futures
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from opwright.core.inference import Spec, infer
from opwright.kernels.shared.immutable_trie import ImmutableTrie
from tests.memory import traced_memory

F = np.dtype("float64")
X = np.random.default_rng(0).normal(size=(3, 2))


def rows(x):
    return ops.tensor_list_from_tensor(x, -1)


def stack(handle):
    return ops.tensor_list_stack(handle, -1, F)


def get(handle, index, dtype=F):
    return ops.tensor_list_get_item(handle, index, -1, dtype)


INDEX = st.sampled_from([0, 1, 31, 32, 33, 1023, 1024, 1025]) | st.integers(0, 1100)


@given(st.integers(0, 1100), st.lists(st.tuples(st.sampled_from("stm"), st.integers(0, 99), INDEX), max_size=12))
def test_every_version_of_a_persistent_array_stays_as_it_was(size, steps):
    versions = [(ImmutableTrie.from_list(list(range(size))), dict(enumerate(range(size))))]
    for action, which, index in steps:
        (array, model), (other, other_model) = versions[which % len(versions)], versions[index % len(versions)]
        if action == "s":
            versions.append((array.with_item(index, -1), model | {index: -1}))
        elif action == "t":
            versions.append((array.truncate(index), {at: item for at, item in model.items() if at < index}))
        else:
            sums = {at: model.get(at, 0) + other_model.get(at, 0) for at in model | other_model}
            versions.append((array.merge(other, int.__add__), sums))
    for array, model in versions:
        assert array.to_list(1101) == list(map(array.get, range(1101))) == list(map(model.get, range(1101)))


def test_a_list_is_not_changed_by_writes_to_what_went_in_or_came_out():
    x = X.copy()
    lists = [rows(x), ops.tensor_list_push_back(ops.empty_tensor_list(-1, -1, F), x[0])]
    x[...] = 0
    for handle in lists:
        assert get(handle, 0).tolist() == X[0].tolist()
        assert not get(handle, 0).flags.writeable


def test_the_longest_list_takes_no_memory():
    handle = ops.tensor_list_set_item(ops.tensor_list_reserve([], 2**31 - 1, F), 2**31 - 2, 3)
    assert get(ops.add_n([handle, ops.zeros_like(handle), handle]), 2**31 - 2) == 6


def test_strings_and_python_values():
    handle = ops.tensor_list_resize(rows(["a", "b"]), 3)
    assert ops.tensor_list_stack(handle, -1, "string").tolist() == [b"a", b"b", b""]
    assert get(ops.tensor_list_push_back(ops.empty_tensor_list([], -1, "float16"), 1), 0, "float16") == 1


def test_threads_may_branch_from_one_list():
    base = ops.tensor_list_reserve([], 50, F)

    def fill(value):
        handle = base
        for index in range(50):
            handle = ops.tensor_list_set_item(handle, index, value)
        return stack(handle).tolist()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fill, range(8))) == [[value] * 50 for value in range(8)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get(rows(X), 3), "out of range"),
        (lambda: get(rows(X), -1), "out of range"),
        (lambda: get(rows(X), 0, "float32"), "holds float64"),
        (lambda: ops.tensor_list_gather(rows(X), [0, -1], -1, F), "out of range"),
        (lambda: ops.tensor_list_scatter(X, [0, -1, 2], -1), "out of range"),
        (lambda: ops.tensor_list_scatter_v2(X, [0, 1, 3], -1, 3), "out of range"),
        (lambda: ops.tensor_list_pop_back(rows(X[:0]), -1, F), "empty"),
        (lambda: ops.tensor_list_push_back(ops.empty_tensor_list(-1, 0, F), 1.0), "cannot have 1"),
        (lambda: ops.tensor_list_push_back(ops.empty_tensor_list([2], -1, F), 1.0), "have shape"),
        (lambda: ops.tensor_list_resize(rows(X), -1), "cannot have -1"),
        (lambda: ops.tensor_list_reserve([-2], 1, F), "element_shape"),
        (lambda: stack(ops.tensor_list_reserve([-1], 2, F)), "must give all"),
        (lambda: stack(ops.tensor_list_reserve([2**30, 2**30], 2, F)), "too large"),
        (lambda: stack(ops.tensor_list_split(X, -1, [1, 2])), "differ"),
        (lambda: ops.tensor_list_split(X, -1, [1, 1]), "add up"),
        (lambda: ops.add_n([rows(X), rows(X[:2])]), "cannot be added"),
        (lambda: ops.add_n([rows(X), rows(X[:, :1])]), "cannot be added"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ow.OpError, match=message):
        call()


def pushed_and_popped(x):
    rest, last = ops.tensor_list_pop_back(rows(x), -1, F)
    _, first = ops.tensor_list_pop_back(rest, -1, F)
    return stack(ops.tensor_list_push_back(ops.tensor_list_push_back(rest, last * first), last))


def overwritten_by_another_shape(x):
    handle = ops.tensor_list_push_back(rows(x), x)
    return stack(ops.tensor_list_set_item(handle, 3, ops.sum(get(handle, 3), 0)))


def nested(x):
    outer = ops.tensor_list_reserve([], 3, "variant")
    for index, value in [(0, x), (1, x * x), (0, ops.exp(x))]:
        outer = ops.tensor_list_set_item(outer, index, rows(value))
    outer = ops.tensor_list_push_back(outer, ops.tensor_list_pop_back(rows(x), -1, F)[0])
    return stack(get(outer, 0, "variant")) * get(get(outer, 3, "variant"), 1)


PROGRAMS = {
    "push and pop": pushed_and_popped,
    "overwrite": overwritten_by_another_shape,
    "nested": nested,
    "grow": lambda x: stack(ops.tensor_list_set_item(rows(x), 4, get(rows(x), 0), True)),
    "shrink": lambda x: stack(ops.tensor_list_resize(ops.tensor_list_resize(rows(x), 1), 2)),
    "gather": lambda x: ops.tensor_list_gather(rows(x), [2, 0], -1, F),
    "gather repeats": lambda x: ops.tensor_list_gather(rows(x), [2, 0, 2], -1, F),
    "scatter": lambda x: stack(ops.tensor_list_scatter_v2(x, [3, 0, 1], -1, 5)),
    "scatter repeats": lambda x: stack(ops.tensor_list_scatter(x, [2, 0, 2], -1)),
    "scatter into": lambda x: stack(ops.tensor_list_scatter_into_existing_list(rows(x), x * x, [4, 0, 1])),
    "concat": lambda x: ops.tensor_list_concat(ops.tensor_list_split(x, [-1, 2], [1, 0, 2]), F).tensor,
    "one piece": lambda x: get(ops.tensor_list_split(x, -1, [1, 2]), 1),
    "sum": lambda x: stack(ops.add_n([rows(x), ops.zeros_like(rows(x)), rows(x * x)])),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_derivatives_in_both_modes_and_vmap(name):
    program = PROGRAMS[name]
    ow.check_gradients(lambda x: ops.exp(program(x * x * 0.3)), X, order=2)
    np.testing.assert_allclose(ow.vmap(program)(np.stack([X, -X])), [program(X), program(-X)])


def test_the_work_of_a_loop_and_its_derivatives_is_linear():
    def loop(x):
        inputs, outputs, state = rows(x), ops.tensor_list_reserve(-1, x.shape[0], F), 0.0
        for index in range(x.shape[0]):
            state = state * 0.5 + get(inputs, index)
            outputs = ops.tensor_list_set_item(outputs, index, state * state)
        return ops.sum(stack(outputs), 0)

    def calls(length):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            ow.jvp(ow.grad(loop), (np.ones(length),), (np.ones(length),))
        finally:
            sys.setprofile(None)
        return len(events)

    calls(2)
    assert calls(160) < 4.1 * calls(40)


def test_shape_rules_keep_what_is_known_of_the_items():
    unknown = Spec(np.dtype("int32"), (), np.array(-1))
    declared = Spec(np.dtype("int32"), (2,), np.array([-1, 3]))
    (handle,) = infer(ow.op_of(ops.tensor_list_reserve), (declared, Spec(unknown.dtype, ())), {"element_dtype": F})
    (handle,) = infer(ow.op_of(ops.zeros_like), (handle,), {})
    attrs = {"element_dtype": F, "num_elements": 5}
    assert infer(ow.op_of(ops.tensor_list_stack), (handle, unknown), attrs) == (Spec(F, (5, None, 3)),)
    attrs = {"element_dtype": F, "element_shape": None}
    assert infer(ow.op_of(ops.tensor_list_concat), (handle,), attrs)[0] == Spec(F, (None, 3))


@pytest.mark.parametrize("join", [lambda h: ops.tensor_list_stack(h, -1, F), lambda h: ops.tensor_list_concat(h, F)])
def test_an_impossible_result_is_refused_before_the_items_are_listed(join):
    handle = ops.tensor_list_reserve([2**20, 2**20], 2**24, F)
    with traced_memory() as memory, pytest.raises(ow.OpError, match="too large to hold"):
        join(handle)
    assert memory.peak < 2**23

import concurrent.futures
import copy
import pickle
import sys

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


def address(variable):
    return variable.read_value().ctypes.data


def test_a_variable_copies_what_it_is_given_and_reads_never_change():
    given = np.ones((2, 2))
    variable = ow.Variable(given)
    given[:] = 5
    whole = variable.read_value()
    ops.resource_scatter_update(variable, 0, 2)
    row = variable.read_value()[0]
    variable.assign_add(variable)
    assert (whole.tolist(), row.tolist(), variable.numpy().tolist()) == ([[1, 1]] * 2, [2, 2], [[4, 4], [2, 2]])


def test_updates_are_in_place_while_no_read_is_alive():
    variable = ow.Variable(np.zeros((100, 4), np.float32).T)
    before = address(variable)
    ops.resource_gather(variable, 1, "float32"), ops.resource_gather_nd(variable, [1], "float32")
    ops.resource_scatter_add(variable, [1, 1, 2], 1)
    assert address(variable) == before
    ops.resource_scatter_nd_sub(variable, [[1, 0]], [1])
    assert address(variable) == before
    ops.resource_strided_slice_assign(variable, [3], [4], [1], 1)
    assert address(variable) == before
    assert variable.numpy().sum() == 399


def test_python_values_take_the_dtype_of_the_variable():
    variable = ow.Variable([1, 2], dtype="float16").assign([3, 4]).assign_sub([0.5, 0.5])
    assert variable.numpy().dtype == np.float16
    assert variable.numpy().tolist() == [2.5, 3.5]
    assert ow.Variable("a").assign("b").numpy().item() == b"b"


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda v: v.assign([0.5, 1]), "cannot become int8"),
        (lambda v: v.assign([300, 1]), "does not fit"),
        (lambda v: v.assign(np.ones(2)), "'counts' holds int8"),
        (lambda v: v.assign([1]), "has shape"),
        (lambda v: v.assign_add(1), "has shape"),
        (lambda v: v.__iadd__(1), "assign_add"),
        (lambda v: ops.resource_scatter_add(v, [0, 2], 1), "not in"),
        (lambda v: ops.resource_scatter_update(v, [0, -1], 1), "not in"),
        (lambda v: ops.resource_scatter_add(v, [0, 1], [1]), "one slice per index"),
        (lambda v: ops.resource_scatter_div(v, [0, 1], [2, 0]), "division by zero"),
        (lambda v: ops.resource_scatter_nd_add(v, [[0], [2]], [1, 1]), "outside"),
        (lambda v: ops.resource_scatter_nd_add(v, [[0, 0]], [1]), "do not fit"),
        (lambda v: ops.resource_strided_slice_assign(v, [0], [2], [1], [1, 2, 3]), "broadcast"),
        (lambda v: ops.resource_gather(v, [2], "int8"), "not in"),
    ],
)
def test_a_refused_update_changes_nothing(update, message):
    variable = ow.Variable([4, 6], dtype="int8", name="counts")
    with pytest.raises(ow.OpError, match=message):
        update(variable)
    assert variable.numpy().tolist() == [4, 6]
    assert not variable.read_value().flags.writeable


def test_a_refused_optimiser_step_changes_no_variable():
    weight, accum = ow.Variable([1.0, 2.0]), ow.Variable([1.0])
    with pytest.raises(ow.OpError, match="has shape"):
        ops.resource_apply_momentum(weight, accum, 0.1, [1, 1], 0.9)
    assert weight.numpy().tolist() == [1, 2]


def test_integer_rows_are_divided_toward_zero():
    variable = ow.Variable([-128, -7, 7], dtype="int8")
    ops.resource_scatter_div(variable, [0, 1, 2, 0], [3, 2, -2, -5])
    assert variable.numpy().tolist() == [8, -3, -3]


def test_slices_are_assigned_as_in_numpy():
    array = np.zeros((3, 4), np.float32)
    variable = ow.Variable(array)
    for value, key in enumerate([..., -1, np.s_[::-2, None, 1:], (0, 0), ()][::-1]):
        array[key] = variable[key] = value
        assert variable.numpy().tolist() == array.tolist()
    with pytest.raises(ow.OpIndexError, match="resource_scatter_update"):
        variable[[0, 1]] = 1


def test_a_declared_shape_lets_sizes_change():
    variable = ow.Variable([[1.0]], shape=[None, 1]).assign([[1.0], [2.0]])
    assert (variable.shape, ops.variable_shape(variable).tolist()) == ((None, 1), [2, 1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copies_are_independent(duplicate):
    original = ow.Variable([1.0], trainable=False, name="w")
    first, second = duplicate([original, original])
    original.assign([2.0])
    assert first is second
    assert (first.numpy().tolist(), first.trainable, first.name) == ([1], False, "w")


def test_gathers_gather_gradients():
    table = ow.Variable(np.ones((3, 2)))
    with ow.GradientTape() as tape:
        picked = [ops.resource_gather(table, [2, 2], table.dtype), ops.resource_gather_nd(table, [[0, 1]], table.dtype)]
        picked.append(ops.resource_gather(table, [[0], [0], [1]], table.dtype, batch_dims=1))
    assert tape.gradient(picked, table).tolist() == [[1, 1], [1, 0], [2, 3]]


def test_threads_lose_no_update_and_see_none_half_done():
    total, first, second = (ow.Variable(np.zeros(2000)) for _ in range(3))
    ones, interval = np.ones(2000), sys.getswitchinterval()

    def work(number):
        for _ in range(50):
            total.assign_add(ones)
            ops.resource_scatter_add(total, np.arange(2000), 1)
            ops.resource_apply_gradient_descent(total, -1, ones)
            assert np.ptp(total.read_value()) == 0
            # Locks taken in the order given would deadlock here.
            ops.resource_apply_momentum(*((first, second) if number % 2 else (second, first)), 0, ones, 1)

    sys.setswitchinterval(1e-5)
    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert set(total.numpy()) == {600}
    assert set(first.numpy()) == set(second.numpy()) == {100}


def test_a_failing_update_runs_once(monkeypatch):
    handle, one = ops.var_handle_op(dtype="float32", shape=()), np.ones((), np.float32)
    ops.assign_variable_op(handle, one)  # which opens the fast path
    attempts = []

    def refuse(*arguments):
        attempts.append(arguments)
        raise ValueError("not now")

    monkeypatch.setattr(type(handle), "assign", refuse)
    with pytest.raises(ow.OpError, match="AssignVariableOp: not now"):
        ops.assign_variable_op(handle, one)
    assert len(attempts) == 1


def test_a_read_that_has_run_eagerly_is_still_traced():
    handle = ops.var_handle_op(dtype="float32", shape=())
    ops.assign_variable_op(handle, np.ones((), np.float32))
    ops.read_variable_op(handle, "float32")
    read = ow.jit(lambda: ops.read_variable_op(handle, "float32"))
    assert read() == 1
    ops.assign_variable_op(handle, np.zeros((), np.float32))
    assert read() == 0


def test_a_handle_takes_a_new_shape_unless_that_is_validated():
    handle = ops.var_handle_op("float64", [2])
    ops.assign_variable_op(handle, [1.0, 2.0])
    with pytest.raises(ow.OpError, match="has shape"):
        ops.assign_variable_op(handle, [1.0, 2.0, 3.0], validate_shape=True)
    ops.assign_variable_op(handle, [1.0, 2.0, 3.0])
    assert ow.jit(lambda: ops.shape(ops.read_variable_op(handle, "float64")))().tolist() == [3]


def test_a_shape_that_a_graph_relies_on_cannot_change():
    def resize(handle, value):
        ops.assign_variable_op(handle, value)
        return ops.shape(ops.read_variable_op(handle, "float64"))

    captured, passed = (ops.var_handle_op("float64", [2]) for _ in range(2))
    for call in (
        ow.jit(lambda value: resize(captured, value)),
        lambda value: ow.jit(resize)(passed, value),
        ow.jit(lambda value: resize(ops.var_handle_op("float64", [2]), value)),
    ):
        assert call(np.ones(2)).tolist() == [2]
        with pytest.raises(ow.OpError, match="shape"):
            call(np.ones(3))

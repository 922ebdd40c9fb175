"""Stateful ops in one thread while another traces."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.inference import Spec
from opwright.kernels.resource_variable.lifecycle import VariableHandle

X = np.array([1.0, 2.0])


def elsewhere(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def draw():
    return ops.random_uniform([], "float64")


READS = {
    "returned": lambda x, v: x * elsewhere(v.read_value),
    "met": lambda x, v: elsewhere(lambda: x * v),
    "derived": lambda x, v: elsewhere(lambda: ops.mul(x, np.tanh(v) + 1)),
    "partly": lambda x, v: v * x + elsewhere(lambda: x * v),
    "jitted": lambda x, v: elsewhere(lambda: ow.jit(lambda x: x * v)(x)),
}
OTHERS = {
    "drawn": lambda x, v: x * elsewhere(draw),
    "drawn and met": lambda x, v: elsewhere(lambda: x * (2 * draw())),
    "written afterwards": lambda x, v: elsewhere(lambda: (x * 2, v.assign_add(X))[0]),
    "in a branch": lambda x, v: ow.cond(x[0] > 0, lambda: elsewhere(v.read_value), lambda: x),
    "differentiated": lambda x, v: ow.grad(lambda x: np.sum(x * elsewhere(v.read_value)))(x),
}


@pytest.mark.parametrize("name", READS | OTHERS)
def test_jit_refuses_to_freeze_what_a_worker_does_for_it(name):
    v = ow.Variable(X, name="v")
    with pytest.raises(ow.TracerError, match=r"(of variable 'v'|RandomUniform) ran in another thread"):
        ow.jit(lambda x: (READS | OTHERS)[name](x, v))(X)


@pytest.mark.parametrize("name", READS)
def test_a_tape_refuses_only_the_gradient_that_would_lack_a_term(name):
    v = ow.Variable(X, name="v")
    with ow.GradientTape(persistent=True) as tape:
        x = tape.watch(X)
        y = READS[name](x, v)
    np.testing.assert_allclose(tape.gradient(y, x), y / X)
    with pytest.raises(ow.TracerError, match="of variable 'v' ran in another thread"):
        tape.gradient(y, v)


def test_a_tape_refuses_a_source_that_only_another_thread_read():
    v = ow.Variable(X, name="v")
    with ow.GradientTape() as tape:
        y = tape.watch(X) * elsewhere(lambda: np.tanh(2 * v) + 1)
    with pytest.raises(ow.TracerError, match="of variable 'v' ran in another thread"):
        tape.gradient(y, v)


@pytest.mark.parametrize("initial", [X, 3.0])
@pytest.mark.parametrize(
    "work",
    [lambda v, w: 2 * v, lambda v, w: v * w, lambda v, w: ops.mul(w, v), lambda v, w: np.sum(v), lambda v, w: v[...]],
)
def test_a_tape_that_read_a_source_itself_refuses_what_a_worker_computed_from_it(work, initial):
    v, w = ow.Variable(initial, name="v"), ow.Variable(initial)
    with ow.GradientTape() as tape:
        y = v * v + elsewhere(lambda: work(v, w))
    with pytest.raises(ow.TracerError, match="of variable 'v' ran in another thread"):
        tape.gradient(y, v)
    with ow.GradientTape() as tape:
        unrelated = elsewhere(lambda: work(v, w))
        y = v * v
    np.testing.assert_array_equal(tape.gradient(y, v), 2 * v)
    np.testing.assert_array_equal(unrelated, work(v, w), strict=True)


def test_a_workers_comparison_is_not_mistaken_for_the_tapes_own():
    v = ow.Variable(3.0)
    with ow.GradientTape() as tape:
        assert elsewhere(lambda: v > 0)
        y = np.where(X[0] > 0, v * v, 0.0)
    assert tape.gradient(y, v) == 6


def test_workers_may_be_given_what_was_read():
    v = ow.Variable(X)

    def product(x):
        value = v.read_value()
        return elsewhere(lambda: x * value)

    compiled = ow.jit(product)
    assert compiled(X).tolist() == [1, 4]
    v.assign(-X)
    assert compiled(X).tolist() == [-1, -4]
    with ow.GradientTape() as tape:
        y = product(X)
    assert tape.gradient(y, v).tolist() == [1, 2]


@pytest.mark.parametrize("wrap", [lambda f: f, ow.jit])
def test_a_trace_that_may_hold_what_a_worker_computed_is_not_kept(wrap):
    v = ow.Variable(X)
    doubled = wrap(lambda: 2 * v)
    doubled()
    compiled = ow.jit(lambda x: x * elsewhere(doubled))
    assert compiled(X).tolist() == compiled(X).tolist() == [2, 8]
    v.assign(-X)
    assert compiled(X).tolist() == [-2, -8]


def test_a_worker_sees_what_the_traced_function_wrote():
    v = ow.Variable(X)
    compiled = ow.jit(lambda x: (v.assign_add(x), elsewhere(lambda: 2 * v))[1])
    assert [compiled(X).tolist(), compiled(X).tolist()] == [[4, 8], [6, 12]]


def test_unrelated_use_of_the_same_variable_disturbs_neither_thread():
    v, seen = ow.Variable(X), []
    earlier = v.read_value()

    def function(x):
        seen.append(elsewhere(lambda: (v.read_value(), draw(), v.assign_add(X))[0]))
        return x * v + earlier

    compiled = ow.jit(function)
    assert compiled(X).tolist() == [3, 10]
    with ow.GradientTape() as tape:
        y = function(X)
    assert tape.gradient(y, v).tolist() == [1, 2]
    assert [value.tolist() for value in seen] == [[1, 2], [2, 4]]


def test_a_tape_keeps_nothing_of_another_thread_alive():
    def use_a_variable_of_its_own():
        variable = ow.Variable(X)
        variable.read_value()
        return weakref.ref(variable.handle.value), weakref.ref(threading.current_thread())

    v = ow.Variable(X)
    with ow.GradientTape() as tape:
        loss = np.sum(v * v)
        value, thread = elsewhere(use_a_variable_of_its_own)
        assert value() is None
    tape.gradient(loss, v)
    gc.collect()
    assert thread() is None


def test_another_thread_may_use_a_handle_that_has_no_hash():
    class Unhashable(VariableHandle):
        __hash__ = None

    handle = Unhashable(Spec(X.dtype, X.shape), "")
    handle.assign(X)
    with ow.GradientTape():
        assert elsewhere(lambda: ops.read_variable_op(handle, X.dtype)).tolist() == [1, 2]


def test_threads_train_one_variable_at_once():
    v, together = ow.Variable(np.zeros(2)), threading.Barrier(8, timeout=60)

    def train(_):
        for _ in range(3):
            with ow.GradientTape() as tape:
                together.wait()
                loss = np.sum(ow.jit(lambda x: x * v + 0 * draw())(X))
                together.wait()
            v.assign_add(tape.gradient(loss, v))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(train, range(8)))
    assert v.numpy().tolist() == [24, 48]

"""Ctrl-C at any moment leaves the process as it was."""

import functools
import itertools
import sys
import threading

import numpy as np
import pytest
import threadpoolctl

import opwright as ow
import opwright_ops as ops
from opwright.autodiff.op_rules import rule_guard
from opwright.backends.numpy.model_compiler import ModelProgram
from opwright.core import tracers as values
from opwright.core.inference import Spec
from opwright.dispatch import cross_thread, execution
from opwright.graph.tracing import trace
from opwright.parallel import blas, threads

# Python itself drops an interrupt that strikes in a finaliser.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

X = np.array([0.5, 2.0])
V, M = ow.Variable(X), ow.Variable(X)
BLAS = threadpoolctl.ThreadpoolController().select(user_api="blas")
MOST_POINTS = 400


def interrupt(action, point):
    """Raise at the `point`th place where Python checks for signals: on entering a function, or after a C call."""
    countdown = itertools.count(point, -1)

    def profile(frame, event, _):
        if event in ("call", "c_return") and frame.f_code is not interrupt.__code__ and not next(countdown):
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt as error:
        return error, 0
    finally:
        sys.setprofile(None)
    return None, point - next(countdown)


def process_state():
    return {
        "error state": (np.geterr(), np.geterrcall()),
        "traces": (values.get_open_traces(), set(values.staging), list(cross_thread.open_monitors)),
        "watchers": dict(execution.watchers),
        "rule guard": rule_guard.get(),
        "sharing": threads.is_sharing.get(),
        "BLAS": [library.num_threads for library in BLAS.lib_controllers],
        "locks": [repr(variable.handle.lock).split()[0] for variable in (V, M)],
    }


def check_every_point(action):
    for _ in range(3):  # imports and caches come first
        action()
    before, (_, count) = process_state(), interrupt(action, -1)
    assert count > 1
    # In a long action, traces open and close near the ends.
    ends = [*range(min(count, MOST_POINTS // 4)), *range(max(count - MOST_POINTS // 4, 0), count)]
    for point in sorted({*ends, *range(0, count, count // MOST_POINTS + 1)}):
        error, _ = interrupt(action, point)  # its traceback stays alive, as it does at a prompt
        assert process_state() == before, f"at point {point} of {count}"
        del error
        assert process_state() == before, f"after point {point} of {count}"
    action()


def tape():
    with ow.GradientTape() as recording:
        y = V * V
        with recording.stop_recording():
            V.read_value()
    recording.gradient(y, V)


def debugging():
    with ow.debug_nans():
        ops.exp(X)


def scope():
    with ow.Scope():
        V.read_value()


ACTIONS = {
    "quiet op": lambda: ops.sigmoid(X),
    "quiet op, by dispatch": lambda: ops.sigmoid(X, name="named"),
    "literal": lambda: ops.add_v2(np.float16(1), [1e3, float("inf")]),
    "complex division": lambda: ops.real_div(X + 1j, X + 1j),
    "tape": tape,
    "debug_nans": debugging,
    "scope": scope,
    "grad": lambda: ow.grad(lambda x: (x * V).sum())(X),
    "jvp": lambda: ow.jvp(ow.checkpoint(ops.sin), (X,), (X,)),
    "vmap": lambda: ow.vmap(lambda x: x * V)(X),
    "jit": lambda: ow.jit(lambda x: x * V)(X),
    "checkpoint": lambda: ow.grad(lambda x: ow.checkpoint(ops.sin)(x).sum())(X),
    "optimizer": lambda: ops.raw.ResourceApplyMomentum(V, M, 0.0, X, 0.5),
}


@pytest.mark.parametrize("name", ACTIONS)
def test_an_interrupt_leaves_nothing_behind(name):
    check_every_point(ACTIONS[name])


def test_a_tape_goes_on_recording_after_an_interrupt_that_is_caught_inside_it():
    with ow.GradientTape() as recording:
        check_every_point(V.read_value)
        y = V * 3
    np.testing.assert_array_equal(recording.gradient(y, V), [3, 3])


@pytest.fixture
def two_threads_each():
    before = ow.get_num_threads()
    ow.set_num_threads(2)
    with BLAS.limit(limits=2):
        yield
    ow.set_num_threads(before)


def test_an_interrupted_model_gives_blas_back(two_threads_each):
    weights = np.ones((64, 64))
    program = ModelProgram(trace(lambda x: ops.sigmoid(x @ weights), [Spec(weights.dtype, (128, 64))]))
    check_every_point(lambda: program(np.ones((128, 64))))


def test_the_pool_still_works_after_interrupts(two_threads_each):
    check_every_point(lambda: threads.parallel_map(abs, range(4), uses_blas=True))
    barrier = threading.Barrier(2, timeout=30)
    assert len(set(threads.parallel_map(lambda _: (barrier.wait(), threading.get_ident())[1], range(2)))) == 2


@pytest.mark.parametrize("per_thread", [True, False])
def test_overlapping_blocks_restore_blas_whatever_the_scope_of_its_limit(monkeypatch, per_thread):
    limits = {}

    def owner():
        return threading.current_thread() if per_thread else None

    for library in blas._find_libraries("scipy.linalg" in sys.modules).lib_controllers:
        monkeypatch.setattr(library, "get_num_threads", lambda key=library: limits.get((key, owner()), 4))
        monkeypatch.setattr(library, "set_num_threads", lambda n, key=library: limits.update({(key, owner()): n}))
    entered, left, inside = threading.Event(), threading.Event(), []

    def second():
        with blas.serial_blas():
            inside.append(library.num_threads)
            entered.set()
            left.wait(30)

    thread = threading.Thread(target=second)
    with blas.serial_blas():
        thread.start()
        entered.wait(30)
        inside.append(library.num_threads)
    left.set()
    thread.join()
    assert inside == [1, 1]
    assert set(limits.values()) == {4}


@pytest.mark.parametrize("kind", ["jit", "model"])
def test_a_first_call_that_is_interrupted_can_be_repeated(tmp_path, kind):
    def function(x):
        return ow.cond(x.sum() > 0, ops.sigmoid, ops.neg, x)

    ow.save(function, tmp_path / "model.pb", X)

    def prepare():
        if kind == "jit":
            return functools.partial(ow.jit(function), X)
        return functools.partial(ow.load(tmp_path / "model.pb").run, "output", {"x": X})

    prepare()()
    before, (_, count) = process_state(), interrupt(prepare(), -1)
    for point in range(0, count, count // 100):
        call = prepare()
        interrupt(call, point)
        assert process_state() == before, f"at point {point} of {count}"
        np.testing.assert_array_equal(call(), ops.sigmoid(X))

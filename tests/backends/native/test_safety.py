"""Native code raises what NumPy's back end raises, stays within its arrays, and lives well with the process."""

import concurrent.futures
import gc
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.backends.native.bounds import check_bounds
from opwright.backends.native.llvm.processor import llvm
from opwright.backends.primitives import Block, IrreducibleError, build

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs fork, signals or /proc")
X, INTEGERS = np.arange(40.0), np.arange(40)


def native(function):
    return ow.jit(function, backend="native")


def in_loop(function):
    return lambda x, y: ow.while_loop(
        lambda s: s[0] < 3, lambda s: (s[0] + 1, function(x + s[0], y)), (0, function(x, y * 0 + 1))
    )[1]


def in_branch(function):
    return lambda x, y: ow.cond(x[1] > 0, lambda: np.sum(function(x, y)), lambda: x[0])


def run_on_numpy(x):
    return ops.bitcast(x, "uint64" if x.dtype == "int64" else "int64")


def between_numpy_nodes(function):
    return lambda x, y: run_on_numpy(function(run_on_numpy(x.astype("uint64")), y))


def write_item(x, index):
    x = x.copy()
    x[index] = 1
    return x


def read_from_list(x, index):
    return ops.tensor_list_get_item(ops.tensor_list_from_tensor(x, -1), index, -1, x.dtype)


FAILURES = {
    "index": (lambda x, i: x[i], np.int64(40)),
    "negative index": (lambda x, i: x[i], np.int64(-41)),
    "huge index": (lambda x, i: x[i], np.int64(2**63 - 1)),
    "one index of many": (lambda x, i: ops.gather_v2(x, i, 0), np.where(INTEGERS == 39, -(2**63), INTEGERS)),
    "write": (write_item, np.int64(2**40)),
    "block": (lambda x, i: ops.slice(x, i[None], [5]), np.int32(36)),
    "segment": (lambda x, i: ops.unsorted_segment_sum(x, i, 39), INTEGERS),
    "item": (read_from_list, np.int32(40)),
    "quotient": (lambda x, y: ops.floor_div(x, y), INTEGERS - 39),
    "remainder": (lambda x, y: ops.floor_mod(x, y), np.int64(0)),
}


@pytest.mark.parametrize("surround", [lambda function: function, in_loop, in_branch, between_numpy_nodes])
@pytest.mark.parametrize("name", FAILURES)
def test_the_error_is_that_of_numpy_and_names_the_node(name, surround):
    function, bad = surround(FAILURES[name][0]), FAILURES[name][1]
    errors, compiled = [], [ow.jit(function), native(function)]
    for each in compiled:
        with pytest.raises(ow.OpError, match=r"made at .*test_safety\.py") as caught:
            each(INTEGERS, bad)
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1]
    assert compiled[1].explain(INTEGERS, bad).count("\n") == 2 * (surround is between_numpy_nodes)
    good = np.ones_like(bad)
    np.testing.assert_array_equal(compiled[1](INTEGERS, good), compiled[0](INTEGERS, good))


def test_what_does_not_run_does_not_fail():
    def function(x, i):
        skipped = ow.while_loop(lambda total: total < 0, lambda total: total + x[i] // (i - 99), i)
        return ow.cond(i < len(x), lambda: x[i], lambda: skipped)

    assert native(function)(INTEGERS, np.int64(99)) == 99


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_the_least_integer_over_minus_one_does_not_trap(dtype):
    x, y = np.full(40, np.iinfo(dtype).min, dtype), np.full(40, -1, dtype)
    with np.errstate(over="ignore"):
        np.testing.assert_equal(native(lambda x, y: (x // y, x % y))(x, y), (x // y, x % y))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_an_index_made_of_any_float_is_checked(value):
    with pytest.raises(ow.OpError), np.errstate(invalid="ignore"):
        native(lambda x, i: ops.gather_v2(x, np.abs(ops.cast(i, "int64")) + 40, 0))(X, np.full(20, value))


def make_unaligned(x):
    return np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "arrange",
    [
        make_unaligned,
        np.asfortranarray,
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: x[::-1, ::2],
        lambda x: np.broadcast_to(x[0], x.shape),
    ],
)
def test_inputs_of_any_layout(arrange):
    x = arrange(np.arange(40.0 * 70).reshape(40, 70))
    np.testing.assert_array_equal(native(lambda x: (x + 1) @ x.T)(x), (x + 1) @ x.T)


def test_any_byte_but_zero_is_true():
    flags = np.arange(40, dtype=np.uint8).view(bool)
    assert native(lambda flags: np.sum(np.where(flags, 1, 0)))(flags) == 39


def test_results_share_no_memory():
    function = native(lambda x: (x, (y := x + 1), y, y.reshape(4, 10), X))
    arrays = [X, *function(X), *function(X)]
    assert not any(
        np.shares_memory(a, b) for place, a in enumerate(arrays) for b in arrays[:place] if a.flags.writeable
    )


GUARDED = """
import ctypes, mmap, numpy as np, opwright as ow
from tests.backends.native.random_programs import draw_program

def place_by_a_forbidden_page(x, is_at_end):
    size = -(-x.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for start in (0, mmap.PAGESIZE + size):
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + start), mmap.PAGESIZE, 0)
    placed = memory[mmap.PAGESIZE + (size - x.nbytes) * is_at_end :][: x.nbytes].view(x.dtype).reshape(x.shape)
    placed[...] = x
    return placed

for seed in range(%d):
    function, arguments, _ = draw_program(seed)
    function = ow.jit(function, backend="native")
    for is_at_end in (False, True):
        function(*(place_by_a_forbidden_page(x, is_at_end) for x in arguments))
"""


def run_python(code):
    root = os.fspath(os.path.join(os.path.dirname(__file__), "..", "..", ".."))
    return subprocess.run(
        [sys.executable, "-c", code], cwd=root, check=True, stdout=subprocess.PIPE, text=True, timeout=600
    ).stdout


@on_linux
def test_nothing_is_read_beside_an_input():
    run_python(GUARDED % 30)


def ones(*shape, dtype="float64"):
    return build.broadcast(build.constant(1, np.dtype(dtype)), shape)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ones(-1),
        lambda: build.reshape(ones(4), (5,)),
        lambda: build.broadcast(ones(4), (5,)),
        lambda: build.transpose(ones(4, 2), (0, 0)),
        lambda: build.strided_slice(ones(4), [2], [1], [3]),
        lambda: build.strided_slice(ones(4), [2], [-1], [4]),
        lambda: build.embed(ones(4), ones(2), [1], [3]),
        lambda: build.embed(ones(4, dtype="int8"), ones(2), [1], [1]),
        lambda: build.concatenate([ones(2, 3), ones(2, 2)], 0),
        lambda: build.windows(ones(1, 4, 1), [2], [2], [3]),
        lambda: build.convolve(ones(1, 4, 1), ones(2, 1, 1), [1], [2], [3]),
        lambda: build.matmul(ones(2, 3), ones(2, 3)),
        lambda: build.gather(ones(0), [ones(2, dtype="int64")]),
        lambda: build.scatter(None, ones(4, 2), ones(2, 3), [ones(2, dtype="int64")]),
    ],
)
def test_a_primitive_that_would_leave_an_operand_is_refused(make):
    with pytest.raises(IrreducibleError, match="cannot give"):
        Block(check_bounds).build(make)


@pytest.mark.parametrize("size", [2**38, 2**50, 2**62])
def test_an_array_too_large_for_memory_is_an_error(size):
    function = lambda x: np.cumsum(ops.fill(np.array([size, 2]), x), axis=0)[-1]  # noqa: E731
    with pytest.raises(ow.OpError):
        native(function)(np.float64(1))


LYING_MODEL = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "unique" op: "Unique" input: "x" attr { key: "T" value { type: DT_FLOAT } }
  attr { key: "_output_shapes" value { list { shape { dim { size: 1000000 } } shape { dim { size: 1000000 } } } } } }
node { name: "default" op: "PlaceholderWithDefault" input: "unique" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: 1000000 } } } } }
node { name: "after_unique" op: "Square" input: "unique" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "after_default" op: "Square" input: "default" attr { key: "T" value { type: DT_FLOAT } } }
"""


def test_a_model_that_declares_wrong_shapes(tmp_path):
    (tmp_path / "graph.pbtxt").write_text(LYING_MODEL)
    model, feeds = ow.load(tmp_path / "graph.pbtxt", backend="native"), {"x:0": np.float32([1, 2, 2])}
    assert model.run(["after_unique:0"], feeds)[0].tolist() == [1, 4]
    with pytest.raises(ow.OpError, match="'default'"):
        model.run(["after_default:0"], feeds)


def test_a_list_of_negative_length_is_an_error():
    with pytest.raises(ow.OpError, match="TensorListReserve"):
        native(lambda n: ops.tensor_list_length(ops.tensor_list_reserve([3], n, "float64")))(np.int32(-1))


def mix(x):
    return np.sum(np.tanh(x @ x.T), axis=0) + np.sum(np.sin(x)) + np.max(x, axis=1)


MATRIX = np.random.default_rng(0).normal(size=(301, 211)).astype(np.float32)


def test_results_do_not_depend_on_the_number_of_threads(three_threads):
    results = []
    for count in (1, 2, 3, 7):
        ow.set_num_threads(count)
        results.append((function := native(mix))(MATRIX).tobytes())
    assert "@share" in function.source(MATRIX)
    assert len(set(results)) == 1


def test_several_threads_call_and_compile_at_once(three_threads):
    function, inputs = native(mix), [MATRIX[: 300 - index % 3] * index for index in range(24)]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        results = list(pool.map(function, inputs))
    np.testing.assert_equal(results, list(map(function, inputs)))


def test_pickling_keeps_the_back_end():
    expected = (function := native(mix))(MATRIX)
    copy = pickle.loads(pickle.dumps(function))
    np.testing.assert_array_equal(copy(MATRIX), expected)
    assert copy.explain(MATRIX) == "Every node is machine code."


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_runs_and_compiles_though_its_parent_was_doing_both(three_threads):
    function, is_done = native(mix), threading.Event()
    expected = function(MATRIX)

    def keep_busy():
        while not is_done.is_set():
            native(mix)(MATRIX), function(MATRIX)

    def check():
        np.testing.assert_equal([function(MATRIX), native(mix)(MATRIX)], [expected] * 2)

    (thread := threading.Thread(target=keep_busy)).start()
    try:
        for _ in range(5):
            (child := multiprocessing.get_context("fork").Process(target=check, daemon=True)).start()
            child.join(20)
            assert child.exitcode == 0
    finally:
        is_done.set()
        thread.join()


@on_linux
@pytest.mark.parametrize("shape", [(), (300, 300)])
@pytest.mark.parametrize("error", [KeyboardInterrupt, IndexError, MemoryError])
def test_a_signal_stops_an_endless_loop(three_threads, shape, error):
    def stop(*_):
        raise error

    function = native(lambda x, end: ow.while_loop(lambda x: np.max(x) < end, lambda x: np.sin(x) + 1, x))
    expected = function(np.zeros(shape), 1.5)
    before = signal.signal(signal.SIGALRM, stop)
    try:
        with pytest.raises(error):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            function(np.zeros(shape), np.inf)
    finally:
        signal.signal(signal.SIGALRM, before)
    np.testing.assert_array_equal(function(np.zeros(shape), 1.5), expected)


def test_code_is_freed_with_its_function(monkeypatch):
    engines, create = [], llvm.create_mcjit_compiler
    monkeypatch.setattr(llvm, "create_mcjit_compiler", lambda *given: engines.append(create(*given)) or engines[-1])
    function = native(lambda x: run_on_numpy(x + 1) * 2)
    function(INTEGERS)
    gc.collect()
    assert [engine.closed for engine in engines] == [False, False]
    del function
    gc.collect()
    assert [engine.closed for engine in engines] == [True, True]


LONG_LOOP = """
import resource, numpy as np, opwright as ow, opwright_ops as ops

def gradient_of_scan(x):
    return x + 1e-9 * ow.grad(lambda x: np.sum(ow.scan(lambda c, row: (c * row, c), x[0], x)[1]))(x)

def replace_list(values):
    return ops.tensor_list_from_tensor(ops.tensor_list_stack(values, [500], "float64", 8) + 1, [500])

def rotate_list(values):
    values, last = ops.tensor_list_pop_back(values, [500], "float64")
    return ops.tensor_list_push_back(values, last + 1)

def set_in_branch(values):
    first = ops.tensor_list_get_item(values, 0, [500], "float64")
    return ow.cond(first[0] > 0, lambda: ops.tensor_list_set_item(values, 0, first + 1), lambda: values)

def repeat(x, passes):
    step, uses_list = %s, %s
    state = ops.tensor_list_from_tensor(x, [500]) if uses_list else x
    _, state = ow.while_loop(lambda s: s[0] < passes, lambda s: (s[0] + 1, step(s[1])), (0, state))
    return ops.tensor_list_stack(state, [500], "float64", 8) if uses_list else state

function, x, peaks = ow.jit(repeat, backend="native"), np.ones((8, 500)), []
assert function.explain(x, 1) == "Every node is machine code.", function.explain(x, 1)
np.testing.assert_allclose(function(x, 5), repeat(x, 5))
for passes in (10, 5000):
    function(x, passes)
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print(peaks[1] - peaks[0])
"""


@on_linux
@pytest.mark.parametrize("step", ["gradient_of_scan", "replace_list", "rotate_list", "set_in_branch"])
def test_memory_does_not_grow_in_a_long_loop(step):
    assert int(run_python(LONG_LOOP % (step, step != "gradient_of_scan"))) < 16_000  # A leak would be 160,000 KiB.


def test_without_llvmlite_the_error_names_the_extra():
    printed = run_python("""
import sys
sys.modules["llvmlite"] = None
import opwright as ow, opwright_ops as ops
from opwright.testing import verify_op
assert ow.jit(ops.neg)(1) == -1 and verify_op(ops.neg).is_acceptable()
try:
    ow.jit(ops.neg, backend="native")
except ow.OpError as error:
    print(error)
""")
    assert re.search(r"\[native\].*pip install llvmlite", printed)

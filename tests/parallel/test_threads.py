"""The pool: its size, its failures, and the processes that it has to survive in."""

import os
import subprocess
import sys
import textwrap
import threading
import warnings

import numpy as np
import pytest
import threadpoolctl

import opwright as ow
import opwright_ops as ops
from opwright.parallel import threads

pytestmark = pytest.mark.usefixtures("three_threads")


def python(script, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-W", "error", "-c", textwrap.dedent(script)]
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"OPWRIGHT_NUM_THREADS": "5", "OMP_NUM_THREADS": "7"}, 5),
        ({"OPWRIGHT_NUM_THREADS": "0", "OMP_NUM_THREADS": "7,2"}, 7),
        ({"OMP_NUM_THREADS": "many", "OPENBLAS_NUM_THREADS": " 9 "}, 9),
    ],
)
def test_the_environment_gives_the_count(monkeypatch, variables, count):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(threads, "_count", None)
    assert ow.get_num_threads() == count


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", True, None])
def test_a_bad_count_is_refused(count):
    with pytest.raises(ow.OpValueError, match="positive integer"):
        ow.set_num_threads(count)


def test_as_many_threads_work_as_were_asked_for():
    barrier = threading.Barrier(3, timeout=30)
    assert len(set(threads.parallel_map(lambda _: (barrier.wait(), threading.get_ident())[1], range(6)))) == 3
    ow.set_num_threads(1)
    assert set(threads.parallel_map(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_nested_use_finishes_even_from_new_threads():
    def outer(item):
        found = []
        inner = threading.Thread(target=lambda: found.extend(threads.parallel_map(abs, [-item] * 4)))
        inner.start()
        inner.join()
        return sum(found) + sum(threads.parallel_map(abs, [-item] * 4))

    assert threads.parallel_map(outer, range(6)) == [8 * item for item in range(6)]


def test_the_first_failure_is_the_one_raised():
    later_failed = threading.Event()

    def work(item):
        later_failed.set() if item else later_failed.wait(30)
        raise KeyError(item)

    with pytest.raises(KeyError, match="0"):
        threads.parallel_map(work, range(9))


def test_faults_are_reported_as_numpy_reports_them(small_blocks, capfd):
    x = np.tile([0.0, -1.0, 2.0], 500)

    def heard(log):
        calls = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            log(x)
            with np.errstate(all="ignore"):
                log(x)
            with np.errstate(divide="call", invalid="print", call=lambda fault, _: calls.append(fault)):
                log(x)
        with np.errstate(divide="ignore", invalid="raise"), pytest.raises(FloatingPointError) as error:
            log(x)
        return [(w.category, str(w.message)) for w in caught], calls, str(error.value), capfd.readouterr().err

    assert heard(ops.log) == heard(np.log)


def test_convolutions_do_not_depend_on_the_count_and_give_blas_back():
    random = np.random.default_rng(0)
    x, kernel = random.normal(size=(4, 48, 48, 16)).astype("f"), random.normal(size=(3, 3, 16, 8)).astype("f")
    before = threadpoolctl.threadpool_info()
    results = []
    for count in (1, 3):
        ow.set_num_threads(count)
        results.append((ops.conv2d(x, kernel, [1] * 4, "SAME"), ops.avg_pool(x, [1, 3, 3, 1], [1] * 4, "SAME")))
    np.testing.assert_equal(*results)
    assert threadpoolctl.threadpool_info() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_threads_start_late_and_work_after_a_fork_and_at_exit():
    script = """
        import atexit, os, sys, threading
        import numpy as np, opwright_ops as ops

        ops.sum(ops.exp(np.ones(8)), 0)
        print(sorted({"opwright.parallel.threads", "concurrent.futures", "threadpoolctl", "dask"} & set(sys.modules)))
        x = np.zeros(2**21)

        def report():
            print(ops.sum(ops.exp(x), 0) == x.size, threading.active_count(), flush=True)

        report()
        if not os.fork():
            report()
            os._exit(0)
        os.wait()
        report()
        atexit.register(report)
    """
    assert python(script, OPWRIGHT_NUM_THREADS="2") == ["[]", *["True", "2"] * 4]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_fork_waits_for_the_updates_of_other_threads():
    script = """
        import os, signal, threading, time, warnings
        import numpy as np, opwright as ow

        warnings.simplefilter("ignore", DeprecationWarning)  # of a fork beside other threads, from Python 3.12
        first, second, begun = ow.Variable([0, 0]), ow.Variable(0), threading.Event()

        def slowly(target):
            target[0] = 1
            begun.set()
            time.sleep(0.05)
            second.assign(1)  # whose lock the fork may have taken by now
            target[1] = 1

        threading.Thread(target=first.handle.update, args=(first.dtype, slowly)).start()
        begun.wait()
        if not os.fork():
            signal.alarm(10)
            print(*first.numpy(), second.numpy(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert python(script) == ["1", "1", "1"]

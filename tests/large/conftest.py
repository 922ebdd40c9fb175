import pytest

import opwright as ow
import opwright.backends.numpy.emitter  # before a test changes the limits that it and the kernels copy
import opwright.kernels.math.reductions


@pytest.fixture(autouse=True)
def three_threads():
    """More than one, whatever the machine has."""
    before = ow.get_num_threads()
    ow.set_num_threads(3)
    yield
    ow.set_num_threads(before)


@pytest.fixture
def small_blocks(monkeypatch):
    """Arrays of a few hundred elements count as large, and are cut into many blocks."""
    for name, value in {
        "dispatch.execution.LARGE": 64,
        "runtime.LARGE": 64,
        "runtime.LARGE_BYTES": 64,
        "parallel.blocked_executor._BLOCK_BYTES": 256,
        "parallel.blocked_executor._RUN_BYTES": 512,
        "parallel.blocked_executor.WORTH_SHARING": 1,
        "parallel.blocked_executor._LONG_ROW": 16,
        "parallel.reductions.SHARED_BYTES": 256,
        "kernels.math.reductions.SHARED_BYTES": 256,
    }.items():
        monkeypatch.setattr(f"opwright.{name}", value)

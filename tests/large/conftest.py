import pytest

import opwright as ow
import opwright.graph.emitting  # before a test changes the limits that it and the kernels copy
import opwright.kernels.reductions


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
        "core.execution.LARGE": 64,
        "runtime.LARGE": 64,
        "runtime.LARGE_BYTES": 64,
        "core.blocks._BLOCK_BYTES": 256,
        "core.blocks._RUN_BYTES": 512,
        "core.blocks.WORTH_SHARING": 1,
        "core.blocks._LONG_ROW": 16,
        "kernels.threaded_reductions.SHARED_BYTES": 256,
        "kernels.reductions.SHARED_BYTES": 256,
    }.items():
        monkeypatch.setattr(f"opwright.{name}", value)

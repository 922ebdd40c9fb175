import pytest
from hypothesis import HealthCheck, settings

import opwright as ow

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=20 * 50)
settings.load_profile("seeded")


@pytest.fixture
def borrowed(monkeypatch):
    """Returns an op function, and after the test undoes whatever was registered for it."""

    def borrow(function):
        bindings = ow.op_of(function).bindings
        for name, fresh in {"kernels": {}, "signatures": {}, "gradient": None, "rules": None}.items():
            monkeypatch.setattr(bindings, name, fresh)
        return function

    return borrow


@pytest.fixture
def three_threads():
    """More than one, whatever the machine has."""
    before = ow.get_num_threads()
    ow.set_num_threads(3)
    yield
    ow.set_num_threads(before)


@pytest.fixture
def small_blocks(monkeypatch):
    """Arrays of a few hundred elements count as large, and are cut into many blocks."""
    # These modules copy the limits when they are imported, so they must not first see the changed ones.
    import opwright.backends.numpy.emitter
    import opwright.kernels.math.reductions  # noqa: F401

    for name, value in {
        "dispatch.execution.LARGE": 64,
        "dispatch.execution.LARGE_BYTES": 64,
        "parallel.blocked_executor._BLOCK_BYTES": 256,
        "parallel.blocked_executor._RUN_BYTES": 512,
        "parallel.blocked_executor.WORTH_SHARING": 1,
        "parallel.reductions.SHARED_BYTES": 256,
        "kernels.math.reductions.SHARED_BYTES": 256,
    }.items():
        monkeypatch.setattr(f"opwright.{name}", value)

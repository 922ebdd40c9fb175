import pytest
from hypothesis import HealthCheck, settings

import opwright as ow

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=20 * 50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--every-jax-op", action="store_true", help="verify each standard op under JAX, not one in eight")


def pytest_collection_modifyitems(config, items):
    """XLA takes about two seconds to compile each op's checks, and there are hundreds of ops."""
    if not config.getoption("--every-jax-op"):
        of_jax = [item for item in items if item.path.name == "test_jax_standard_library.py"]
        left_out = set(of_jax) - set(of_jax[::8])
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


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

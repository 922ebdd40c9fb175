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

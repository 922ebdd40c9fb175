"""When machine code fails, its function runs again on NumPy. That would hide a failure on a valid call."""

import pytest

from opwright.backends.native.executable import Executable

_get_numpy_program = Executable._on_numpy.func


def forbid_reruns(monkeypatch):
    """Make it an error if NumPy gives a result where machine code did not."""

    def get_strict_program(executable):
        def run(*arguments):
            _get_numpy_program(executable)(*arguments)
            raise AssertionError("machine code failed on a valid call")

        return run

    monkeypatch.setattr(Executable, "_on_numpy", property(get_strict_program))


@pytest.fixture(autouse=True)
def no_reruns(monkeypatch):
    forbid_reruns(monkeypatch)

"""When machine code fails, its function runs again on NumPy. That would hide a failure on a valid call."""

import numpy as np
import pytest

from opwright.backends.native.executable import Executable
from opwright.backends.native.expansion import _ROUTINES
from opwright.backends.native.stages import to_primitives

_get_numpy_program = Executable._on_numpy.func


def defers_to_numpy(executable):
    """Routines, complex functions and some rules leave singular matrices, infinities and the like to NumPy."""
    values = to_primitives(executable._function).walk()
    return any(value.primitive in _ROUTINES or value.dtype.kind == "c" or guards_finite(value) for value in values)


def guards_finite(value):
    return value.primitive == "guard" and value.operands[0].params.get("function") is np.isfinite


def forbid_reruns(monkeypatch, unless=lambda executable: False):
    """Make it an error if NumPy gives a result where machine code did not."""

    def get_strict_program(executable):
        def run(*arguments):
            results = _get_numpy_program(executable)(*arguments)
            assert unless(executable), "machine code failed on a valid call"
            return results

        return run

    monkeypatch.setattr(Executable, "_on_numpy", property(get_strict_program))


@pytest.fixture(autouse=True)
def no_reruns(monkeypatch):
    forbid_reruns(monkeypatch)


@pytest.fixture
def only_intended_reruns(monkeypatch, no_reruns):
    forbid_reruns(monkeypatch, unless=defers_to_numpy)

"""Variables for sample calls."""

from __future__ import annotations

from opwright.autodiff.variable import Variable
from opwright.samples.shared.tabulation import Maker, array


def variable(*shape: int) -> Maker:
    return lambda *draw: Variable(array(*shape)(*draw)).handle


MATRIX_VARIABLE = variable(4, 3)

"""Sample calls of the ops in `opdefs/random/generators.yaml`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.autodiff.variable import Variable
from opwright.samples.shared.tabulation import in_turn


def _make_state(*_: Any) -> Any:
    return Variable(np.array([5, 0, 7], np.int64)).handle


read_and_skip = in_turn(resource=_make_state, alg=(1, 3), delta=2)
skip = in_turn(resource=_make_state, algorithm=(1, 3), delta=2)

"""Sample calls of the ops in `opdefs/array/identity.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.control_flow.functional import draw_pair
from opwright.samples.shared.tabulation import Calls


def custom_gradient(random: np.random.Generator, dtype: DType) -> Calls:
    for context in (None, draw_pair(random, dtype)):
        arrays = {"outputs": draw_pair(random, dtype), "inputs": draw_pair(random, dtype), "context": context}
        yield {**arrays, "backward": lambda _, grads: grads[::-1]}

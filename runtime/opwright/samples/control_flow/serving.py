"""Sample calls of the ops in `opdefs/control_flow/serving.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.control_flow.functional import call
from opwright.samples.shared.tabulation import Calls


def batch_function(random: np.random.Generator, dtype: DType) -> Calls:
    queue = {"num_batch_threads": 1, "max_batch_size": 8, "batch_timeout_micros": 0}
    for turn, arguments in enumerate(call(random, dtype)):
        x, y = arguments.pop("args")
        yield {
            "in_tensors": [x],
            "captured_tensors": [y],
            **arguments,
            **queue,
            "enable_large_batch_splitting": turn > 0,
        }

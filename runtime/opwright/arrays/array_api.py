"""What libraries that are written for the Python array API standard need of traced arrays.

Such a library refuses a mix of NumPy's arrays and ours. NumPy code wants the opposite: a mask or a constant scalar
serves it best as a plain one. So those stay plain until a library asks a traced array for its namespace, and are
wrapped from then on, to the end of that transform.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.tracers import Trace


class _Request(threading.local):
    get_trace: Callable[[], Trace | None] | None = None
    """A weak reference to the outermost open trace in which the namespace was asked for."""


_request = _Request()


def record_request(trace: Trace, api_version: Any) -> None:
    """Note that a library has asked one of this trace's values for its namespace."""
    np.empty(0).__array_namespace__(api_version=api_version)  # NumPy checks the version.
    if not is_in_use():
        _request.get_trace = weakref.ref(trace)


def is_in_use() -> bool:
    """Whether every result has to be one of our arrays."""
    trace = _request.get_trace and _request.get_trace()
    return trace is not None and trace.active

"""Measuring the memory that a block of a test takes."""

import contextlib
import tracemalloc
import types


@contextlib.contextmanager
def traced_memory():
    """After the block, `peak` is the most bytes that it held at once."""
    memory = types.SimpleNamespace()
    tracemalloc.start()
    try:
        yield memory
        memory.peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

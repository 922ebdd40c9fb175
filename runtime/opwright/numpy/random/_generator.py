"""The generator that `default_rng` returns inside a transform."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import numpy as np

from opwright.arrays.adapters import adapt_function
from opwright.arrays.state import is_transforming


class Generator(np.random.Generator):
    """NumPy's generator, with methods that take the arrays of a transform and return ones that can be filled."""


for _name, _method in inspect.getmembers(np.random.Generator, inspect.isroutine):
    if not _name.startswith("_"):
        setattr(Generator, _name, adapt_function(_method))


@functools.wraps(np.random.default_rng)
def default_rng(seed: Any = None) -> np.random.Generator:
    generator = np.random.default_rng(seed)
    return Generator(generator.bit_generator) if is_transforming() and generator is not seed else generator

"""Writing a `samples` function as a table of arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opwright.core.dtypes import DType
from opwright.testing.drawing import random_array

Calls = Iterator[dict[str, Any]]
Maker = Callable[[np.random.Generator, DType], Any]


def in_turn(**arguments: Any) -> Callable[[np.random.Generator, DType], Calls]:
    """Each argument is a value, a function that makes one, or a tuple of those that are taken in turn."""

    def calls(random: np.random.Generator, dtype: DType) -> Calls:
        options = {name: given if isinstance(given, tuple) else (given,) for name, given in arguments.items()}
        for turn in range(max(map(len, options.values()))):
            chosen = {name: values[turn % len(values)] for name, values in options.items()}
            yield {name: value(random, dtype) if callable(value) else value for name, value in chosen.items()}

    return calls


def the_dtype(random: np.random.Generator, dtype: DType) -> DType:
    return dtype


def array(*shape: int) -> Maker:
    return lambda random, dtype: random_array(random, shape, dtype, 1, 4)

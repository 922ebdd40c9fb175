"""Sample calls of the ops in `opdefs/array/sources.yaml`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.shared.tabulation import array
from opwright.testing.feeding import Fed


def placeholder(random: np.random.Generator, dtype: DType) -> Iterator[Fed]:
    scalar, wide, tall = (array(*shape)(random, dtype) for shape in ((), (2, 3), (3, 2)))
    other_dtype = np.zeros((2, 3), np.int8 if dtype != np.int8 else np.int16)
    yield Fed({"dtype": dtype}, [wide], misfits=[[other_dtype]])
    yield Fed({"dtype": dtype, "shape": []}, [scalar], misfits=[[wide]])
    yield Fed({"dtype": dtype, "shape": [None, 3]}, [wide], misfits=[[tall], [scalar]])

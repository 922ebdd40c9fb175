"""Comparing and combining what is known of values, as branches and loops need to."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.inference import Spec


def join_specs(first: Spec, second: Spec) -> Spec:
    """Return the most specific spec that holds of both `first` and `second`."""
    shape = shapes.common(first.shape, second.shape)
    contents = first.contents and second.contents and join_specs(first.contents, second.contents)
    return Spec(first.dtype, shape, first.value if first.value is second.value else None, contents)


def covers(general: Spec, special: Spec) -> bool:
    """Whether all that `general` says also holds of `special`."""
    both = join_specs(general, special)
    return general.dtype == special.dtype and both == general and both.value is general.value


def without_value(spec: Spec) -> Spec:
    return dataclasses.replace(spec, value=None)


def element_shape(spec: Spec) -> Any:
    """Return the shape of `spec` as the tensor-list ops take it, with -1 for what is unknown."""
    return np.array(-1 if spec.shape is None else [-1 if size is None else size for size in spec.shape], np.int32)

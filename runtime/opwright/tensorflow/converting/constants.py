"""A model's constants. A file may list only the first values of a huge one, which is then built only if it is used."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.inference import Spec
from opwright.formats.tensors import expand_values, read_values
from opwright.graph.ir import CONST, Tensor
from opwright.graph.passes.constant_folding import ALWAYS_FOLDED_ELEMENTS
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.regions import Region
from opwright.tensorflow.converting.steps import Step
from opwright_ops import raw


class Constant(NamedTuple):
    """The whole array, or else two vectors to join: the values that the file lists, and the last one repeated."""

    parts: tuple[Array, ...]
    shape: tuple[int, ...]


def read_constant(step: Step) -> Constant:
    values, shape = read_values(read_attr(step.attrs, "value", "tensor message"))
    left_out = math.prod(shape) - len(values)
    if len(values) == 1 or left_out <= ALWAYS_FOLDED_ELEMENTS:
        return Constant((expand_values(values, shape),), shape)
    return Constant((expand_values(values, values.shape), expand_values(values[-1:], (left_out,))), shape)


def add_constant(region: Region, constant: Constant, name: str) -> list[Tensor]:
    def add(value: Array, name: str) -> list[Tensor]:
        return region.function.add(CONST, (), {"value": value, "dtype": value.dtype}, [Spec.of(value)], name).results

    if len(constant.parts) == 1:
        return add(constant.parts[0], name)
    parts = [add(part, f"{name}/part")[0] for part in constant.parts]
    [joined] = region.emit(raw.ConcatV2, parts, np.int32(0), name=f"{name}/joined")
    return region.emit(raw.Reshape, joined, np.array(constant.shape, np.int64), name=name)

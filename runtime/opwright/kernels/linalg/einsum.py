"""Einstein summation of one or two operands, as transposes, reshapes and one matrix product.

The steps are planned once for each equation and shapes. Without that, a small call takes ten times as long.
"""

from __future__ import annotations

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array
from opwright.core.shapes import known_false
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.math.reductions import sum_over

ELLIPSIS = "."
"""How a parsed term spells `...`, so that every label is one character."""

Label: TypeAlias = str | int
"""The name of an axis: a letter, or its negative index among the axes that the ellipsis stands for."""
Step: TypeAlias = tuple[str, Sequence[int]]
"""The name of a way to rearrange an array, and the shape or the axes that it takes."""


@functools.lru_cache(maxsize=1024)
def parse(equation: str) -> tuple[tuple[str, ...], str]:
    """Return the terms of the operands, and that of the output."""
    term = r"\w*(?:\.\.\.\w*)?"
    if not re.fullmatch(f"{term}(?:,{term})?->{term}", equation):
        raise ValueError(f"the equation must look like `ij->ji` or `...ij,jk->...ik`, got {equation!r}")
    operands, output = equation.replace("...", ELLIPSIS).split("->")
    if unknown := set(output) - set(operands) - {ELLIPSIS}:
        raise ValueError(f"the output label `{min(unknown)}` of {equation!r} is on no input")
    return tuple(operands.split(",")), output


def _label_axes(term: str, unnamed: int) -> list[Label]:
    before, ellipsis, after = term.partition(ELLIPSIS)
    return [*before, *(range(-unnamed, 0) if ellipsis else ()), *after]


def _resolve_labels(
    equation: str, operand_shapes: Sequence[Any]
) -> tuple[list[list[Label]], list[Label], dict[Label, Any]]:
    """Return a label for each axis of the operands and of the output, and the size of each label."""
    terms, output = parse(equation)
    if len(terms) != len(operand_shapes):
        raise ValueError(f"{equation!r} takes {len(terms)} inputs, got {len(operand_shapes)}")
    operands, unnamed_shapes = [], []
    sizes: dict[Label, Any] = {}
    for term, shape in zip(terms, operand_shapes, strict=True):
        if isinstance(shape, shapes.Unknown) and ELLIPSIS not in term:
            shape = [shapes.Unknown() for _ in term]
        labels = _label_axes(term, len(shape) - len(term) + 1)
        if len(labels) != len(shape):
            raise ValueError(f"an input of shape {shape} does not fit its term in {equation!r}")
        operands.append(labels)
        unnamed_shapes.append([size for label, size in zip(labels, shape, strict=True) if isinstance(label, int)])
        for label, size in zip(labels, shape, strict=True):
            if isinstance(label, int) or isinstance(sizes.setdefault(label, size), shapes.Unknown):
                sizes[label] = size
            elif known_false(sizes[label] == size):
                raise ValueError(f"label `{label}` of {equation!r} has both size {sizes[label]} and size {size}")
    unnamed = shapes.broadcast(*map(tuple, unnamed_shapes))
    if unnamed and ELLIPSIS not in output:
        raise ValueError(f"the output of {equation!r} needs `...` for the axes that it stands for in the inputs")
    sizes.update(enumerate(unnamed, -len(unnamed)))
    return operands, _label_axes(output, len(unnamed)), sizes


def infer_output_shape(equation: str, operand_shapes: Sequence[Any]) -> tuple[Any, ...]:
    _, output, sizes = _resolve_labels(equation, operand_shapes)
    return tuple(sizes[label] for label in output)


class _Layout:
    """The steps that rearrange an array, with the labels and shape that it has after them."""

    def __init__(self, labels: Sequence[Label], shape: Sequence[int], sizes: dict[Label, int]) -> None:
        self.labels, self._shape, self._sizes = list(labels), tuple(shape), sizes
        self.steps: list[Step] = []

    def _add_step(self, step: Step, labels: Sequence[Label]) -> None:
        self.steps.append(step)
        self.labels, self._shape = list(labels), tuple(self._sizes[label] for label in labels)

    def group(self, groups: Sequence[Sequence[Label]]) -> None:
        """Reshape to one axis for each group of labels."""
        shape = tuple(math.prod(self._sizes[label] for label in group) for group in groups)
        if shape != self._shape:
            self.steps.append(("reshape", shape))
        self.labels, self._shape = [label for group in groups for label in group], shape

    def drop_broadcast_axes(self) -> None:
        self.group([[label] for label, n in zip(self.labels, self._shape, strict=True) if n == self._sizes[label]])

    def reduce_to(self, needed: set[Label]) -> None:
        """Take the diagonal of each repeated label, and sum over those not needed."""
        distinct = list(dict.fromkeys(self.labels))
        if distinct != self.labels:
            self._add_step(("take_diagonal", [distinct.index(label) for label in self.labels]), distinct)
        if axes := tuple(axis for axis, label in enumerate(distinct) if label not in needed):
            self._add_step(("sum", axes), [label for label in distinct if label in needed])

    def arrange(self, labels: Sequence[Label]) -> None:
        """Put the axes in this order, spreading those that it repeats along diagonals."""
        axes = [self.labels.index(label) for label in labels]
        if len(axes) > len(self.labels):
            self._add_step(("spread_on_diagonal", axes), labels)
        elif axes != sorted(axes):
            self._add_step(("transpose", axes), labels)


def _view_diagonal(x: Array, axes: list[int]) -> Array:
    """Return a view whose axis `i` runs along all those axes of `x` for which `axes` holds `i`."""
    view: Array = np.einsum(x, axes, sorted(set(axes)))
    return view


def _spread_on_diagonal(x: Array, axes: list[int]) -> Array:
    result = allocate_zeros(tuple(x.shape[axis] for axis in axes), x.dtype)
    _view_diagonal(result, axes)[...] = x
    return result


class _Plan(NamedTuple):
    operands: list[list[Step]]
    combine: str
    result: list[Step]


@functools.lru_cache(maxsize=1024)
def _make_plan(equation: str, *operand_shapes: tuple[int, ...]) -> _Plan:
    labels, output, sizes = _resolve_labels(equation, operand_shapes)
    shapes.check_size(tuple(sizes[label] for label in output), np.dtype(np.int8))
    layouts = [_Layout(*operand, sizes) for operand in zip(labels, operand_shapes, strict=True)]
    for layout in layouts:
        layout.drop_broadcast_axes()
    uses = Counter(label for layout in layouts for label in set(layout.labels))
    for layout in layouts:
        layout.reduce_to({*output, *(label for label, count in uses.items() if count > 1)})
    if len(layouts) == 1:
        layouts[0].arrange(output)
        return _Plan([layouts[0].steps], "keep", [])

    first, second = layouts
    batch = [label for label in dict.fromkeys(output) if uses[label] > 1]
    inner = [label for label in first.labels if label not in output]
    rows, columns = ([label for label in layout.labels if uses[label] == 1] for layout in layouts)
    combine = "matmul" if inner else "multiply"
    if inner and rows and columns and output.index(columns[-1]) < output.index(rows[-1]):
        # The other way round, the product is laid out more like the output.
        first, second, rows, columns, combine = second, first, columns, rows, "swapped_matmul"
    stacked = [[label] for label in batch]
    for layout, sides in ((first, [rows, inner]), (second, [inner, columns])):
        layout.arrange(batch + sides[0] + sides[1])
        layout.group(stacked + sides)
    product_shape = [math.prod(sizes[label] for label in group) for group in (*stacked, rows, columns)]
    product = _Layout((), product_shape, sizes)
    product.group([[label] for label in batch + rows + columns])
    product.arrange(output)
    return _Plan([layout.steps for layout in layouts], combine, product.steps)


_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "reshape": lambda x, shape: x.reshape(shape),
    "transpose": lambda x, axes: x.transpose(axes),
    "sum": sum_over,
    "take_diagonal": _view_diagonal,
    "spread_on_diagonal": _spread_on_diagonal,
    "keep": np.asarray,
    "multiply": np.multiply,
    "matmul": np.matmul,
    "swapped_matmul": lambda x, y: y @ x,
}


def einsum(operands: list[Any], equation: str, functions: Mapping[str, Callable[..., Any]] = _ON_ARRAYS) -> Any:
    """Carry out the equation with `functions`, which has one for each kind of step."""

    def apply_steps(x: Any, steps: list[Step]) -> Any:
        for name, argument in steps:
            x = functions[name](x, argument)
        return x

    plan = _make_plan(equation, *[x.shape for x in operands])
    return apply_steps(functions[plan.combine](*map(apply_steps, operands, plan.operands)), plan.result)

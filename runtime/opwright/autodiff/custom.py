"""Changing how a Python function is differentiated: not at all, by hand, or by running it again."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.batching import vmap
from opwright.autodiff.reverse import pull_back_through
from opwright.autodiff.transforms import as_tangent
from opwright.core import trees
from opwright.core.conversion import as_operand
from opwright.core.dtypes import is_differentiable
from opwright.core.errors import OpTypeError
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.values import Readable, Trace, Tracer
from opwright_ops import raw


def stop_gradient(value: Any) -> Any:
    """`value`, which may be nested, as a constant to every derivative."""
    return trees.map_leaves(
        lambda leaf: raw.StopGradient(leaf) if isinstance(leaf, (Tracer, Readable)) else leaf, value
    )


class _Arguments:
    """A call's arguments, with those that a derivative may pass through taken out as `values`."""

    def __init__(self, tree: Any) -> None:
        self._leaves, self.structure = trees.flatten(tree)
        candidates = {i: as_operand(v) for i, v in enumerate(self._leaves) if isinstance(v, (Tracer, Readable))}
        self.places = list(candidates)
        self.values = list(candidates.values())
        # The rest are read again in the backward pass, by when the caller may have written to them.
        self._leaves = [
            None if i in candidates else _frozen(v) if candidates else v for i, v in enumerate(self._leaves)
        ]

    def with_values(self, values: Sequence[Any]) -> Any:
        given = dict(zip(self.places, values, strict=True))
        return trees.unflatten(self.structure, (given.get(place, leaf) for place, leaf in enumerate(self._leaves)))


def _frozen(leaf: Any) -> Any:
    return leaf.copy() if isinstance(leaf, np.ndarray) and leaf.flags.writeable else leaf


def _attached(output: Any, values: list[Any], backward: Callable[[list[Any], list[Any]], list[Any]]) -> Any:
    outputs, structure = trees.flatten(output)
    if not values:
        return output
    return trees.unflatten(structure, raw.CustomGradient(list(map(as_operand, outputs)), values, backward))


def custom_gradient(function: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """Give a function a gradient of your own, as `tf.custom_gradient` does.

    `function` returns its result and a second function. That one takes a cotangent per result, and returns one
    per positional argument, with `None` for zero. Written in ops, it serves forward mode and higher orders too.
    """

    @functools.wraps(function, updated=())
    def with_gradient(*args: Any, **kwargs: Any) -> Any:
        def run(values: Sequence[Any]) -> tuple[Any, Callable[..., Any]]:
            pair = function(*arguments.with_values(values), **kwargs)
            if not isinstance(pair, tuple) or len(pair) != 2 or not callable(pair[1]):
                raise OpTypeError("a custom_gradient function must return its result and its gradient function")
            return pair

        arguments = _Arguments(args)
        constants = stop_gradient(arguments.values)
        output, first_gradient = run(constants)
        output_structure, is_several = trees.flatten(output)[1], isinstance(output, (tuple, list))

        def backward(values: list[Any], cotangents: list[Any]) -> list[Any]:
            # An outer transform has to see how the gradient depends on the arguments, so then it is made anew.
            is_traced = any(isinstance(value, Tracer) for value in (*values, *constants))
            gradient = run(values)[1] if is_traced else first_gradient
            seed = trees.unflatten(output_structure, cotangents)
            result = gradient(*seed) if is_several else gradient(seed)
            is_wrapped = len(args) > 1 or (isinstance(result, tuple) and not isinstance(args[0], (tuple, list)))
            found = trees.leaves_like(
                arguments.structure, result if is_wrapped else (result,), "the custom gradient", True
            )
            return [
                as_tangent(found[place], value, "custom gradient") if is_differentiable(value.dtype) else None
                for place, value in zip(arguments.places, values, strict=True)
            ]

        return _attached(output, arguments.values, backward)

    return with_gradient


class _StateLog(Trace):
    """Notes what stateful ops return or, given such notes, returns the same again without running them."""

    sees_stateful_ops = True

    def __init__(self, replaying: list[Any] | None = None) -> None:
        super().__init__()
        self.results: list[Any] = []
        self._replayed = None if replaying is None else iter(replaying)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if self._replayed is not None:
            return next(self._replayed)
        with self.beneath():
            self.results.append(op.function(*inputs, **attrs, name=name, device=device))
        return self.results[-1]


def checkpoint(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, but storing only its arguments for the backward pass, which runs it again.

    Stateful ops, such as random draws and variable reads, run once: the second run sees the same results.
    """

    @functools.wraps(function, updated=())
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        def run(*values: Any) -> Any:
            positional, keywords = arguments.with_values(values)
            return function(*positional, **keywords)

        arguments = _Arguments((args, kwargs))
        with _StateLog() as log:
            output = run(*stop_gradient(arguments.values))

        def backward(values: list[Any], cotangents: list[Any]) -> list[Any]:
            with _StateLog(replaying=log.results):
                return pull_back_through(lambda *traced: trees.flatten(run(*traced))[0], values, cotangents)

        return _attached(output, arguments.values, backward)

    return recomputed


def batched(outputs: list[Any], inputs: list[Any], backward: Callable[..., Any]) -> Any:
    """The batching rule of `CustomGradient`."""
    return raw.CustomGradient(outputs, inputs, vmap(backward))

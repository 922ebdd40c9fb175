"""Changing how a Python function is differentiated: not at all, by hand, or by running it again."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.arrays.boundaries import (
    call_on_arrays,
    check_written,
    find_written,
    lend,
    on_bare_tracers,
    wrap_all,
    write_back,
)
from opwright.arrays.snapshots import have_same_bits
from opwright.arrays.state import read_all, wrap
from opwright.autodiff.batching.vmap import vmap
from opwright.autodiff.op_rules import apply_rule, guard_rules
from opwright.autodiff.recomputation import FirstRun, SecondRun
from opwright.autodiff.reverse import ReverseTrace
from opwright.autodiff.transforms import as_tangent
from opwright.core import trees
from opwright.core.dtypes import is_differentiable, is_inexact
from opwright.core.errors import OpTypeError
from opwright.core.ownership import freeze_array
from opwright.core.tracers import Readable, Tracer
from opwright.dispatch.conversion import as_operand
from opwright.kernels.array.identity import agree
from opwright_ops import raw

_Rerun: TypeAlias = Callable[[Sequence[Any]], list[Any]]
"""Runs a function again, from its arguments and then its closure to its flattened results."""

_UNREPEATABLE = (
    "a checkpoint or custom_gradient function gave another result when it ran again; draw random numbers with ops, "
    "and pass as arguments the arrays that will be written to and the names, such as a loop's, that will be rebound"
)


def stop_gradient(value: Any) -> Any:
    """Make a value a constant to every derivative.

    Args:
        value: An array, a variable or a number, or several nested in any way.

    Returns:
        The same values, nested alike. A variable is replaced by its present value.
    """
    return trees.map_leaves(_stop_leaf_gradient, value)


def _stop_leaf_gradient(leaf: Any) -> Any:
    if not isinstance(leaf, (Tracer, Readable)):
        return leaf
    value = raw.StopGradient(leaf)
    return value.copy() if type(value) is np.ndarray else value  # The backward pass may read the original.


class _Arguments:
    """A call's arguments or results, with those that a derivative may pass through taken out as `values`."""

    def __init__(self, tree: Any) -> None:
        self._leaves, self.structure = trees.flatten(tree)
        candidates = {i: as_operand(v) for i, v in enumerate(self._leaves) if isinstance(v, (Tracer, Readable))}
        self.places = list(candidates)
        self.originals = [self._leaves[place] for place in self.places]
        self.values = list(candidates.values())
        if candidates:  # The first run must get the frozen arrays too, since its gradient function may keep them.
            self.freeze()

    def freeze(self) -> None:
        """The other arguments are read again in the backward pass, by when the caller may have written to them."""
        self._leaves = [None if place in self.places else freeze_array(leaf) for place, leaf in enumerate(self._leaves)]

    def with_values(self, values: Sequence[Any]) -> Any:
        given = dict(zip(self.places, values, strict=True))
        return trees.unflatten(self.structure, (given.get(place, leaf) for place, leaf in enumerate(self._leaves)))


def _attach_pullback(output: Any, inputs: list[Any], backward: Callable[..., list[Any]], context: list[Any]) -> Any:
    """Give `output` the pullback `backward`, which returns the cotangents of `inputs` and may read `context`."""
    outputs, structure = trees.flatten(output)
    if not inputs:
        return output
    attached = raw.CustomGradient(list(map(as_operand, outputs)), inputs, context, backward=backward)
    return trees.unflatten(structure, map(wrap, attached))


def _run_first_time(run: Callable[[Sequence[Any], bool], Any], arguments: _Arguments) -> tuple[Any, FirstRun]:
    """Call `run` with every traced value that it is given, or closes over, as a constant."""
    constants = stop_gradient(arguments.values)
    with FirstRun(constants) as first:
        result = run(constants, True)
    if first.closure:
        arguments.freeze()
    return result, first


def custom_gradient(function: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """Decorate a function to give it a gradient of your own, as `tf.custom_gradient` does.

    Variables and traced values that the function closes over still get their true gradient.

    Args:
        function: Returns a pair, its result and its gradient function. The latter takes a cotangent per result, and
            returns one per positional argument, with `None` for zero. If it is linear and written in ops, it serves
            forward mode and higher orders too.

    Returns:
        A function with the same parameters that returns the result alone.
    """

    @functools.wraps(function, updated=())
    def with_gradient(*args: Any, **kwargs: Any) -> Any:
        def run(values: Sequence[Any], is_first: bool = False) -> tuple[Any, Callable[..., Any]]:
            with lend(arguments.originals, values, "a custom_gradient function", is_first) as arrays:
                # Plain values stay plain, for code that cannot be traced, so a write shows only in a comparison.
                plain = {place: value for place, value in enumerate(values) if type(value) is np.ndarray}
                pair = function(*arguments.with_values([plain.get(*item) for item in enumerate(arrays)]), **kwargs)
                for place, value in plain.items():
                    if value.ndim and not have_same_bits(value, arrays[place].read()):
                        arrays[place][...] = value
            if not isinstance(pair, tuple) or len(pair) != 2 or not callable(pair[1]):
                raise OpTypeError("a custom_gradient function must return its result and its gradient function")
            return read_all(pair[0]), pair[1]

        arguments = _Arguments(args)
        (output, first_gradient), first = _run_first_time(run, arguments)
        output_structure, is_several = trees.flatten(output)[1], isinstance(output, (tuple, list))
        count, closed = len(arguments.values), len(first.closure)

        def to_arguments(values: list[Any], cotangents: list[Any]) -> list[Any]:
            """`values` are the arguments, the closure and the results, in that order."""
            values, earlier = values[: count + closed], results.with_values(values[count + closed :])
            # An outer transform has to see how the gradient depends on the arguments, so then it is made anew.
            is_anew = closed or first.saw_tracers or any(isinstance(value, Tracer) for value in values)
            gradient, later = first_gradient, None
            with SecondRun(first, values[count:]) if is_anew else contextlib.nullcontext():
                if is_anew:
                    with guard_rules(None):
                        later, gradient = run(values[:count])
                    later = _flatten_results(later)
                rule = functools.partial(pull_back, gradient, values)
                found = apply_rule(rule, cotangents, "the custom gradient")
            return found if later is None else _check_repeated(found, earlier, later, again, values, first)

        def pull_back(gradient: Callable[..., Any], values: list[Any], cotangents: Sequence[Any]) -> list[Any]:
            # The function may work in place, and other values may share their cotangent with these.
            seed = trees.unflatten(output_structure, (c.copy() if type(c) is np.ndarray else c for c in cotangents))
            result = call_on_arrays(gradient, *(seed if is_several else [seed]))
            is_wrapped = len(args) > 1 or (isinstance(result, tuple) and not isinstance(args[0], (tuple, list)))
            found = trees.leaves_like(
                arguments.structure, result if is_wrapped else (result,), "the custom gradient", True
            )
            return [
                as_tangent(found[place], value, "custom gradient") if is_differentiable(value.dtype) else None
                for place, value in zip(arguments.places, values, strict=False)
            ]

        def again(inputs: Sequence[Any]) -> list[Any]:
            with SecondRun(first, inputs[count:]), guard_rules(None):
                return _flatten_results(run(inputs[:count])[0])

        def to_closure(values: list[Any], cotangents: list[Any]) -> list[Any]:
            """`values` are the closure, the arguments and the results, in that order."""
            inputs, earlier = values[closed : closed + count] + values[:closed], values[closed + count :]
            return _pull_back_again(again, inputs, count, results.with_values(earlier), cotangents, first)

        if not (count or closed):
            return wrap_all(output)
        results = _Arguments(_flatten_results(output))
        output = _attach_pullback(output, first.closure, to_closure, arguments.values + results.values)
        return _attach_pullback(output, arguments.values, to_arguments, first.closure + results.values)

    return with_gradient


def checkpoint(function: Callable[..., Any]) -> Callable[..., Any]:
    """Save memory in reverse mode by running a function again in the backward pass.

    Only its arguments and what it closes over are stored. Stateful ops, such as random draws and variable reads, run
    once, and the second run is given the same results.

    Args:
        function: A function that computes the same when it runs again. If it does not, its gradient raises.

    Returns:
        A function with the same parameters, results and derivatives.
    """

    @functools.wraps(function, updated=())
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        def run(values: Sequence[Any], is_first: bool = False) -> tuple[Any, dict[int, Any]]:
            with lend(arguments.originals, values, "a checkpoint", is_first) as arrays:
                positional, keywords = arguments.with_values(arrays)
                return read_all(function(*positional, **keywords)), find_written(arrays)

        arguments = _Arguments((args, kwargs))
        output, first = _run_first_time(run, arguments)
        count, total = len(arguments.values), len(arguments.values) + len(first.closure)

        def again(inputs: Sequence[Any]) -> list[Any]:
            with SecondRun(first, inputs[count:]), guard_rules(None):
                return _flatten_results(run(inputs[:count]))

        def backward(values: list[Any], cotangents: list[Any]) -> list[Any]:
            return _pull_back_again(again, values[:total], 0, results.with_values(values[total:]), cotangents, first)

        if total:
            results = _Arguments(_flatten_results(output))
            output = _attach_pullback(output, arguments.values + first.closure, backward, results.values)
        check_written(arguments.originals, list(output[1]), "a checkpoint")
        write_back(arguments.originals, output[1])
        return wrap_all(output[0])

    return recomputed


def _flatten_results(output: Any) -> list[Any]:
    return list(map(as_operand, trees.flatten(output)[0]))


def _pull_back_again(
    again: _Rerun, inputs: list[Any], start: int, earlier: list[Any], cotangents: list[Any], first: FirstRun
) -> list[Any]:
    """Run the function again under reverse mode, and return the cotangents of `inputs[start:]`."""
    with ReverseTrace() as trace:
        tracers = [trace.watch(value) if is_differentiable(value.dtype) else value for value in inputs[start:]]
        results = again(inputs[:start] + tracers)
    later = list(map(trace.unwrap, results))
    return _check_repeated(
        trace.backward(zip(results, cotangents, strict=True), tracers), earlier, later, again, inputs, first
    )


def _check_repeated(
    found: list[Any], earlier: list[Any], later: list[Any], again: _Rerun, inputs: list[Any], first: FirstRun
) -> list[Any]:
    """Return the cotangents `found`, unless the second run, which they come from, computed other results."""
    earlier, later = stop_gradient(earlier), stop_gradient(later)
    places = [place for place, value in enumerate(earlier) if is_inexact(value.dtype)]
    is_known = not any(isinstance(value, Tracer) for value in (*earlier, *later))
    if is_known and all(agree(earlier[place], later[place]) for place in places):
        return found
    if not all(first.were_traced):
        # The first run gave plain arrays to NumPy's own functions, which round differently from ops. No tolerance
        # can tell that from a real change, so the function runs once more, in the way that it did then.
        with ReverseTrace() as trace:
            constants = zip(stop_gradient(inputs), first.were_traced, strict=True)
            later = stop_gradient(again([trace.watch(value) if is_traced else value for value, is_traced in constants]))
    return _guard_cotangents(found, [(earlier[place], later[place]) for place in places])


def _guard_cotangents(found: list[Any], pairs: list[tuple[Any, Any]]) -> list[Any]:
    """Make each cotangent depend on a check that every pair agrees, so that a graph cannot drop the checks."""
    passed = outcome = np.zeros((), np.float32)
    for pair in pairs:
        outcome = raw.CheckAgreement(outcome, *pair, _UNREPEATABLE)
    return [None if cotangent is None else raw.CheckAgreement(cotangent, outcome, passed) for cotangent in found]


def batched(outputs: list[Any], inputs: list[Any], context: list[Any] | None, backward: Callable[..., Any]) -> Any:
    """The batching rule of `CustomGradient`."""
    return raw.CustomGradient(outputs, inputs, context, backward=on_bare_tracers(vmap(on_bare_tracers(backward))))

"""Every op and its gradient.

Each op is called beside the same one of `tf.raw_ops`, in float32 where it takes that. Small inputs are those of its
definition's samples. Large ones have about 250,000 elements: a 512x512 matrix, or one 56x56 image of 64 channels.
A gradient is the op and its pullback, with `ow.vjp` and with `tf.GradientTape`. Where a result can be a view of the
input, Opwright's is one. "Kernel alone" leaves out conversion and checks, to show how much is NumPy's own cost.
TensorFlow records its caller's stack, so its small calls are a tenth or more quicker from a short script than here.
`python -m benchmarks.suites.every_op [OP...]` prints every ratio, worst first.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import statistics
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from timeit import Timer
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

import opwright as ow
import opwright_ops as ops
from benchmarks import report
from benchmarks.measuring import Result, best_times
from benchmarks.op_calls import Arguments, InList, InVariable, large_calls, small_calls
from opwright.core.op import Op, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.attrs import check_attrs
from opwright.dispatch.conversion import convert_inputs
from opwright.dispatch.kernels import kernel_for
from opwright.testing.calls import is_array, is_continuous

PEER = "tf.raw_ops"
KINDS = ("small", "small, kernel alone", "small gradient", "large", "large gradient")
# Those without a goal are to be as near as NumPy allows.
HEADLINES = dict.fromkeys(("MatMul", "BatchMatMulV2", "Conv2D", "Conv3D"), 1 / 1.5) | dict.fromkeys(
    ("MaxPool", "AvgPool", "DepthwiseConv2dNative")
)
# An op that TensorFlow runs only in a graph raises `RuntimeError`.
REFUSALS = (ow.OpError, tf.errors.OpError, TypeError, ValueError, LookupError, RuntimeError, RuntimeWarning)


class Pair(NamedTuple):
    ours: Callable[[], Any]
    theirs: Callable[[], Any]


def for_opwright(value: Any) -> Any:
    if isinstance(value, InVariable):
        handle = ops.var_handle_op(dtype=value.value.dtype, shape=value.value.shape)
        ops.assign_variable_op(handle, value.value)
        return handle
    return ops.tensor_list_from_tensor(value.rows, value.rows.shape[1:]) if isinstance(value, InList) else value


def for_tensorflow(op: Op, keyword: str, value: Any) -> Any:
    if isinstance(value, InVariable):
        return tf.Variable(value.value).handle
    if isinstance(value, InList):
        return tf.raw_ops.TensorListFromTensor(tensor=value.rows, element_shape=value.rows.shape[1:])
    if any(attr.keyword == keyword for attr in op.parameters):
        return list(value) if isinstance(value, tuple) else value
    if isinstance(value, list):
        return list(map(tf.constant, value))
    return tf.constant(value, tf.quint8 if (op.name, keyword) == ("Dequantize", "input") else None)


def calls(op: Op, arguments: Arguments) -> Pair:
    ours = {keyword: for_opwright(value) for keyword, value in arguments.items()}
    theirs = {keyword: for_tensorflow(op, keyword, value) for keyword, value in arguments.items()}
    return Pair(
        functools.partial(op.public_function, **ours), functools.partial(getattr(tf.raw_ops, op.name), **theirs)
    )


def bare_kernel(op: Op, call: Any) -> Callable[[], Any]:
    """The same call with its arguments converted and checked beforehand, which leaves the NumPy code."""
    bound = inspect.signature(op.function).bind(**call.keywords)
    bound.apply_defaults()
    inputs = convert_inputs(op, tuple(bound.arguments[argument.keyword] for argument in op.inputs))
    attrs = {attr.keyword: bound.arguments[attr.keyword] for attr in op.parameters}
    check_attrs(op, attrs, inputs)
    values = [np.asarray(value) if isinstance(value, np.generic) else value for value in flatten(inputs)]
    return functools.partial(kernel_for(op, [value.dtype for value in values]), *unflatten(values, inputs), **attrs)


def timer(call: Any) -> Timer:
    """A partial's keywords written out, as a user would: merging them would be a good part of a small call's time."""
    keywords = getattr(call, "keywords", {})
    positional = {f"input_{place}": value for place, value in enumerate(getattr(call, "args", ()))}
    names = {"function_": getattr(call, "func", call), **positional, **keywords}
    return Timer(f"function_({', '.join([*positional, *(f'{key}={key}' for key in keywords)])})", globals=names)


def gradient_calls(op: Op, forward: Any) -> Pair | None:
    """Through the op's first output, to every continuous input that has a rule. None where there is no such thing."""

    def is_smooth(value: Any) -> bool:
        return all(is_array(item) and is_continuous(item) for item in flatten([value]))

    rules = zip(op.inputs, op.gradient(), strict=True) if op.gradient else ()
    ruled = [argument.keyword for argument, rule in rules if rule is not None and not getattr(rule, "stub", False)]
    names = [name for name in ruled if is_smooth(forward.ours.keywords[name])]
    outputs = flatten(op.split(forward.ours()))
    if not (names and outputs and is_smooth(outputs[0])):
        return None
    primals, sources = ([call.keywords[name] for name in names] for call in forward)
    cotangent = np.ones_like(outputs[0])
    their_cotangent = tf.constant(cotangent)

    def first(result: Any) -> Any:
        return first(result[0]) if isinstance(result, (list, tuple)) else result

    def function(*values: Any) -> Any:
        return first(forward.ours(**dict(zip(names, values, strict=True))))

    def theirs() -> Any:
        with tf.GradientTape() as tape:
            tape.watch(sources)
            output = first(forward.theirs())
        return tape.gradient(output, sources, their_cotangent)

    with contextlib.suppress(*REFUSALS):
        if any(gradient is not None for gradient in flatten(theirs())):
            return Pair(lambda: ow.vjp(function, *primals)[1](cotangent), theirs)
    return None


def first_accepted(op: Op, candidates: Iterable[Arguments]) -> tuple[Arguments, Pair] | None:
    """The first call that both libraries compute, and that stays in the op's domain."""
    for arguments in candidates:
        with contextlib.suppress(*REFUSALS), warnings.catch_warnings(action="error", category=RuntimeWarning):
            pair = calls(op, arguments)
            outputs = flatten(op.split(pair.ours()))
            if not any(np.isnan(out).any() for out in outputs if is_array(out) and is_continuous(out)):
                pair.theirs()
                return arguments, pair
    return None


def pairs(op: Op) -> Iterator[tuple[str, Pair]]:
    # TensorFlow aborts the process on this op's sample.
    if op.category == "logging" or op.name == "UnicodeDecodeWithOffsets":
        return
    if not (small := first_accepted(op, small_calls(op))):
        return
    for size, found in (("small", small), ("large", first_accepted(op, large_calls(op, small[0])))):
        if found:
            yield size, found[1]
            if size == "small":
                yield "small, kernel alone", Pair(bare_kernel(op, found[1].ours), found[1].theirs)
            if backward := gradient_calls(op, found[1]):
                yield f"{size} gradient", backward


def measure(names: Sequence[str]) -> dict[str, dict[str, Result]]:
    """Results by kind and by op."""
    results: dict[str, dict[str, Result]] = {kind: {} for kind in KINDS}
    # Until it has once freed a big block, glibc maps fresh pages for each large array, which would slow the first ops.
    np.empty(2**24, np.uint8)
    for name in names:
        for kind, pair in pairs(op_of(getattr(ops.raw, name))):
            rounds = 12 if name in HEADLINES else 3 if "large" in kind else 8
            ours, theirs = best_times(list(map(timer, pair)), rounds, seconds=0.002 if "large" in kind else 0.0007)
            results[kind][name] = Result(f"{name}, {kind}", ours, PEER, theirs)
    return results


def worst_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.ratio)


def print_all(names: Sequence[str], results: dict[str, dict[str, Result]]) -> None:
    for kind, by_op in results.items():
        print(f"\n  {kind}:", *map(report.line, worst_first(by_op.values())), sep="\n  ")
    for kind, by_op in results.items():
        print(f"\n  Slower than TensorFlow, {kind}:", *(name for name in by_op if by_op[name].ratio < 1))
    print("\n  Not timed:", *(name for name in names if name not in results["small"]))
    print(
        "\n  Timed on a small input only:", *(name for name in results["small"] if name not in results["large"]), "\n"
    )


def run(names: Sequence[str] = ()) -> Iterator[Result]:
    names = names or [name for name in dir(ops.raw) if name[0].isupper() and hasattr(tf.raw_ops, name)]
    results = measure(names)
    print_all(names, results)
    for kind, by_op in results.items():
        if by_op:
            ours = statistics.geometric_mean(result.ours for result in by_op.values())
            theirs = statistics.geometric_mean(result.theirs for result in by_op.values())
            yield Result(
                f"Geometric mean of {len(by_op)} ops, {kind}", ours, PEER, theirs, 3 if kind == "small" else None
            )
    yield from (
        results["large"][name]._replace(goal=goal) for name, goal in HEADLINES.items() if name in results["large"]
    )
    whole_calls = (by_op for kind, by_op in results.items() if "kernel" not in kind)
    yield from worst_first(result for by_op in whole_calls for result in by_op.values())[:12]


if __name__ == "__main__":
    print(*map(report.line, run(sys.argv[1:])), sep="\n")

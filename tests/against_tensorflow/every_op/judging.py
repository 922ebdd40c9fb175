"""Calls an op in Opwright and in TensorFlow, and compares the results."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import tensorflow as tf

import opwright as ow
from opwright_ops import raw

HALVES = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))
FINITE = (0.0, -0.0, 1.0, -1.0)
NO_INFINITY = (np.nan, *FINITE)
NO_NAN = (np.inf, -np.inf, *FINITE)
SPECIAL = (np.nan, *NO_NAN)
_NO_KERNEL = re.compile("Could not find device for node|is not in the list of allowed values|No registered")


class Case(NamedTuple):
    """How to try an op.

    An element may be off by `ulps` times the dtype's epsilon, times the sum of its own magnitude and a floor. The floor
    is 0 where the result has a small relative error everywhere. Where terms cancel, the error follows the size of the
    terms instead, so the floor is a number of that size, or `LARGEST` for the result's largest finite magnitude.
    """

    run: Callable[..., None]
    ulps: float = 0
    floor: Any = 0
    dtypes: str | None = None
    """The names of the dtypes to try, if not all those that the op's first input takes."""
    special: tuple[float, ...] | None = SPECIAL
    """What to mix into floating inputs. A case leaves out those for which docs/differences.md has an entry."""
    empty: bool = True
    """Whether to try empty arrays. For some ops TensorFlow then returns uninitialised memory."""
    huge: bool = False
    """Whether to try the size at which even cheap work is shared among threads."""
    single: bool = False
    """Whether TensorFlow holds attrs or intermediate values in float32, even for float64 inputs."""
    spreads_nan: bool = False
    """Whether TensorFlow multiplies NaN by weights of zero. Where it then has NaN, a number is right too."""


LARGEST = object()
CASES: dict[str, Case] = {}


def case(names, **settings):
    """Register `run(op, draw)` as the case of each op in `names`. Every call of `op` in it is compared."""

    def register(run):
        for name in names.split():
            assert name not in CASES, f"{name} has two cases"
            CASES[name] = Case(run, **settings)
        return run

    return register


class Pair(NamedTuple):
    """An argument that each library holds in its own way, such as a handle."""

    ours: Any
    theirs: Any


class NoVerdict(Exception):
    """TensorFlow has no kernel for the dtype, or does not take empty arrays."""


class Judge:
    """Stands for one op in both libraries. `judge.Name` stands for another op, with the same tolerance."""

    def __init__(self, name, case, is_empty, compared):
        """The name of each op whose call has been compared is added to the set `compared`."""
        self.name, self._case, self._is_empty, self._compared = name, case, is_empty, compared

    def __getattr__(self, name):
        return Judge(name, self._case, self._is_empty, self._compared)

    def takes(self, keyword):
        return keyword in _list_parameters(self.name)

    def __call__(self, *arguments, view=lambda *outputs: outputs, in_graph=False, peer=None, **keywords):
        """Compare one call and return TensorFlow's result.

        `view` picks what is well defined from the outputs. `in_graph` is for ops that TensorFlow cannot run eagerly,
        and `peer` stands in for one that it cannot run at all.
        """
        keywords |= dict(zip(_list_parameters(self.name)[: len(arguments)], arguments, strict=True))
        function = getattr(raw, self.name)
        is_stateful = ow.op_of(function).is_stateful
        peer = peer or getattr(tf.raw_ops, self.name)
        expected = precise = self._call_tensorflow(peer, keywords, _to_tensorflow, in_graph)
        if self._case.ulps and not is_stateful and any(map(_is_half, tf.nest.flatten(keywords))):
            # TensorFlow rounds after every step in 16 bits, so its float32 kernel is the better judge of values.
            precise = self._call_tensorflow(peer, keywords, lambda value: _to_tensorflow(_widen(value)), in_graph)
        for layout in (_keep_layout,) if is_stateful else (_keep_layout, _scatter_in_memory):
            with np.errstate(all="ignore"):
                found = _list_outputs(function(**_map_arguments(functools.partial(_to_opwright, layout), keywords)))
            try:
                self._compare(found, expected, precise, view)
            except AssertionError as error:
                error.add_note(f"{self.name}({_describe(keywords)}), {layout.__name__}")
                raise
        self._compared.add(self.name)
        results = [
            Pair(ours, theirs) if tf.is_tensor(theirs) else theirs for ours, theirs in zip(found, expected, strict=True)
        ]
        return results[0] if len(results) == 1 else results

    def _call_tensorflow(self, peer, keywords, convert, in_graph):
        def call():
            return peer(**_map_arguments(convert, keywords))

        try:
            outputs = _list_outputs(
                tf.function(call, autograph=False).get_concrete_function()() if in_graph else call()
            )
        except tf.errors.OpError as error:
            if self._is_empty or _NO_KERNEL.search(error.message):
                raise NoVerdict from error
            raise
        return [each if each.dtype in (tf.resource, tf.variant) else _to_array(each.numpy()) for each in outputs]

    def _compare(self, found, expected, precise, view):
        assert len(found) == len(expected)
        arrays = [place for place, output in enumerate(expected) if not tf.is_tensor(output)]
        views = (view(*(_to_array(outputs[place]) for place in arrays)) for outputs in (found, expected, precise))
        for place, (ours, theirs, values) in enumerate(zip(*views, strict=True)):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), f"output {place}"
            wrong = _find_mismatches(ours, values, self._case)
            assert not wrong.any(), (
                f"output {place} differs in {wrong.sum()} of {wrong.size} elements, first at "
                f"{np.argwhere(wrong)[0]}: {ours[wrong][:4]}, where TensorFlow has {values[wrong][:4]}"
            )


def _find_mismatches(found, expected, case):
    dtype = found.dtype
    if dtype.kind in "biuO":
        return np.asarray(found != expected)
    epsilon = float(ml_dtypes.finfo(dtype).eps)
    tolerance = case.ulps * (max(epsilon, 2.0**-23) if case.single else epsilon)
    with np.errstate(all="ignore"):
        if dtype in HALVES:
            # Work in 16 bits may round a few times, but must not pile up errors over a long sum.
            tolerance = min(case.ulps, 4) * epsilon
            found, expected = found.astype(np.float32), expected.astype(dtype).astype(np.float32)
        wrong = np.asarray(found != expected)
        if wrong.any():
            magnitude = np.abs(expected)
            floor = np.max(magnitude, where=np.isfinite(magnitude), initial=0) if case.floor is LARGEST else case.floor
            # TensorFlow flushes subnormal numbers to zero.
            bound = tolerance * (magnitude + floor) + float(ml_dtypes.finfo(dtype).tiny)
            is_close = (np.abs(found - expected) <= bound) & np.isfinite(magnitude)
            wrong &= ~is_close & ~(np.isnan(expected) & (np.isnan(found) | case.spreads_nan))
    return wrong


@functools.cache
def _list_parameters(name):
    return list(inspect.signature(getattr(raw, name)).parameters)


def _list_outputs(result):
    if isinstance(result, (list, tuple)):
        return [output for item in result for output in _list_outputs(item)]
    return [] if result is None else [result]


def _map_arguments(convert, keywords):
    return {
        key: list(map(convert, value)) if type(value) is list else convert(value) for key, value in keywords.items()
    }


def _to_array(value):
    return np.asarray(value, object if isinstance(value, bytes) else None)


def _is_half(value):
    return isinstance(value, np.ndarray) and value.dtype in HALVES


def _widen(value):
    return value.astype(np.float32) if _is_half(value) else value


def _to_tensorflow(value):
    if isinstance(value, np.ndarray):
        return tf.constant(value, tf.as_dtype(value.dtype))
    return value.theirs if isinstance(value, Pair) else value


def _to_opwright(layout, value):
    if isinstance(value, np.ndarray):
        value = layout(value)
        value.flags.writeable = False  # A kernel that writes to its input then fails.
    return value.ours if isinstance(value, Pair) else value


def _keep_layout(array):
    return array.view()


def _scatter_in_memory(array):
    """The same values in Fortran's order, with the last axis running backwards."""
    return np.asfortranarray(array[..., ::-1])[..., ::-1] if array.ndim else array.view()


def _describe(keywords):
    summaries = _map_arguments(lambda x: f"{x.dtype}{list(x.shape)}" if isinstance(x, np.ndarray) else x, keywords)
    return ", ".join(f"{key}={str(summary)[:60]}" for key, summary in summaries.items())

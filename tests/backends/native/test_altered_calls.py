"""A kernel may check more than its op's rule or decomposition does. Native code must refuse what the kernel refuses.

Each op that becomes machine code is tried on its samples, with an index, an axis, an attr, a shape or a number altered.
"""

import dataclasses
import random
import warnings

import numpy as np
import pytest

import opwright as ow
from opwright.backends.primitives.reduction import _RULES
from opwright.core import shapes
from opwright.testing.calls import Call, is_array
from opwright.testing.comparing import are_finite, require_same
from opwright.testing.compiled import _fill_unset_items
from opwright.testing.reports import Mismatch, Report
from opwright.testing.sampling import Sampler, is_opaque
from opwright.testing.suites import ops_in

OPS = {
    name: op
    for name, op in ops_in("opwright_ops").items()
    if (op in _RULES or op.decomposition or op.is_elementwise) and not (op.is_stateful or op.tracing)
}
NUMBERS = {"i": (-9, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 9), "u": (0, 1, 2, 9), "f": (np.nan, np.inf, -np.inf, 0, -1)}


def alter_attr(value, choices):
    if type(value) is tuple and value:
        place = choices.randrange(len(value))
        return (
            *value[:place],
            *[alter_attr(value[place], choices)] * choices.choice((0, 1, 1, 1, 2)),
            *value[place + 1 :],
        )
    return choices.choice(NUMBERS["i"]) if type(value) is int else not value if type(value) is bool else value


def alter_array(x, choices):
    if x.size and x.dtype.kind in NUMBERS and choices.random() < 0.6:
        x = x.copy()
        x.flat[choices.randrange(x.size)] = choices.choice(NUMBERS[x.dtype.kind])
        return x
    shape = list(x.shape)
    place = choices.randint(0, x.ndim)
    shape[place : place + choices.choice((0, 1, 1, 1))] = choices.choice(([], [0], [1], [2], [3]))
    return np.resize(x, shape)


def alter(call, choices):
    places = [place for place, value in enumerate(call.values) if is_array(value)]
    keys = [key for key, value in call.attrs.items() if type(value) in (int, bool, tuple)]
    if not places + keys:
        return call
    if isinstance(key := choices.choice(places + keys), str):
        return dataclasses.replace(call, attrs=call.attrs | {key: alter_attr(call.attrs[key], choices)})
    return call.with_replaced([key], [alter_array(call.values[key], choices)])


def is_defined_at_infinities(op, results):
    """What a cast makes of one depends on the processor."""
    return not op.is_elementwise or all(result.dtype.kind not in "iu" for result in results)


def compare_outcomes(call, constant_places):
    places = [place for place in range(len(call.values)) if place not in constant_places]

    def run_on(backend):
        compiled = ow.jit(lambda *values: call.with_replaced(places, values).run(), backend=backend)
        try:
            return compiled(*(call.values[place] for place in places))
        except ow.OpError as error:
            return error

    expected, found = run_on("numpy"), run_on("native")
    if isinstance(expected, Exception) or isinstance(found, Exception):
        assert (type(found), str(found)) == (type(expected), str(expected)), f"{found!r:.80} is not {expected!r}"
    elif are_finite(filter(is_array, call.values)) or is_defined_at_infinities(call.op, expected):
        expected = list(map(_fill_unset_items, expected, found))
        require_same(found, expected, ("native code", "NumPy"), call.values)


def suits_machine_code(value):
    """A list whose items may differ in shape is left to NumPy as soon as they do."""
    if is_array(value):
        return value.dtype.char in "?bhilBHILfdO"
    return value.contents is not None and shapes.is_known(value.contents.shape)


def draw_altered_calls(op, count, seed=0):
    """Each with the places of the inputs that are constants: mostly the static ones, but at times more or none."""
    sampler, choices = Sampler(op, Report(op), np.random.default_rng(seed)), random.Random(seed)
    examples = [Call.by_keyword(op, each.arguments) for each in op.examples() if each.arguments is not None]
    if callable(op.samples()) or not is_opaque(op):
        sampler.collect(examples)
    calls = [*examples, *(sample.call for sample in sampler.samples)]
    calls = [call for call in calls if all(map(suits_machine_code, call.values))]
    for _ in range(count if calls else 0):
        call = alter(choices.choice(calls), choices)
        statics = [place for place, owner in enumerate(call.owners) if owner.static]
        integers = [place for place, value in enumerate(call.values) if value.dtype.kind in "iu"]
        yield call, choices.choice((statics, statics, statics + integers, []))


@pytest.mark.usefixtures("only_intended_reruns")
@pytest.mark.parametrize("name", OPS)
def test_native_code_refuses_and_accepts_what_numpy_does(name):
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for call, constant_places in draw_altered_calls(OPS[name], 4 if OPS[name].is_elementwise else 12):
            try:
                compare_outcomes(call, constant_places)
            except (AssertionError, Mismatch) as error:
                pytest.fail(f"{error}\n{call}", pytrace=False)

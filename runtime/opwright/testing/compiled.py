"""Checking that a call gives the same under `jit` as it does eagerly."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.transforms import vjp
from opwright.compilation.jit import jit
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import OpError
from opwright.core.inference import Spec
from opwright.testing.calls import Call, is_array
from opwright.testing.comparing import require_same
from opwright.testing.handles import packing_of
from opwright.testing.reports import Mismatch, describe_error
from opwright.testing.sampling import Sample, is_opaque

_NAMES = ("jit", "an eager call")


def check_compiled(sample: Sample, random: np.random.Generator) -> None:
    """Compare `jit` with an eager call: with static inputs as constants, then traced, which leaves sizes unknown."""
    call = sample.call
    if call.op.is_stateful and not all(is_array(value) or packing_of(value) for value in call.values):
        return  # it may have changed a handle that cannot be copied
    dynamic = tuple(place for place, owner in enumerate(call.owners) if not owner.static)
    for places in dict.fromkeys([dynamic, tuple(range(len(call.values)))][: 1 + sample.is_thorough]):
        try:
            _compare(call, list(places))
        except Exception as error:
            code = call.script_for_transform(
                "ow.jit({function})({values})", list(places), [call.values[p] for p in places]
            )
            raise Mismatch(describe_error(error), code) from error


def _compare(call: Call, places: list[int]) -> None:
    eager, traced = call.copy(), call.copy()
    try:
        expected = eager.run()
    except OpError:  # the first call used something up: it moved a file, say
        return
    found = jit(lambda *values: traced.with_replaced(places, values).run())(*(traced.values[place] for place in places))
    if call.op.is_stateful and not is_opaque(call.op):  # a random draw, say
        ours, theirs = (", ".join(str(Spec(v.dtype, v.shape)) for v in values) for values in (found, expected))
        if ours != theirs:
            raise Mismatch(f"{_NAMES[0]} gives {ours}, but {_NAMES[1]} gives {theirs}")
    else:
        require_same([*found, *_variables(traced)], [*expected, *_variables(eager)], _NAMES, call.values)


def _variables(call: Call) -> list[Any]:
    return [value for value in call.values if value.dtype == RESOURCE]


def check_compiled_gradient(call: Call, places: list[int], function: Callable[..., list[Any]]) -> None:
    """Compare a gradient under `jit` with the eager one. `function` is `call` as a function of its `places`."""

    def gradient(*values: Any) -> tuple[Any, ...]:
        outputs, pullback = vjp(function, *values)
        cotangents: tuple[Any, ...] = pullback(outputs)
        return cotangents

    point = [call.values[place] for place in places]
    expected = gradient(*point)
    try:
        require_same(jit(gradient)(*point), expected, _NAMES, call.values)
    except Exception as error:
        template = "def gradient(*xs):\n    out, pullback = ow.vjp({function}, *xs)\n    return pullback(out)\n"
        code = call.script_for_transform(template + "ow.jit(gradient)({values})", places, point)
        raise Mismatch(describe_error(error), code) from error

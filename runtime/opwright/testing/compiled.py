"""Checking that a call gives the same under `jit` as it does eagerly, on each back end."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.autodiff.transforms import vjp
from opwright.backends.selection import BackendName
from opwright.compilation.jit import jit
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import OpError
from opwright.core.inference import Spec
from opwright.kernels.list.items import TensorList
from opwright.testing.calls import Call, is_array
from opwright.testing.comparing import require_same
from opwright.testing.handles import packing_of
from opwright.testing.reports import Mismatch
from opwright.testing.sampling import Sample, is_opaque

_NAMES = {"numpy": ("jit", "an eager call"), "native": ("native code", "an eager call")}
_JIT = {"numpy": "ow.jit(%s)", "native": 'ow.jit(%s, backend="native")'}
_MOST_NATIVE = 6
"""How many samples of one op are compiled to machine code for their shapes and attrs. Each takes some 10 ms."""


def find_back_ends() -> list[BackendName]:
    """Return the back ends that can run here."""
    return ["numpy", "native"] if importlib.util.find_spec("llvmlite") else ["numpy"]


def choose_native_samples(samples: Sequence[Sample]) -> list[Sample]:
    """Choose a sample for each combination of dtypes, and a few more, if there is a native back end."""
    if "native" not in find_back_ends():
        return []
    by_dtypes = {tuple(value.dtype for value in s.values): s for s in samples}
    thorough = [sample for sample in samples if sample.is_thorough]
    chosen = [*by_dtypes.values(), *thorough[:: len(thorough) // _MOST_NATIVE + 1]]
    return list({id(sample): sample for sample in chosen if not sample.call.op.is_stateful}.values())


def check_compiled(sample: Sample, random: np.random.Generator) -> None:
    """Compare `jit` with an eager call: with static inputs as constants, then traced, which leaves sizes unknown."""
    call = sample.call
    if call.op.is_stateful and not all(is_array(value) or packing_of(value) for value in call.values):
        return  # it may have changed a handle that cannot be copied
    _check_on(call, call.dynamic_places, "numpy")
    if sample.is_thorough and any(owner.static for owner in call.owners):
        _check_on(call, list(range(len(call.values))), "numpy")


def check_native(sample: Sample) -> None:
    """Compare machine code, which comes from the op's ufuncs or its decomposition, with an eager call."""
    _check_on(sample.call, sample.call.dynamic_places, "native")


def _check_on(call: Call, places: list[int], backend: BackendName) -> None:
    with call.reproducing_with(_JIT[backend] % "{function}" + "({values})", places, call.values_at(places)):
        _compare(call, places, backend)


def _compare(call: Call, places: list[int], backend: BackendName) -> None:
    eager, traced, names = call.copy(), call.copy(), _NAMES[backend]
    try:
        expected = eager.run()
    except OpError:  # the first call used something up: it moved a file, say
        return
    compiled = jit(lambda *values: traced.with_replaced(places, values).run(), backend=backend)
    found = compiled(*traced.values_at(places))
    if backend == "native":
        expected = [_fill_unset_items(*pair) for pair in zip(expected, found, strict=True)]
    if call.op.is_stateful and not is_opaque(call.op):  # a random draw, say
        ours, theirs = (", ".join(str(Spec(v.dtype, v.shape)) for v in values) for values in (found, expected))
        if ours != theirs:
            raise Mismatch(f"{names[0]} gives {ours}, but {names[1]} gives {theirs}")
    else:
        require_same([*found, *_variables(traced)], [*expected, *_variables(eager)], names, call.values)


def _fill_unset_items(expected: Any, found: Any) -> Any:
    """Machine code stores zeros for the items of a list that are unset, which is how they read."""
    if isinstance(expected, TensorList) and isinstance(found, TensorList):
        for index, (theirs, ours) in enumerate(zip(expected.to_list(), found.to_list(), strict=False)):
            if theirs is None and is_array(ours):
                expected = expected.with_item(index, np.zeros_like(ours), may_grow=False)
    return expected


def _variables(call: Call) -> list[Any]:
    return [value for value in call.values if value.dtype == RESOURCE]


def check_compiled_gradient(call: Call, places: list[int], backend: BackendName) -> None:
    """Compare the gradient for the inputs at `places` under `jit` with the eager one."""
    function, point = call.differentiable_function_of(places), call.values_at(places)

    def gradient(*values: Any) -> tuple[Any, ...]:
        outputs, pullback = vjp(function, *values)
        cotangents: tuple[Any, ...] = pullback(outputs)
        return cotangents

    expected = gradient(*point)
    # Machine code rounds differently, in the least precise dtype that the gradient passes through.
    rounded = [*call.values, *(function(*point) if backend == "native" else ())]
    template = "def gradient(*xs):\n    out, pullback = ow.vjp({function}, *xs)\n    return pullback(out)\n"
    with call.reproducing_with(template + _JIT[backend] % "gradient" + "({values})", places, point):
        require_same(jit(gradient, backend=backend)(*point), expected, _NAMES[backend], rounded)

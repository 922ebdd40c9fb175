"""What must hold of each valid call, derivatives aside. Each check raises if it does not."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from opwright.autodiff.batching.vmap import vmap
from opwright.core import shapes
from opwright.core.errors import OpError
from opwright.core.inference import Spec, infer
from opwright.core.op import Op
from opwright.core.tracers import flatten
from opwright.testing.calls import Call, is_array, is_continuous
from opwright.testing.comparing import are_finite, require_same
from opwright.testing.compiled import check_compiled
from opwright.testing.reports import Mismatch, describe_error
from opwright.testing.sampling import Sample

Check: TypeAlias = Callable[[Sample, np.random.Generator], None]

_LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "in Fortran order": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "stored backwards": lambda x: np.flip(np.flip(x).copy()),
}


def checks_for(op: Op) -> dict[str, Check]:
    is_pure = not op.is_stateful
    is_batched = op.is_elementwise or op.batching or op.decomposition or "batchwise" in op.traits
    applies = {
        "shape rule": (check_shapes, True),
        "repeatability": (check_repeatable, is_pure),
        "memory layout": (check_layouts, is_pure),
        "jit": (check_compiled, True),
        "decomposition": (check_decomposition, is_pure and op.kernel and op.decomposition),
        "trait elementwise": (check_elementwise, is_pure and op.is_elementwise),
        "trait commutative": (check_commutative, is_pure and "commutative" in op.traits),
        "trait quiet": (check_quiet, is_pure and "quiet" in op.traits and (op.is_elementwise or not op.kernel)),
        "trait batchwise" if "batchwise" in op.traits else "vmap": (check_vmap, is_pure and is_batched),
    }
    return {name: check for name, (check, applicable) in applies.items() if applicable}


def check_shapes(sample: Sample, random: np.random.Generator) -> None:
    """Whatever is known of the inputs, inference neither refuses a valid call nor contradicts its results."""
    call = sample.call
    for specs in _make_partial_specs(call, random) if sample.is_thorough else [_make_full_specs(call)]:
        try:
            inferred = flatten(infer(call.op, call.with_values(specs).inputs, call.attrs))
        except Exception as error:
            raise Mismatch(f"given {_describe_specs(call, specs)}, inference raises {describe_error(error)}") from error
        for index, (spec, output) in enumerate(zip(inferred, sample.outputs, strict=True)):
            if spec.dtype != output.dtype or not shapes.compatible(spec.shape, output.shape):
                raise Mismatch(
                    f"given {_describe_specs(call, specs)}, output {index} is inferred to be {spec}, "
                    f"but the kernel returns {Spec(output.dtype, output.shape)}"
                )


def _make_full_specs(call: Call) -> list[Spec]:
    pairs = zip(call.owners, call.values, strict=True)
    return [Spec.of(v) if owner.static or not is_array(v) else Spec(v.dtype, v.shape) for owner, v in pairs]


def _make_partial_specs(call: Call, random: np.random.Generator) -> Iterator[list[Spec]]:
    known = _make_full_specs(call)
    yield known
    arrays = [place for place, value in enumerate(call.values) if is_array(value)]
    dynamic = [place for place in arrays if not call.owners[place].static]
    groups = dict.fromkeys([*((place,) for place in arrays), tuple(dynamic), tuple(arrays)])
    ways: tuple[Callable[[Any], shapes.Shape], ...] = (
        lambda shape: tuple(None if random.random() < 0.5 else size for size in shape),
        lambda shape: (None,) * len(shape),
        lambda shape: None,
    )
    for group in groups:
        for hidden in ways:
            yield [Spec(spec.dtype, hidden(spec.shape)) if p in group else spec for p, spec in enumerate(known)]
    yield [Spec(spec.dtype, spec.shape) if p in arrays else spec for p, spec in enumerate(known)]


def _describe_specs(call: Call, specs: list[Spec]) -> str:
    pairs = zip(call.owners, specs, strict=True)
    return ", ".join(f"{a.keyword}={spec if spec.value is None else spec.value.tolist()}" for a, spec in pairs) or "it"


def check_repeatable(sample: Sample, random: np.random.Generator) -> None:
    """An op that is not `stateful` must give the same results when it is called again."""
    names = ("a second call", "the first; is the op `stateful`?")
    require_same(sample.call.copy().run(), sample.outputs, names, sample.call.values)


def check_layouts(sample: Sample, random: np.random.Generator) -> None:
    """The result is the same however the inputs lie in memory, and when they are read-only."""
    call = sample.call
    places = [place for place, value in enumerate(call.values) if is_array(value)]
    groups = [places, *([place] for place in places[:4] if sample.is_thorough and len(places) > 1)]
    for (layout, arrange), group in itertools.product(_LAYOUTS.items(), groups):
        arrays = [arrange(value) if (value := call.values[place].copy()).ndim else value for place in group]
        for array in arrays:
            array.flags.writeable = False
        which = "the inputs" if group is places else f"`{call.owners[group[0]].keyword}`"
        names = (f"a call with {which} {layout}", "one in C order")
        require_same(call.with_replaced(group, arrays).run(), sample.outputs, names, call.values)


def check_decomposition(sample: Sample, random: np.random.Generator) -> None:
    call, op = sample.call.copy(), sample.call.op
    assert op.decomposition is not None
    if sample.is_finite:
        lowered = flatten(op.split(op.decomposition(*call.inputs, **call.attrs)))
        require_same(lowered, sample.outputs, ("the decomposition", "the kernel"), call.values)


def check_commutative(sample: Sample, random: np.random.Generator) -> None:
    swapped = sample.call.copy().with_values(reversed(sample.call.copy().values))
    require_same(swapped.run(), sample.outputs, ("the call with its inputs swapped", "this call"), swapped.values)


def check_quiet(sample: Sample, random: np.random.Generator) -> None:
    """No warning escapes at the values where arithmetic divides by zero, overflows or has no answer."""
    call = sample.call
    places = [place for place in call.dynamic_places if is_continuous(call.values[place])]
    for number in (0, -1000, 1000) if sample.is_thorough else ():
        extreme = call.copy().with_replaced(places, [np.full_like(call.values[place], number) for place in places])
        try:
            with warnings.catch_warnings(action="error"), np.errstate(all="warn", under="ignore"):
                extreme.run()
        except OpError:
            continue
        except Warning as warning:
            raise Mismatch(describe_error(warning), str(extreme)) from None


def check_elementwise(sample: Sample, random: np.random.Generator) -> None:
    """An element of the result follows from the matching elements of the inputs alone."""
    call = sample.call.copy()
    if not all(map(is_array, call.values)):
        return
    if call.op.shape and not shapes.broadcasts(*(value.shape for value in call.values)):
        return  # no elements match, and the op's own shape rule says what it returns
    shape = np.broadcast_shapes(*(value.shape for value in call.values))
    if any(output.shape != shape for output in sample.outputs):
        raise Mismatch(f"the inputs broadcast to {shape}, but the result's shape is {sample.outputs[0].shape}")
    for _ in range(0 if 0 in shape else 3 if sample.is_thorough else 1):
        index = [int(random.integers(size)) for size in shape]
        alone = call.with_values(_element(value, index) for value in call.values).run()
        expected = [_element(output, index) for output in sample.outputs]
        require_same(alone, expected, (f"a call on element {index} alone", "the whole call"), call.values)


def _element(value: Any, index: list[int]) -> Any:
    """The element that broadcasting puts at `index`, as an array of the same rank."""
    pairs = zip(index[len(index) - value.ndim :], value.shape, strict=True)
    return value[(*(slice(at % size, at % size + 1) for at, size in pairs), ...)]


def check_vmap(sample: Sample, random: np.random.Generator) -> None:
    """`vmap` gives what a loop does, with all inputs mapped and with only one."""
    call = sample.call
    places = call.dynamic_places
    if not (sample.is_thorough and places and all(map(is_array, sample.values))):
        return
    for mapped in [places, [int(random.choice(places))]][: len(places)]:
        rows = [sample, *(_find_nearby_sample(sample, mapped, random) for _ in range(2))]
        batches = [np.stack([row.call.values[place] for row in rows]) for place in mapped]
        looped = [
            np.stack(list(map(np.asarray, column))) for column in zip(*(row.outputs for row in rows), strict=True)
        ]
        with call.reproducing_with("ow.vmap({function})({values})", mapped, batches):
            batched = vmap(lambda *values, mapped=mapped: call.copy().with_replaced(mapped, values).run())(*batches)
            require_same(batched, looped, ("vmap", "a loop"), call.values)


def _find_nearby_sample(sample: Sample, places: list[int], random: np.random.Generator) -> Sample:
    """A valid call with other values at `places` and results of the same shapes; failing that, the same call."""

    def shuffled(value: Any) -> Any:
        return scaled(random.permutation(value.ravel()).reshape(value.shape))

    def scaled(value: Any) -> Any:
        return np.asarray(value * random.uniform(0.7, 1)).astype(value.dtype) if is_continuous(value) else value

    for change in (shuffled, scaled):
        call = sample.call.with_replaced(places, [change(sample.call.values[place]) for place in places])
        try:
            outputs = call.copy().run()
        except OpError:
            continue
        if are_finite(outputs) and [o.shape for o in outputs] == [o.shape for o in sample.outputs]:
            return sample._replace(call=call, outputs=outputs)
    return sample

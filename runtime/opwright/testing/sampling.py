"""Finding valid calls of an op: for each of its `samples`, each allowed dtype, and each value of its attrs."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import DType, name_of
from opwright.core.errors import KERNEL_ERRORS, MissingKernelError, OpError
from opwright.core.inference import check_requirements
from opwright.core.op import REQUIRED, Attr, Op
from opwright.core.signature import all_attrs
from opwright.testing.calls import Call, is_array
from opwright.testing.cases import is_open, make_exact_case, make_similar_case, refit_case, without_shape
from opwright.testing.comparing import are_finite
from opwright.testing.domains import move_into_domain
from opwright.testing.drawing import FLOAT_RANGES, PLAIN_STYLES, Case, Draw, dtype_attrs, dtypes_allowed
from opwright.testing.feeding import Fed
from opwright.testing.reports import Report, describe_error

_ATTEMPTS = 160
_ATTEMPTS_FOR_A_VARIATION = 40
_ATTEMPTS_TO_BROADCAST = 8
_SIZES = range(2, 8)
_MOST_CALLS_FROM_A_FUNCTION = 64


class Sample(NamedTuple):
    """A call that the op accepted."""

    call: Call
    outputs: list[Any]
    case: Case
    is_thorough: bool
    """Whether it merits the slower checks. One that only varies a dtype does not."""

    @property
    def is_finite(self) -> bool:
        return are_finite(self.outputs)

    @property
    def values(self) -> list[Any]:
        """The inputs and the outputs, as one flat list."""
        return [*self.call.values, *self.outputs]

    @property
    def is_complex(self) -> bool:
        return any(value.dtype.kind == "c" for value in self.values)


class Refusal(NamedTuple):
    reason: str
    call: Call | None = None
    """The call, if it met `requires` and it was the kernel that raised."""


def is_opaque(op: Op) -> bool:
    """Whether the op takes handles or functions, which cannot be drawn at random."""
    return any(argument.type in ("resource", "variant") for argument in op.inputs) or any(
        "function" in attr.type and attr.default is REQUIRED for attr in op.attrs
    )


class Sampler:
    def __init__(self, op: Op, report: Report, random: np.random.Generator) -> None:
        self._op, self._report, self._random = op, report, random
        self.samples: list[Sample] = []
        self.fed: list[tuple[Call, Fed]] = []
        self.refusal = Refusal("it takes handles or functions, so it needs a `samples` function")
        """Why the last search found nothing."""
        self._cases: list[Case] = []

    def run(self, call: Call) -> list[Any]:
        """Call the op on copies, and see that it leaves them alone and that it warns of nothing but arithmetic."""
        given = call.copy()
        with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn", under="ignore"):
            warnings.simplefilter("always")
            outputs = given.run()
        for owner, before, after in zip(call.owners, call.values, given.values, strict=True):
            if is_array(before) and (before.shape != after.shape or before.tobytes() != after.tobytes()):
                self._report.fail("inputs unmodified", f"the op wrote to its input `{owner.keyword}`", str(call))
        for warning in caught:
            if warning.category is not RuntimeWarning or "quiet" in self._op.traits:
                self._report.fail("warnings", f"{warning.category.__name__}: {warning.message}", str(call))
        return outputs

    def collect(self, examples: Sequence[Call]) -> None:
        declared = self._op.samples()
        exact = [make_exact_case(call) for call in examples]
        if callable(declared):
            self._collect_from(declared)
            exact = [make_exact_case(sample.call) for sample in self.samples if sample.is_thorough] + exact
        elif is_opaque(self._op):
            return
        elif declared:
            for number, case in enumerate(declared, 1):
                if not self._cover(case):
                    message = f"sample {number} gives no valid call: {self.refusal.reason}"
                    self._report.fail("samples", message, str(self.refusal.call or ""))
        else:
            self._cover({})
            for call in examples[:4]:
                self._cover(make_similar_case(call), draws=1)
        if not any(sample.is_finite for sample in self.samples):
            for case in exact:
                self._cover(case, draws=1)
        if self.samples:
            self._cover_attrs()
            self._cover_dtypes([] if is_opaque(self._op) else exact, must_work=not callable(declared))

    def _collect_from(self, function: Callable[..., Iterable[Mapping[str, Any] | Fed]]) -> None:
        attrs = sorted(dtype_attrs(self._op), key=lambda attr: -len(dtypes_allowed(attr)))  # data before indices
        dtypes = (dtypes_allowed(attrs[0]) if attrs else []) or [np.dtype(np.float64)]
        for dtype in dtypes:
            is_thorough = not self.samples or dtype in (np.float64, np.complex128)
            # Where any dtype is allowed, one that does not work is only listed, by `_cover_dtypes`.
            report = self._report if dtype == dtypes[0] or attrs[0].allowed else Report(self._op)
            with report.checking("samples", f"# in the samples function, for {name_of(dtype)}"):
                count = _MOST_CALLS_FROM_A_FUNCTION if is_thorough else 4
                for arguments in itertools.islice(function(self._random, dtype), count):
                    if isinstance(arguments, Fed):
                        self.fed.append((Call.by_keyword(self._op, arguments.arguments), arguments))
                        continue
                    call = Call.by_keyword(self._op, arguments)
                    with report.checking("samples", call):
                        self.samples.append(Sample(call, self.run(call), make_exact_case(call), is_thorough))

    def _cover(self, case: Case, draws: int = PLAIN_STYLES) -> bool:
        """Draw calls of `case`, real and complex, that between them take each of its `choices`."""
        first = self._find([case], {})
        if first is None:
            return False
        self._cases.append(case)
        choices = {k: spec["choices"] for k, spec in case.items() if isinstance(spec, dict) and "choices" in spec}
        orders = {keyword: self._random.permutation(len(values)) for keyword, values in choices.items()}
        for turn in range(max(map(len, choices.values()), default=0)):
            chosen = {k: {**case[k], "value": choices[k][order[turn % len(order)]]} for k, order in orders.items()}
            self._find([{**case, **chosen}] * 3 + [case], {}, turn % PLAIN_STYLES, _ATTEMPTS_FOR_A_VARIATION)
        has_open_shapes = any(is_open(case.get(a.keyword, {})) for a in self._op.inputs)
        for style in range(1, draws if has_open_shapes else min(draws, 2 - bool(choices))):
            self._find([case], {}, style, _ATTEMPTS_FOR_A_VARIATION)
        for attr in dtype_attrs(self._op):
            complex_dtypes = [dtype for dtype in dtypes_allowed(attr) if dtype.kind == "c"]
            if complex_dtypes and complex_dtypes[0] not in self._seen_dtypes(attr, [first]):
                for style in range(1 + (draws > 1)):
                    self._find([case, refit_case(first.call, first.case)], {attr.name: complex_dtypes[0]}, style, 12)
        if draws > 1:
            self._cover_broadcasting(case, first.call)
            if not self._op.is_elementwise:
                self._cover_distinct_sizes(first)
        return True

    def _cover_broadcasting(self, case: Case, model: Call) -> None:
        """Broadcast each input in turn against the others, if the op takes that."""
        if self._op.is_elementwise:  # it must take any shapes, whichever the case suggests
            case = {keyword: without_shape(spec) for keyword, spec in case.items()}
        places = model.dynamic_places
        for place in places if len(places) > 1 else ():
            if is_open(case.get(model.owners[place].keyword, {})):
                self._find([case], {}, PLAIN_STYLES + place, _ATTEMPTS_TO_BROADCAST)

    def _cover_distinct_sizes(self, sample: Sample) -> None:
        """Pull apart the sizes that are equal by chance, since a rule that mixes up two axes is right on those."""
        call, count = sample.call, len(self.samples)
        axes = [
            (place, axis)
            for place, (owner, value) in enumerate(zip(call.owners, call.values, strict=True))
            if not owner.static and is_open(sample.case.get(owner.keyword, {}))
            for axis in range(value.ndim)
        ]
        for leader in axes:
            shapes = [value.shape for value in sample.call.values]
            sizes = {(place, axis): shapes[place][axis] for place, axis in axes}
            equals = [other for other in axes if other != leader and sizes[other] == sizes[leader]]
            unused = set(_SIZES).difference(sizes.values())
            if not (equals and unused):
                continue
            # An axis may be free to change alone, or only together with the one that it must match.
            for moved in [{leader}, *({leader, other} for other in equals if len(equals) > 1)]:
                resized = [
                    tuple(min(unused) if (place, axis) in moved else size for axis, size in enumerate(shape))
                    for place, shape in enumerate(shapes)
                ]
                if found := self._find([refit_case(sample.call, sample.case, resized)], {}, attempts=len(FLOAT_RANGES)):
                    sample = found
                    break
        del self.samples[count:-1]  # the steps on the way add nothing

    def _cover_attrs(self) -> None:
        """Try each value of a flag or an enum, a value other than the default of a number, and each optional input."""
        thorough = [sample for sample in self.samples if sample.is_thorough]

        def vary(keyword: str, specs: Sequence[Any], what: str) -> None:
            # What a case fixes may be tied to the rest of it, so only the cases that leave it open are varied.
            cases = [refit_case(sample.call, sample.case) for sample in thorough if keyword not in sample.case][:2]
            cases += [case for case in self._cases if keyword not in case]
            options = [{**case, keyword: spec} for spec in specs for case in cases]
            if not (options and self._find(options, {}, 0, _ATTEMPTS_FOR_A_VARIATION)) and what:
                self._report.gap(f"{what}: {self.refusal.reason if options else 'no sample has it'}")

        for attr in self._op.parameters:
            seen = [sample.call.attrs[attr.keyword] for sample in self.samples]
            if attr.type == "bool" or (attr.allowed and attr.type in ("int", "float", "string")):
                for value in attr.allowed or (False, True):
                    if value not in seen:
                        vary(attr.keyword, [{"value": value}], f"{attr.keyword}={value!r}")
            elif attr.type in ("int", "float", "list[int]", "list[float]") and set(seen) == {attr.default}:
                draw = Draw(self._op, {}, {}, self._random, 0, 0)
                values = [value for _ in range(8) if not np.array_equal(value := draw.attr_value(attr), attr.default)]
                vary(attr.keyword, [{"value": value} for value in values], "")
        for index, argument in enumerate(self._op.inputs):
            absent = {sample.call.inputs[index] is None for sample in self.samples}
            if argument.optional and len(absent) == 1:
                spec, what = ({}, "with") if True in absent else ({"value": None}, "without")
                vary(argument.keyword, [spec], f"calls {what} `{argument.keyword}`")

    def _cover_dtypes(self, exact: Sequence[Case], must_work: bool) -> None:
        models = [] if is_opaque(self._op) else [refit_case(sample.call, sample.case) for sample in self.samples[:3]]
        cases = [*models, *self._cases, *exact]
        for attr in dtype_attrs(self._op):
            seen, missing = self._seen_dtypes(attr, self.samples), []
            for dtype in dtypes_allowed(attr):
                attempts = max(_ATTEMPTS_FOR_A_VARIATION, 4 * len(cases))
                if dtype in seen or (cases and self._find(cases, {attr.name: dtype}, 0, attempts, is_thorough=False)):
                    continue
                if cases and attr.allowed and must_work and self.refusal.call:
                    message = f"{attr.name} allows {name_of(dtype)}, but no call works: {self.refusal.reason}"
                    self._report.fail("dtypes", message, str(self.refusal.call))
                else:
                    missing.append(name_of(dtype))
            if missing:
                reason = self.refusal.reason if cases else "the samples function gives no such call"
                self._report.gap(f"{attr.name} = {', '.join(missing)}: {reason}")

    def _seen_dtypes(self, attr: Attr, samples: Iterable[Sample]) -> set[Any]:
        values = (all_attrs(self._op, sample.call.inputs, sample.call.attrs).get(attr.name) for sample in samples)
        return {dtype for value in values for dtype in (value if isinstance(value, tuple) else [value])}

    def _find(
        self,
        cases: Sequence[Case],
        dtypes: Mapping[str, DType],
        style: int = 0,
        attempts: int = _ATTEMPTS,
        is_thorough: bool = True,
    ) -> Sample | None:
        """Add one sample, trying `cases` in turn. One whose results are not all finite is a last resort."""
        found, self.refusal = None, Refusal("no call was drawn")
        for attempt in range(attempts):
            turn, index = divmod(attempt, len(cases))
            call = self._draw_valid_call(cases[index], dtypes, style, turn)
            if call is None:
                continue
            try:
                sample = Sample(call, self.run(call), cases[index], is_thorough)
            except MissingKernelError:
                raise
            except Exception as error:  # noqa: BLE001 (the code under test may raise anything)
                self.refusal = Refusal(describe_error(error), call)
                if not isinstance(error, OpError):  # no refusal of the arguments, but a bug
                    self._report.fail("kernel", describe_error(error), str(call))
                    break
                continue
            found = sample if sample.is_finite else found or sample
            if sample.is_finite or not is_thorough:
                break
        if found:
            self.samples.append(found)
        return found

    def _draw_valid_call(self, case: Case, dtypes: Mapping[str, DType], style: int, attempt: int) -> Call | None:
        """A call that meets `requires` and `domain`, if this attempt gives one."""
        try:
            call = Draw(self._op, case, dtypes, self._random, style, attempt).call()
            all_attrs(self._op, call.inputs, call.attrs)
            check_requirements(self._op, call.inputs, call.attrs)
            if self._op.domain:
                call = move_into_domain(call, case, self._random)
        except KERNEL_ERRORS as error:
            self.refusal = self.refusal if self.refusal.call else Refusal(str(error))
            return None
        return call

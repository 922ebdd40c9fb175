"""All the checks of one op, in order."""

from __future__ import annotations

import contextlib
import io
import pkgutil
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from opwright.arrays.numpy.protocols import is_traceable
from opwright.core.errors import OpValueError
from opwright.core.op import Op, op_of
from opwright.system.optional_imports import MissingExtraError
from opwright.testing.calls import Call
from opwright.testing.compiled import check_native, choose_native_samples
from opwright.testing.examples import check_doctest, check_results
from opwright.testing.feeding import check_fed
from opwright.testing.gradients import check_derivatives, stubs_of
from opwright.testing.large_arrays import check_large, choose_sample_to_enlarge
from opwright.testing.properties import checks_for
from opwright.testing.reports import Mismatch, Report, Status
from opwright.testing.sampling import Sample, Sampler, is_opaque
from opwright.testing.targets import check_target, list_targets


def verify_op(
    function: Callable[..., Any] | Op, seed: int = 0, *, targets: Sequence[str] | None = None, numpy: bool = True
) -> Report:
    """Test an op against its definition: its examples, shapes, traits, batching and derivatives.

    It runs in a temporary working directory, so it must not be called from two threads at once.

    Args:
        function: The op's function, or its `Op`.
        seed: With the op's name, this decides which calls are drawn.
        targets: The frameworks under which to test it too. By default, those for which its package was generated.
        numpy: Whether to test it on NumPy arrays. Without that, only the targets are compared with it.

    Returns:
        A report. A failed check is recorded there, with code that reproduces it, and is not raised.
    """
    op = op_of(function)
    report, available = Report(op), list_targets(op.package)
    if missing := set(targets or ()).difference(available):
        raise OpValueError(f"{op.package} has no target `{min(missing)}`; its targets are {available}")
    with _isolate(), report.checking("definition"):
        report.stubs = stubs_of(op)
        try:
            _check_externals(op)
            _check_traceable(op)
            random = np.random.default_rng([seed, zlib.crc32(op.name.encode())])
            samples: list[Sample] = []
            if numpy:
                samples = _verify(op, report, random)
            elif _has_kernel(op) and not (op.is_stateful or is_opaque(op)):
                _, samples = _draw_samples(op, report, random)
            for target in () if report.failures else available if targets is None else targets:
                check_target(report, target, samples, random)
        except MissingExtraError as error:
            report.gap(str(error), Status.NO_KERNEL)
    return report


@contextlib.contextmanager
def _isolate() -> Iterator[None]:
    """Keep random calls from leaving files or printing. Their warnings are checked when each is first made."""
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        yield


def _check_externals(op: Op) -> None:
    """Every name that the definition takes from a module exists, even one in a branch that no sample reaches."""
    missing = []
    for name in op.externals:
        try:
            pkgutil.resolve_name(name)
        except MissingExtraError:
            raise
        except (ImportError, AttributeError) as error:
            missing.append(f"`{name}` cannot be found: {error}")
    if missing:
        raise Mismatch("; ".join(missing))


def _check_traceable(op: Op) -> None:
    """Every function that a formula gives an array to can take a tracer, even in a branch that no sample reaches."""
    if names := [f"`{name}`" for name in op.traced_functions if not is_traceable(pkgutil.resolve_name(name))]:
        raise Mismatch(
            f"a formula calls {', '.join(names)}, which cannot be traced; use those in "
            "opwright.traceable_numpy_functions(), or move the call into the kernel of an op"
        )


def _verify(op: Op, report: Report, random: np.random.Generator) -> list[Sample]:
    """Run the checks on NumPy arrays, and return the samples that they used."""
    doctests = [example.doctest for example in op.examples() if example.doctest]
    for text in doctests:
        with _isolate(), report.checking("doctest", text):
            check_doctest(op, text)
    if not _has_kernel(op):
        report.gap("it has no kernel", Status.NO_KERNEL)
        return []

    sampler, samples = _draw_samples(op, report, random)
    for call, fed in sampler.fed:
        with report.checking("feeding", call):
            check_fed(call, fed)
    if not (sampler.samples or sampler.fed or report.failures):
        needs_a_session = is_opaque(op) or op.is_stateful or not op.inputs
        status = Status.EXAMPLES_ONLY if doctests and needs_a_session else Status.UNCHECKED
        report.gap(f"no valid call was found: {sampler.refusal.reason}", status)
    for name, check in checks_for(op).items():
        for sample in samples:
            if not report.has_failed(name):
                with report.checking(name, sample.call):
                    check(sample, random)
    for sample in [] if report.has_failed("jit") else choose_native_samples(samples):
        with report.checking("native", sample.call):
            check_native(sample)
    if large := choose_sample_to_enlarge(samples):
        with report.checking("large arrays", large.call):
            check_large(large)
    check_derivatives(report, sampler.samples, random)
    return samples


def _has_kernel(op: Op) -> bool:
    return bool(op.kernel or op.decomposition or None in op.bindings.kernels)


def _draw_samples(op: Op, report: Report, random: np.random.Generator) -> tuple[Sampler, list[Sample]]:
    """Check the examples, and draw further calls. Return the sampler, and its samples followed by the examples."""
    sampler, examples = Sampler(op, report, random), []
    for example in op.examples():
        if example.arguments is not None:
            with report.checking("example", f"# {op.function.__name__}(**{example.arguments})"):
                call = Call.by_keyword(op, example.arguments)
                with report.checking("example", call):
                    examples.append(Sample(call, sampler.run(call), {}, is_thorough=True))
                    check_results(call, example)
    sampler.collect([sample.call for sample in examples])
    report.calls = len(sampler.samples) + len(examples) + len(sampler.fed)
    return sampler, [*sampler.samples, *examples]

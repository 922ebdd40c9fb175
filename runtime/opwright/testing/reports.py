"""The results of verifying an op, and their text."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import enum
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opwright.core.op import Op
from opwright.system.optional_imports import MissingExtraError


class Status(enum.Enum):
    """The overall outcome of verifying one op."""

    PASSED = "passed"
    FAILED = "failed"
    UNCHECKED = "unchecked"
    """No valid call was found, or none at which its gradient could be tested."""
    EXAMPLES_ONLY = "checked by doctests alone"
    NO_KERNEL = "without a kernel"


class Mismatch(Exception):
    """An op does not do what its definition says."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Failure(NamedTuple):
    """A check that an op failed: the check's name, what went wrong, and the code that reproduces it."""

    check: str
    message: str
    code: str
    """Python that makes the failing call."""


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, (Mismatch, AssertionError)) else f"{type(error).__name__}: {error}"


@dataclasses.dataclass
class Report:
    """What `verify_op` found for one op. `str(report)` lists the failures, gaps and stubs."""

    op: Op
    failures: list[Failure] = dataclasses.field(default_factory=list)
    """The first failure of each check."""
    gaps: list[str] = dataclasses.field(default_factory=list)
    """What could not be checked, and why."""
    stubs: list[str] = dataclasses.field(default_factory=list)
    """The inputs that have no gradient rule yet."""
    calls: int = 0
    """How many valid calls were checked."""
    shortfall: Status | None = None
    """Why the op cannot count as passed even if nothing failed."""

    @property
    def status(self) -> Status:
        """The overall outcome."""
        return Status.FAILED if self.failures else self.shortfall or Status.PASSED

    def is_acceptable(self, strict: bool = False) -> bool:
        """Whether it neither failed nor went unchecked. With `strict`, also whether no gap or stub remains."""
        return self.status not in (Status.FAILED, Status.UNCHECKED) and not (strict and (self.gaps or self.stubs))

    def has_failed(self, check: str) -> bool:
        return any(failure.check == check for failure in self.failures)

    def fail(self, check: str, message: str, code: str = "") -> None:
        """Record a failure, unless this check has failed already."""
        if not self.has_failed(check):
            self.failures.append(Failure(check, message, code))

    def gap(self, text: str, shortfall: Status | None = None) -> None:
        """Record something that could not be checked. A `shortfall` keeps the op from counting as passed."""
        self.shortfall = self.shortfall or shortfall
        if text not in self.gaps:
            self.gaps.append(text)

    @contextlib.contextmanager
    def checking(self, check: str, call: object = "") -> Iterator[None]:
        """Record whatever the block raises as a failure of `check`, which `str(call)` reproduces."""
        try:
            yield
        except MissingExtraError:
            raise
        except Exception as error:  # noqa: BLE001 (the code under test may raise anything)
            self.fail(
                check, describe_error(error), error.code if isinstance(error, Mismatch) and error.code else str(call)
            )

    def __str__(self) -> str:
        start = f"{self.op.location}: {self.op.name}"
        lines = []
        for check, message, code in self.failures:
            lines.append(f"{start}: FAILED {check}: {message}")
            lines += [f"\n{code}\n"] if code else []  # not indented, so that it can be pasted
        lines += [f"{start}: not checked: {textwrap.shorten(gap, 400)}" for gap in self.gaps]
        lines += [f"{start}: gradient stub for `{name}`" for name in self.stubs]
        return "\n".join(lines)


def summary(reports: Iterable[Report]) -> str:
    """Return one line that counts the reports by status, such as `12 passed, 0 failed`."""
    reports = list(reports)
    counts = collections.Counter(report.status for report in reports)
    parts = [f"{counts[s]} {s.value}" for s in Status if counts[s] or s in (Status.PASSED, Status.FAILED)]
    stubs = sum(len(report.stubs) for report in reports)
    return ", ".join(parts) + (f"; {stubs} gradient stub{'s' * (stubs > 1)}" if stubs else "")

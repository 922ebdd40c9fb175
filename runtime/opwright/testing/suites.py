"""A package's ops, and the pytest test that verifies each."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from opwright.core.op import Op, op_of
from opwright.system.lazy_imports import LazyModule
from opwright.testing.reports import Status
from opwright.testing.verification import verify_op

pytest: Any = LazyModule("pytest")  # `opwright verify` works without it


def ops_in(package: str | ModuleType) -> Mapping[str, Op]:
    """Return every op of a generated package, hidden ones too, by the name in its definition."""
    raw = importlib.import_module(f"{package if isinstance(package, str) else package.__name__}.raw")
    return {name: op_of(getattr(raw, name)) for name in raw.__all__}


def op_tests(
    package: str | ModuleType,
    *,
    seed: int = 0,
    strict: bool = False,
    targets: Sequence[str] | None = None,
    numpy: bool = True,
) -> Callable[..., None]:
    """Return a pytest test with one case for each op. In a test module, write `test_op = op_tests("my_ops")`.

    Args:
        package: The generated package, or its name.
        seed: Decides which calls are drawn.
        strict: Whether an op also fails if anything about it could not be checked, or if it has a gradient stub.
        targets: The frameworks under which to test each op too. By default, those that the package has.
        numpy: Whether to test each op on NumPy arrays.
    """
    ops = ops_in(package)

    def test_op(op: Op) -> None:
        report = verify_op(op, seed, targets=targets, numpy=numpy)
        if not report.is_acceptable(strict):
            pytest.fail(str(report), pytrace=False)
        if report.status is not Status.PASSED:
            pytest.skip(str(report))

    test: Callable[..., None] = pytest.mark.parametrize("op", list(ops.values()), ids=list(ops))(test_op)
    return test

"""`opwright verify`."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from opwright.core.op import Op
from opwright_gen import progress
from opwright_gen.cli._completion import completer, directories
from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import suggestion
from opwright_gen.settings import parse_targets


@completer
def _ops_and_categories(ctx: click.Context) -> Iterable[str]:
    return (word for op in _load(ctx.params["package"], ()).values() for word in (op.name, op.category))


@click.command(short_help="Test a generated package against its definitions.")
@click.argument("package", shell_complete=directories)
@click.argument("ops", nargs=-1, shell_complete=_ops_and_categories)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Draw other inputs.")
@click.option("--strict", is_flag=True, help="Also exit 1 for a gradient stub, or anything that was not checked.")
@click.option(
    "--import", "modules", metavar="MODULE", multiple=True, help="First import this, which registers kernels or rules."
)
@click.option("--targets", metavar="NAME,...", help="Check only these targets.  [default: all that the package has]")
@click.option("--verbose", "-v", is_flag=True, help="Print a line for every op.")
def verify(
    package: str,
    ops: tuple[str, ...],
    seed: int,
    strict: bool,
    modules: tuple[str, ...],
    targets: str | None,
    verbose: bool,
) -> None:
    """Test a generated package's ops against their definitions.

    PACKAGE is an import name, also looked up in the current directory. OPS are ops, functions or categories;
    the default is all. Exits 1 if an op fails, or if no valid call of it is found.
    """
    from opwright import testing  # NumPy is too slow to import for `opwright --help`

    reports = []
    with progress.shown(f"Importing {package}"):
        chosen = _selected(_load(package, modules), ops)
        installed, absent = _find_targets(package.rstrip("/\\"), targets)
        for op in progress.counted("Verifying ops", chosen):
            reports.append(report := testing.verify_op(op, seed, targets=installed))
            with progress.hidden():
                if verbose:
                    click.echo(f"{op.name}: {report.status.value} ({report.calls} calls)")
                if text := str(report):
                    click.echo(text)
    for target in absent:
        click.echo(f"not checked: the {target} target, since {target} is not installed", err=True)
    click.echo(testing.summary(reports))
    if (strict and absent) or not all(report.is_acceptable(strict) for report in reports):
        raise click.exceptions.Exit(1)


def _find_targets(package: str, option: str | None) -> tuple[list[str], list[str]]:
    """The targets to check, split by whether their frameworks are installed."""
    from opwright.testing.targets import is_installed, list_targets

    with reported():
        available, wanted = list_targets(package), parse_targets(option)
    if missing := set(wanted or ()).difference(available):
        raise click.UsageError(f"{package} has no `{min(missing)}` target; run `generate --targets={min(missing)}`")
    targets = available if wanted is None else wanted
    return [name for name in targets if is_installed(name)], [name for name in targets if not is_installed(name)]


def _load(package: str, modules: tuple[str, ...]) -> Mapping[str, Op]:
    from opwright import testing

    package = package.rstrip("/\\")  # as a shell completes it
    for name in (package, *modules):
        if not all(part.isidentifier() for part in name.split(".")):
            raise click.UsageError(f"{name!r} is not an import name, such as my_ops")
    sys.path.insert(0, str(Path.cwd()))
    try:
        for module in modules:
            importlib.import_module(module)
        return testing.ops_in(package)
    except ImportError as error:
        if error.name == f"{package}.raw":
            raise click.UsageError(f"{package} is not a package that `generate` wrote") from None
        raise click.UsageError(f"cannot import {package}: {error}") from None


def _selected(ops: Mapping[str, Op], names: tuple[str, ...]) -> list[Op]:
    spellings = {op: {op.name, op.function.__name__, op.category} for op in ops.values()}
    known = sorted(set().union(*spellings.values()))
    for name in names:
        if name not in known:
            raise click.UsageError(f"unknown op or category `{name}`{suggestion(name, known)}")
    return [op for op in spellings if not names or spellings[op].intersection(names)]

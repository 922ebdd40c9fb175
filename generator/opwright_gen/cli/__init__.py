"""The `opwright` command. Each subcommand is a module of this package, imported only when it is needed."""

from __future__ import annotations

import importlib
import pkgutil
import sys

import click

from opwright_gen.cli._command import HELP_FLAGS, INTERRUPTED, Interruptible
from opwright_gen.cli._shells import register_shells

register_shells()


class _Commands(Interruptible, click.Group):
    """A module `import_tf` with a command `import_tf` in it is `opwright import-tf`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        if name.replace("_", "-") not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command


@click.group(cls=_Commands, context_settings=HELP_FLAGS)
@click.version_option(package_name="opwright")
def main() -> None:
    """Define an op once, in YAML; get its typed function, gradient, docs and tests, for NumPy, PyTorch and JAX.

    \b
    Your own ops:        opwright init my_ops, then generate and verify
    The standard ops:    opwright list, opwright show MatMul
    A TensorFlow model:  opwright inspect MODEL, opwright run MODEL

    \b
    For completion in bash (likewise zsh):
      eval "$(_OPWRIGHT_COMPLETE=bash_source opwright)"
    """


def generate_alone() -> None:
    """The `generate` script. Loading the generator is much of a short run, so Ctrl-C may well come during it."""
    try:
        from opwright_gen.cli.generate import generate
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    generate()

"""The `opwright` command. Each subcommand is a module of this package, imported only when it is needed."""

from __future__ import annotations

import importlib
import pkgutil

import click


class _Commands(click.Group):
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


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="opwright")
def main() -> None:
    """Define an op once, in YAML; get its typed Python function, gradient, docs and tests, running on NumPy."""

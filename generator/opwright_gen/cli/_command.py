"""What the `opwright` command and the `generate` script share."""

from __future__ import annotations

from typing import Any

import click

HELP_FLAGS = {"help_option_names": ["-h", "--help"]}
INTERRUPTED = 130


class Interruptible(click.Command):
    """Ends on Ctrl-C with the status that shells expect; click's own, 1, would read as a fault in the definitions."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)

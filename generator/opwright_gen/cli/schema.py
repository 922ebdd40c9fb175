"""`opwright schema`."""

from __future__ import annotations

import json

import click

from opwright_gen.reading.fields import FILE_FIELDS, record


@click.command(short_help="Print a JSON Schema of definition files.")
def schema() -> None:
    """Print a JSON Schema of definition files, for completion in editors.

    \b
    Save it as opwright.schema.json, and start each definition file with:
      # yaml-language-server: $schema=../opwright.schema.json
    """
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Opwright op definitions"}
    click.echo(json.dumps({**header, **record(FILE_FIELDS, type=["object", "null"])}, indent=2))

"""`python -m opwright_gen` is the `opwright` command."""

from opwright_gen.cli import main

main(prog_name="opwright")

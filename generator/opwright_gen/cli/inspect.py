"""`opwright inspect`."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opwright.core.errors import OpError
from opwright_gen import progress
from opwright_gen.cli._models import explained, load_graph_alone, load_model, model_options, table
from opwright_gen.diagnostics import printable

if TYPE_CHECKING:
    from opwright.tensorflow.model import Model


@click.command(short_help="Describe a TensorFlow model or checkpoint.")
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print the same facts as JSON.")
@click.option("--dot", "as_dot", is_flag=True, help="Print the graph in Graphviz's language.")
def inspect(path: Path, fetches: tuple[str, ...], as_json: bool, as_dot: bool, **loading: Any) -> None:
    """Show a TensorFlow model's inputs, outputs, ops and size, or a checkpoint's tensors.

    MODEL is a frozen or text GraphDef, a SavedModel folder, a TensorFlow.js model.json or a checkpoint.
    """
    from opwright.tensorflow import inspection  # NumPy is too slow to import for `opwright --help`

    if as_json and as_dot:
        raise click.UsageError("choose one of --json and --dot")
    with explained(), progress.shown("Loading the model"):
        if (prefix := inspection.checkpoint_prefix(path)) is not None:
            if as_dot or fetches:
                raise click.UsageError(f"{path} is a checkpoint, which has no graph; its .meta file or SavedModel does")
            text = _written(inspection.describe_checkpoint(prefix), None if as_json else _checkpoint_sections)
        elif as_dot:
            text = inspection.as_dot(_load_what_is_there(path, **loading)[0], fetches)
        else:
            model, fault = _load_what_is_there(path, **loading)
            facts = inspection.describe_model(model, fetches, has_weights=not fault)
            text = _written(facts | ({"weights_fault": fault} if fault else {}), None if as_json else _model_sections)
    click.echo(text)


def _load_what_is_there(
    path: Path, libraries: Sequence[str], tags: Sequence[str], checkpoint: str | None
) -> tuple[Model, str]:
    """Return the model, and the reason if its own weights or vocabularies could not be read."""
    try:
        return load_model(path, libraries, tags, checkpoint), ""
    except (OpError, OSError) as error:
        if checkpoint is not None:
            raise
        return load_graph_alone(path, libraries, tags), str(error)


def _written(facts: dict[str, Any], sections: Callable[[dict[str, Any]], Iterator[str]] | None) -> str:
    return "\n\n".join(sections(facts)) if sections else json.dumps(facts, indent=2)


def _checkpoint_sections(facts: dict[str, Any]) -> Iterator[str]:
    yield f"{facts['path']}: {len(facts['tensors']):,} tensors, {facts['parameters']:,} parameters"
    yield table((each["name"], _spec(each)) for each in facts["tensors"])


def _model_sections(facts: dict[str, Any]) -> Iterator[str]:
    variables, constants = facts["parameters"].values()
    yield (
        f"{facts['path']}: {facts['nodes']:,} nodes, {facts['functions']:,} functions\n"
        f"{variables + constants:,} parameters: {variables:,} in variables, {constants:,} in constants"
    )
    if "weights_fault" in facts:
        yield f"The weights were not read, so the model cannot run:\n  {printable(facts['weights_fault'])}"
    for name, signature in facts["signatures"].items():
        yield f"Signature {printable(name)}\n{_ends(signature)}"
    if facts["outputs"]:
        yield f"Likely inputs and outputs\n{_ends(facts)}"
    yield _listed("Ops", [f"{op}:{count}" for op, count in facts["ops"].items()])
    needed, elsewhere = facts["unsupported"].values()
    yield (
        _listed("Unsupported ops that the outputs need", needed)
        if needed
        else "Every op that the outputs need is supported."
    )
    if elsewhere:
        yield _listed("Unsupported ops elsewhere in the file", elsewhere)


def _ends(facts: dict[str, Any]) -> str:
    rows = ((side, each) for side in ("input", "output") for each in facts[f"{side}s"])
    return table(((side, each["name"], _spec(each), each.get("tensor", "")) for side, each in rows), "  ")


def _listed(title: str, items: list[str]) -> str:
    return "\n  ".join([title, *textwrap.wrap(", ".join(map(printable, items)), 100)])


def _spec(tensor: dict[str, Any]) -> str:
    sizes = ["..."] if tensor["shape"] is None else ["?" if size is None else str(size) for size in tensor["shape"]]
    return f"{tensor.get('kind', '')} {tensor['dtype'] or '?'}[{', '.join(sizes)}]".lstrip()

"""`opwright run`."""

from __future__ import annotations

import ast
import contextlib
import json
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from opwright.backends.selection import BackendName
from opwright_gen import progress
from opwright_gen.cli._completion import paths
from opwright_gen.cli._models import explained, load_model, model_options, table

if TYPE_CHECKING:
    from opwright.tensorflow.model import Model

_USUAL_SIGNATURE = "serving_default"
_MOST_ELEMENTS_SHOWN = 6


@click.command()
@model_options
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=paths)
@click.option(
    "--signature", metavar="NAME", help=f"The signature to call.  [default: {_USUAL_SIGNATURE}, or the only one]"
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="The .npy or .npz file to write.")
@click.option(
    "--backend",
    type=click.Choice(get_args(BackendName)),
    default="numpy",
    show_default=True,
    help="Run the model on NumPy, or compile it to machine code.",
)
@click.option("--profile", is_flag=True, help="Run it a second time, and print the time that each op takes.")
def run(
    path: Path,
    inputs: tuple[str, ...],
    fetches: tuple[str, ...],
    signature: str | None,
    output: Path | None,
    backend: BackendName,
    profile: bool,
    **loading: Any,
) -> None:
    """Run a TensorFlow model on arrays from files.

    An INPUT is NAME=FILE.npy, NAME=VALUE in JSON or Python such as rate=0.5, NAME=@FILE for a file's bytes as a
    string, a FILE.npz of named arrays, or a FILE.npy for a model with one input.
    """
    from opwright.tensorflow.array_files import write_arrays  # NumPy is too slow to import for `opwright --help`

    if output and output.suffix.lower() not in (".npy", ".npz"):
        raise click.UsageError(f"--output must end in .npy or .npz, got {output}")
    if profile and backend != "numpy":
        raise click.UsageError(f"--profile times the ops of the NumPy back end; leave out --backend {backend}")
    with explained(), progress.shown("Loading the model"):
        model = load_model(path, backend=backend, **loading)
        takes, gives = _ends(model, signature, fetches)
        if output and output.suffix.lower() == ".npy" and len(gives) != 1:
            raise click.UsageError(f"a .npy file holds one of {', '.join(map(repr, gives))}; use .npz or --fetch")
        feeds, tensors = _feeds(model, inputs, takes), list(gives.values())
        progress.begin("Running the model")
        results = {key: value for key, value in zip(gives, model.run(tensors, feeds), strict=True) if value is not None}
        if output and results:
            write_arrays(output, results)
        sections = [table((key, *_described(value)) for key, value in results.items())]
        if profile:
            progress.begin("Timing each op")
            sections.append(_profile(model, tensors, feeds))
    click.echo("\n\n".join(sections))


def _ends(model: Model, name: str | None, fetches: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The tensor for each name of an input, and for each name of an output."""
    from opwright.tensorflow.inspection import likely_outputs

    signatures = model.signatures
    if name is None and signatures:
        name = next(iter(signatures)) if len(signatures) == 1 else _USUAL_SIGNATURE
        name = None if fetches and name not in signatures else name
    if name is None:
        if not (outputs := list(fetches) or likely_outputs(model)):
            raise click.UsageError("no node looks like an output; name one with --fetch")
        return {each: each for each in model.needed_feeds(outputs)}, {each: each for each in outputs}
    if name not in signatures:
        raise click.UsageError(f"there is no signature {name!r}; give --signature one of {list(signatures)}")
    takes, gives = (
        {part: tensor for key, endpoint in side.items() for part, tensor in endpoint.name_tensors(key).items()}
        for side in (signatures[name].inputs, signatures[name].outputs)
    )
    return takes, {each: gives.get(each, each) for each in fetches} or gives


def _feeds(model: Model, inputs: Sequence[str], takes: Mapping[str, str]) -> dict[str, Any]:
    import numpy as np

    from opwright.core.errors import OpValueError
    from opwright.graph.named_graph import split_name, unknown_name
    from opwright.tensorflow.array_files import fitted, read_arrays

    given: list[tuple[str, Any]] = []
    for text in inputs:
        name, _, source = ("", "", text) if "=" not in text or os.path.isfile(text) else text.partition("=")
        value = _value(source) if name else read_arrays(Path(source))
        if isinstance(value, dict):
            if name:
                raise click.UsageError(f"{source} names its own arrays; give it without `{name}=`")
            given += value.items()
        elif not name and len(takes) != 1:
            raise click.UsageError(f"say which of {list(takes)} it is, as NAME={source}")
        else:
            given.append((name or next(iter(takes)), value))
    feeds = {}
    for name, value in given:
        if name not in takes and (node := split_name(name)[0]) not in model.nodes:
            raise OpValueError(f"{unknown_name(node, {*takes, *model.nodes})}; its inputs are {list(takes)}")
        if (tensor := takes.get(name, name)) in feeds:
            raise click.UsageError(f"{name!r} is given twice")
        spec = model.spec(tensor)
        if isinstance(value, bytes) and spec and spec.shape and set(spec.shape) <= {None, 1}:
            feeds[tensor] = np.array(value, object, ndmin=len(spec.shape))  # One string is fed as a batch of one.
        else:
            feeds[tensor] = fitted(value, spec.dtype) if spec and isinstance(value, np.ndarray) else value
    return feeds


def _value(source: str) -> Any:
    from opwright.tensorflow.array_files import read_arrays

    if source.startswith("@"):
        return Path(source[1:]).read_bytes()
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):  # Python's parser warns of names such as `1in.npy`
                value = parse(source)
            if isinstance(value, (list, tuple, int, float, complex, str, bytes)):
                return value
    if not os.path.exists(source) and not re.search(r"\.np[yz]$", source, re.IGNORECASE):
        raise click.ClickException(
            f"{source[:60]!r} is neither a file nor a value; write one as in [0.5, NaN, -Infinity] or '\"text\"'"
        )
    return read_arrays(Path(source))


def _described(value: Any) -> tuple[str, str]:
    from opwright.graph.ir import spec_of

    start = [] if value.dtype.names else value.ravel()[:_MOST_ELEMENTS_SHOWN].tolist()
    items = (f"{item:.6g}" if isinstance(item, float) else repr(item)[:40] for item in start)
    return str(spec_of(value)), " ".join(items) + " ..." * (value.size > _MOST_ELEMENTS_SHOWN)


def _profile(model: Model, fetches: list[str], feeds: Mapping[str, Any]) -> str:
    from opwright.backends.numpy.profiling import profile
    from opwright.graph.named_graph import as_feed

    function = model.function(fetches, feeds)
    values = [
        as_feed(value, tensor.spec, tensor.name) for value, tensor in zip(feeds.values(), function.inputs, strict=False)
    ]
    with model.granting(values):
        costs = profile(function, values)
    total = sum(cost.seconds for cost in costs.values())
    rows = [(op, cost.calls, cost.seconds) for op, cost in costs.items()]
    rows.append(("Total", sum(cost.calls for cost in costs.values()), total))
    shown = ((op, f"{calls:>7,}", f"{1e3 * time:>9.3f}", f"{time / (total or 1):>6.1%}") for op, calls, time in rows)
    return table([("Op", "  Calls", "       ms", " Share"), *shown])

"""One run of the generator, from settings to a plan of files."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator, Sequence

from opwright_gen import selection
from opwright_gen.library import load_library
from opwright_gen.manifest import Manifest, read_manifest
from opwright_gen.output import Plan
from opwright_gen.rendering import render_package
from opwright_gen.settings import Settings
from opwright_gen.views.package import PackageView


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """The model lives for the whole run, so searching it for garbage would cost a third of the time and find none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # these two move it all to the oldest generation, unsearched
        gc.unfreeze()
        if was_enabled:
            gc.enable()


@_collector_paused()
def plan_generation(
    settings: Settings,
    category: str | None = None,
    names: Sequence[str] = (),
    replace: bool = False,
    keep_selection: bool = False,
) -> Plan:
    """Work out every file without writing any. With `keep_selection`, the package keeps the ops that it has."""
    library = load_library(settings.source_dir, settings.api_dirs)
    previous = read_manifest(settings.output_dir)
    if not library.ops and previous is None:
        raise selection.SelectionError(f"{settings.source_dir} holds no definitions")
    if keep_selection and previous:
        chosen = selection.pruned(previous.selection, library)
    else:
        previous = previous or Manifest({}, ())
        chosen = selection.updated(previous, library, category, names, replace)
    package = PackageView(library, selection.selected_ops(chosen, library), settings.namespace)
    return Plan(settings.output_dir, render_package(package, settings.template_dirs), chosen, previous)

"""One run of the generator, from settings to a plan of files, and from that to the files."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator, Sequence

from opwright.system.atomic_files import make_folder
from opwright.system.folder_locks import lock_folder
from opwright_gen.library import load_library
from opwright_gen.rendering import render_package
from opwright_gen.settings import Settings
from opwright_gen.views.package import PackageView
from opwright_gen.writing import selection
from opwright_gen.writing.manifest import NO_MANIFEST, read_manifest
from opwright_gen.writing.output import Change, Plan
from opwright_gen.writing.shadowing import check_shadowing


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
        previous = previous or NO_MANIFEST
        chosen = selection.updated(previous, library, category, names, replace)
    targets = previous.targets if settings.targets is None else settings.targets
    package = PackageView(library, selection.selected_ops(chosen, library), settings.namespace, targets)
    files = render_package(package, settings.template_dirs)
    check_shadowing(settings.output_dir, files, {export.name for export in package.exports}, previous.files)
    return Plan(settings.output_dir, files, chosen, previous, targets)


def generate_package(
    settings: Settings, category: str | None = None, names: Sequence[str] = (), replace: bool = False
) -> list[Change]:
    """Plan and write under one lock, so that runs at the same time each build on what the one before wrote."""
    plan = None
    if not settings.output_dir.exists():
        # The lock needs the folder, which a run with faults must not make.
        plan = plan_generation(settings, category, names, replace)
        make_folder(settings.output_dir)
    with lock_folder(settings.output_dir, for_writing=True):
        if plan is None or plan.previous != (read_manifest(settings.output_dir) or NO_MANIFEST):
            plan = plan_generation(settings, category, names, replace)
        return plan.write()

"""Running Sphinx, and putting what it builds in place without touching any other file."""

from __future__ import annotations

import io
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

import furo
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from opwright.system.atomic_files import follow_links, make_folder, write_whole
from opwright.system.folder_locks import lock_folder
from opwright_gen import progress
from opwright_gen.library import Library
from opwright_gen.site.pages import sources
from opwright_gen.site.plots import Plot

_RECORD = ".opwright-site.json"
"""Lists the files of the last build, which are the only ones that the next may remove."""

_CONFIGURATION = {
    "html_theme": furo.__name__,
    "html_static_path": ["_static"],
    "html_css_files": ["reference.css"],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_show_search_summary": False,  # a page opened from disk may not fetch the others
    "html_use_index": False,
    "smartquotes": False,
}


def check_destination(site: Path) -> None:
    """Refuse a folder that holds something else. Hidden files, such as a checkout's, do not count."""
    if follow_links(site).is_dir() and not (site / _RECORD).exists() and any(site.glob("[!.]*")):
        raise FileExistsError(f"{site} holds files that `opwright docs` did not write; give another --output_dir")


def build_site(library: Library, namespace: str, plots: Mapping[str, Plot], site: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, patch_docutils(), docutils_namespace():
        source, built = Path(folder, "source"), Path(folder, "html")
        progress.begin("Laying out pages")
        pages = sources(library, namespace, plots)
        for name, text in pages.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_text(text, "utf-8")
        configuration = {**_CONFIGURATION, "project": namespace, "html_title": namespace}
        sphinx = Sphinx(source, None, built, Path(folder, "doctrees"), "html", configuration, status=io.StringIO())
        sphinx.connect("source-read", lambda _, page, *__: progress.begin(f"Reading pages: {page}"))
        sphinx.connect("html-page-context", lambda _, page, *__: progress.begin(f"Writing pages: {page}"))
        sphinx.build()
        make_folder(site)
        with lock_folder(site, for_writing=True):
            _publish(built, site)


def _publish(built: Path, site: Path) -> None:
    def write(name: str, content: bytes) -> None:
        make_folder((site / name).parent)
        write_whole(site / name, content)

    names = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    earlier = _recorded(site)
    # Claim the new files first, so that a run killed midway leaves none that the next cannot account for.
    write(_RECORD, json.dumps(sorted(names | earlier), indent=0).encode())
    for name in sorted(names):
        write(name, (built / name).read_bytes())
    for name in earlier - names:
        (site / name).unlink(missing_ok=True)
    write(_RECORD, json.dumps(sorted(names), indent=0).encode())


def _recorded(site: Path) -> set[str]:
    try:
        names = json.loads((site / _RECORD).read_bytes())
        return {name for name in names if follow_links(site / name).is_relative_to(follow_links(site))}
    except (FileNotFoundError, ValueError, TypeError):  # with no record to trust, nothing is removed
        return set()

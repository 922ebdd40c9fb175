"""Writing a new project from the templates in `templates/project`."""

from __future__ import annotations

import keyword
import os
import re
import sys
import unicodedata
from pathlib import Path

import jinja2

from opwright.system.atomic_files import follow_links, make_folder, write_whole
from opwright_gen import templating
from opwright_gen.generation import generate_package
from opwright_gen.resources import STANDARD_PACKAGE, TEMPLATES
from opwright_gen.settings import Settings, SettingsError

# Each template with its file. The project does not work without these...
_ESSENTIAL = {
    "pyproject.toml": "pyproject.toml",
    "ops.yaml": "opdefs/basics.yaml",
    "kernels.py": "{package}_kernels/__init__.py",
    "test_ops.py": "tests/test_ops.py",
}
# ...while a repository may well have its own of these.
_OPTIONAL = {
    "README.md": "README.md",
    "gitignore": ".gitignore",
    "ci.yml": ".github/workflows/ci.yml",
    "pre-commit-config.yaml": ".pre-commit-config.yaml",
}
_TAKEN = frozenset(
    {*sys.stdlib_module_names, *keyword.kwlist, "opdefs", "site", "test", "tests", "build", "dist"}
    | {"opwright", "opwright_gen", STANDARD_PACKAGE, "click", "jinja2", "numpy", "pytest", "scipy", "yaml"}
)


def package_name(directory: Path, given: str | None) -> str:
    """The import name that was given, or else one made from the directory's name."""
    name = given
    if name is None:
        letters = unicodedata.normalize("NFKD", follow_links(directory).name).encode("ascii", "ignore").decode()
        name = re.sub(r"[^a-z0-9]+", "_", letters.lower()).strip("_") or "my_ops"
        name = f"ops_{name}" if name[0].isdigit() else f"{name}_ops" if name in _TAKEN else name
    if not re.fullmatch(r"[A-Za-z](\w*[A-Za-z0-9])?", name, re.ASCII):
        raise SettingsError(f"`{name}` cannot name a package; use ASCII letters, digits and inner underscores")
    if name in _TAKEN:
        raise SettingsError(f"the name `{name}` is taken; choose another with --name")
    return name


def create_project(directory: Path, package: str, origin: str | None) -> list[Path]:
    """Write the project and generate its package. Returns the optional files that were there already.

    The project depends on the Opwright at the URL `origin`. On PyPI the bare name could be a stranger's package.
    """
    follow_links(directory)  # A loop of links would otherwise be reported as a file in the way.
    paths = {template: directory / name.format(package=package) for template, name in (_ESSENTIAL | _OPTIONAL).items()}
    settings = Settings(directory / "opdefs", directory / package, package, ())
    needed = [*(paths[template] for template in _ESSENTIAL), settings.source_dir, settings.output_dir]
    folders = {directory / folder for path in paths.values() for folder in path.relative_to(directory).parents}
    in_the_way = [path for path in (*needed, *sorted(f for f in folders if not f.is_dir())) if os.path.lexists(path)]
    if in_the_way:
        raise FileExistsError(f"nothing was written, because these exist already: {', '.join(map(str, in_the_way))}")

    environment = templating.environment(jinja2.FileSystemLoader(TEMPLATES / "project"))
    names = {"package": package, "origin": origin}
    kept = [path for path in paths.values() if os.path.lexists(path)]
    for template, path in paths.items():
        if path not in kept:
            make_folder(path.parent)
            write_whole(path, environment.get_template(f"{template}.jinja").render(names).encode())
    generate_package(settings)
    return kept

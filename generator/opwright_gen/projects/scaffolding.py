"""Writing a new project from the templates in `templates/project`."""

from __future__ import annotations

import keyword
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2

from opwright.system.atomic_files import follow_links, make_folder, write_whole
from opwright_gen import templating
from opwright_gen.generation import generate_package
from opwright_gen.resources import STANDARD_PACKAGE, TEMPLATES
from opwright_gen.settings import Settings, SettingsError
from opwright_gen.targets import TARGETS

# Each template with its file. The project does not work without these...
_ESSENTIAL = {
    "pyproject.toml": "pyproject.toml",
    "ops.yaml": "opdefs/basics.yaml",
    "kernels.py": "{package}_kernels/__init__.py",
    "test_ops.py": "tests/test_ops.py",
}
# ...and one with a compiled kernel needs these as well...
_NATIVE = {
    "hatch_build.py": "hatch_build.py",
    "native.yaml": "opdefs/native.yaml",
    "native.py": "{package}_kernels/native.py",
    "native.c": "{package}_kernels/native.c",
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
    | TARGETS.keys()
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


def create_project(
    directory: Path, package: str, origin: str | None, is_native: bool, targets: tuple[str, ...] = ()
) -> list[Path]:
    """Write the project and generate its package. Returns the optional files that were there already.

    The project depends on the Opwright at the URL `origin`. On PyPI the bare name could be a stranger's package.
    """
    follow_links(directory)  # A loop of links would otherwise be reported as a file in the way.
    essential = _ESSENTIAL | _NATIVE if is_native else _ESSENTIAL
    paths = {template: directory / name.format(package=package) for template, name in (essential | _OPTIONAL).items()}
    settings = Settings(directory / "opdefs", directory / package, package, (), targets=targets)
    needed = [*(paths[template] for template in essential), settings.source_dir, settings.output_dir]
    check_paths_are_free(needed, paths.values())
    kept = [path for path in paths.values() if os.path.lexists(path)]
    missing = {template: path for template, path in paths.items() if path not in kept}
    write_templates(
        missing, package=package, kernels=f"{package}_kernels", origin=origin, is_native=is_native, targets=targets
    )
    generate_package(settings)
    return kept


def check_paths_are_free(needed: Iterable[Path], files: Iterable[Path]) -> None:
    """Raise if one of `needed` exists, or if something other than a folder stands where `files` need one."""
    folders = sorted({folder for path in files for folder in path.parents if not folder.is_dir()})
    if in_the_way := [path for path in (*needed, *folders) if os.path.lexists(path)]:
        raise FileExistsError(f"nothing was written, because these exist already: {', '.join(map(str, in_the_way))}")


def write_templates(paths: Mapping[str, Path], **names: object) -> None:
    environment = templating.environment(jinja2.FileSystemLoader(TEMPLATES / "project"))
    for template, path in paths.items():
        make_folder(path.parent)
        write_whole(path, environment.get_template(f"{template}.jinja").render(names).encode())

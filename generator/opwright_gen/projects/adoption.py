"""Adding an op library to a project that exists already, without changing any line of it."""

from __future__ import annotations

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from opwright.system.atomic_files import write_whole
from opwright_gen.generation import generate_package, plan_generation
from opwright_gen.projects.scaffolding import check_paths_are_free, package_name, write_templates
from opwright_gen.reading.directories import definition_files
from opwright_gen.settings import Settings, SettingsError, parse_targets, read_configuration
from opwright_gen.writing.manifest import read_manifest

_PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NOT_SHIPPED = ("benchmarks", "doc", "docs", "examples", "scripts", "test", "tests", "tools")


class Adoption(NamedTuple):
    added: list[str]
    advice: list[str]
    """What remains to be done in lines that are the user's."""


def is_existing_project(directory: Path) -> bool:
    return any((directory / name).is_file() for name in _PACKAGING_FILES)


def adopt_project(directory: Path, name: str | None, origin: str | None, targets: tuple[str, ...] = ()) -> Adoption:
    """Add whichever of the settings, the starter definitions, the tests and the generated package are missing."""
    path = directory / "pyproject.toml"
    original = path.read_bytes() if path.exists() else b""
    metadata = _parse_toml(original, path)
    configured = read_configuration(path) if original else {}
    if configured and not {"source_dir", "output_dir"} <= configured.keys():
        raise SettingsError(f"nothing was written; give [tool.opwright] in {path} a `source_dir` and an `output_dir`")
    if configured and targets and targets != parse_targets(configured.get("targets")):
        raise SettingsError(f"{path} has a [tool.opwright] already; put `targets` there, and leave out --targets")
    layout: dict[str, Any] = configured or _choose_layout(directory, metadata, name)
    if targets:
        layout["targets"] = list(targets)
    settings = _make_settings(directory, layout)
    if configured and name not in (None, settings.namespace):
        raise SettingsError(f"{path} names the package `{settings.namespace}` already; leave out --name")
    content = original if configured else _append_settings(original, layout, path)

    kernels = f"{settings.namespace}_kernels"
    files = _find_missing_files(directory, settings)
    is_generated = read_manifest(settings.output_dir) is not None
    needed = [*files.values(), *[settings.output_dir] * (not configured and not is_generated)]
    if "kernels.py" in files:
        needed.append(files["kernels.py"].parent.with_suffix(".py"))
    check_paths_are_free(needed, [*files.values(), settings.output_dir])
    if "ops.yaml" not in files and not is_generated:
        plan_generation(settings)  # Faults in the user's definitions are reported before anything is written.

    added = [str(file) for file in files.values()]
    write_templates(files, package=settings.namespace, kernels=kernels)
    if content != original:
        write_whole(path, content)
        added.append(f"[tool.opwright] to {path}")
    if not is_generated:
        generate_package(settings)
        added.append(f"{settings.output_dir}, the generated package `{settings.namespace}`")
    packages = [settings.namespace, *[kernels] * ("kernels.py" in files)]
    return Adoption(added, _list_advice(directory, metadata, packages, origin) if added else [])


def _parse_toml(content: bytes, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise OSError(f"nothing was written, because {path} cannot take a table [tool.opwright]: {error}") from None


def _append_settings(original: bytes, layout: dict[str, Any], path: Path) -> bytes:
    lines = ["[tool.opwright]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in layout.items())]
    blank_lines = [""] * (0 if not original else 1 if original.endswith(b"\n") else 2)
    content = original + ("\r\n" if b"\r\n" in original else "\n").join([*blank_lines, *lines, ""]).encode()
    _parse_toml(content, path)
    return content


def _choose_layout(directory: Path, metadata: dict[str, Any], name: str | None) -> dict[str, str]:
    """The ops go inside the project's own package where it has one, so that its build ships them as it is."""
    root = directory / "src" if (directory / "src").is_dir() and any(directory.glob("src/**/*.py")) else directory
    host = _find_package(root, metadata)
    if name is None and host is None:
        name = f"{package_name(directory, None).removesuffix('_ops')}_ops"
    elif name is None or name == host:
        is_taken = any(os.path.lexists(root / f"{host}/ops{suffix}") for suffix in ("", ".py"))
        name = f"{host}.generated_ops" if is_taken else f"{host}.ops"
    parts = name.split(".")
    package_name(directory, parts[0])
    if not all(part.isidentifier() for part in parts):
        raise SettingsError(f"`{name}` cannot name a package; write a name such as `my_project.ops`")
    source_dir = "opdefs"
    # Setuptools refuses to guess the packages of a project that has a second folder beside its own.
    if host and root == directory and _is_built_by_setuptools(metadata) and not (directory / source_dir).exists():
        source_dir = f"{host}/opdefs"
    output_dir = root.joinpath(*parts).relative_to(directory).as_posix()
    return {"source_dir": source_dir, "output_dir": output_dir, "namespace": name}


def _find_package(root: Path, metadata: dict[str, Any]) -> str | None:
    """The package that is named after the project, or else the only one."""
    packages = [file.parent.name for file in root.glob("*/__init__.py") if file.parent.name not in _NOT_SHIPPED]
    project = re.sub(r"[-.]", "_", str(metadata.get("project", {}).get("name", root.resolve().name))).lower()
    candidates = [package for package in packages if package.lower() == project] or packages
    return candidates[0] if len(candidates) == 1 and candidates[0].isidentifier() else None


def _is_built_by_setuptools(metadata: dict[str, Any]) -> bool:
    return str(metadata.get("build-system", {}).get("build-backend", "setuptools")).startswith("setuptools")


def _make_settings(directory: Path, layout: dict[str, Any]) -> Settings:
    def list_folders(key: str) -> tuple[Path, ...]:
        names = layout.get(key, [])
        return tuple(directory / name.strip() for name in (names.split(",") if isinstance(names, str) else names))

    output_dir = directory / layout["output_dir"]
    namespace = layout.get("namespace", output_dir.name)
    source_dir = directory / layout["source_dir"]
    targets = parse_targets(layout.get("targets"))
    return Settings(source_dir, output_dir, namespace, list_folders("api_dirs"), list_folders("template_dirs"), targets)


def _find_missing_files(directory: Path, settings: Settings) -> dict[str, Path]:
    """The file for each template that the project has no counterpart of."""
    files = {}
    if not (settings.source_dir.is_dir() and any(definition_files(settings.source_dir))):
        files["ops.yaml"] = settings.source_dir / "basics.yaml"
        files["kernels.py"] = settings.output_dir.with_name(f"{settings.output_dir.name}_kernels") / "__init__.py"
    tests = directory / ("test" if (directory / "test").is_dir() else "tests")
    if not any(b"op_tests(" in file.read_bytes() for file in tests.glob("**/*.py")):
        is_taken = os.path.lexists(tests / "test_ops.py")
        files["test_ops.py"] = tests / ("test_generated_ops.py" if is_taken else "test_ops.py")
    return files


def _list_advice(directory: Path, metadata: dict[str, Any], packages: list[str], origin: str | None) -> list[str]:
    advice = []
    dependencies = metadata.get("project", {}).get("dependencies", [])
    if not any(re.match(r"(?i)opwright(?![\w.-])", dependency) for dependency in dependencies):
        advice.append(f'Add "opwright @ {origin or "URL"}" to the dependencies.')
        if metadata.get("build-system", {}).get("build-backend") == "hatchling.build":
            advice.append("For that, set `allow-direct-references = true` under [tool.hatch.metadata].")
    is_listed_by_hand = isinstance(metadata.get("tool", {}).get("setuptools", {}).get("packages"), list)
    has_script = any((directory / name).exists() for name in _PACKAGING_FILES[1:])
    if is_listed_by_hand or has_script or "." not in packages[0]:
        advice.append(f"See that the build's list of packages covers {' and '.join(packages)}.")
    return advice

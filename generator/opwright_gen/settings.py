"""Where definitions are read and code is written: flags first, then `[tool.opwright]`, then the defaults."""

from __future__ import annotations

import keyword
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opwright.system.atomic_files import follow_links
from opwright_gen.diagnostics import suggestion
from opwright_gen.resources import STANDARD_DEFINITIONS
from opwright_gen.targets import TARGETS

_KEYS = ("source_dir", "output_dir", "namespace", "api_dirs", "template_dirs", "targets")
_LISTS = ("api_dirs", "template_dirs", "targets")


class SettingsError(Exception):
    """The flags or the project's settings make no sense."""


@dataclass(frozen=True)
class Settings:
    source_dir: Path
    output_dir: Path
    namespace: str
    api_dirs: tuple[Path, ...]
    template_dirs: tuple[Path, ...] = ()
    targets: tuple[str, ...] | None = None
    """`None` keeps those that the package has."""

    @property
    def input_dirs(self) -> tuple[Path, ...]:
        return (self.source_dir, *self.api_dirs, *self.template_dirs)


def resolve_settings(**flags: str | None) -> Settings:
    given = {key: value for key, value in flags.items() if value is not None}
    for key, value in given.items():
        if not value.strip() and key not in _LISTS:  # most likely an unset shell variable
            raise SettingsError(f"--{key} is empty")
    root, configured = _project_settings()
    if "output_dir" in given and os.path.realpath(given["output_dir"]) != os.path.realpath(
        root / configured.get("output_dir", "generated")
    ):
        for key in ("namespace", "targets"):  # These describe the configured package, not this one.
            configured.pop(key, None)

    def paths(key: str) -> tuple[Path, ...]:
        base, value = (Path(), given[key]) if key in given else (root, configured.get(key, []))
        names = value if isinstance(value, list) else value.split(",") if key.endswith("dirs") else [value]
        return tuple(base / os.path.expanduser(name.strip()) for name in names if name.strip())

    source_dir = (*paths("source_dir"), STANDARD_DEFINITIONS)[0]
    output_dir = (*paths("output_dir"), Path("generated"))[0]
    real_output_dir = follow_links(output_dir)
    namespace = given.get("namespace") or configured.get("namespace") or real_output_dir.name
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in namespace.split(".")):
        raise SettingsError(f"`{namespace}` cannot be imported; rename the output directory, or pass --namespace")
    targets = parse_targets(given.get("targets", configured.get("targets")))
    settings = Settings(source_dir, output_dir, namespace, paths("api_dirs"), paths("template_dirs"), targets)
    for directory in (*settings.input_dirs, *[output_dir] * output_dir.exists()):
        if not follow_links(directory).is_dir():
            raise SettingsError(f"{directory} is not a directory")
    return settings


def parse_targets(value: str | list[str] | None) -> tuple[str, ...] | None:
    """The targets in a list or in text with commas, once each and in a fixed order."""
    if value is None:
        return None
    names = [name.strip().lower() for name in (value.split(",") if isinstance(value, str) else value)]
    for name in filter(None, names):
        if name not in TARGETS:
            raise SettingsError(f"unknown target `{name}`; the targets are {' and '.join(TARGETS)}")
    return tuple(name for name in TARGETS if name in names)


def _project_settings() -> tuple[Path, dict[str, Any]]:
    """The folder of the nearest pyproject.toml, relative to the current one, and its `[tool.opwright]`."""
    for depth in range(len(Path.cwd().parents) + 1):
        path = Path(*[".."] * depth, "pyproject.toml")
        if path.is_file():
            break
    else:
        return Path(), {}
    return path.parent, read_configuration(path)


def read_configuration(path: Path) -> dict[str, Any]:
    """The checked `[tool.opwright]` of a pyproject.toml."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")).get("tool", {}).get("opwright", {})
        settings = {key.replace("-", "_"): value for key, value in table.items()}
    except (ValueError, AttributeError) as error:
        raise SettingsError(f"cannot read {path}: {error}") from None
    for key, value in settings.items():
        if key not in _KEYS:
            raise SettingsError(f"{path}: unknown setting `{key}` in [tool.opwright]{suggestion(key, _KEYS)}")
        if not all(isinstance(item, str) for item in (value if key in _LISTS and isinstance(value, list) else [value])):
            raise SettingsError(f"{path}: `{key}` in [tool.opwright] must be text")
    return settings

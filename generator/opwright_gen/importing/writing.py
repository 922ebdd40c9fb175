"""Definitions as YAML, laid out as a person would type them."""

from __future__ import annotations

from typing import Any

import yaml

# PyYAML may have been built without libyaml.
_SafeDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(bytes, lambda dumper, data: _text(dumper, data.decode(errors="replace")))
_Dumper.add_representer(complex, lambda dumper, number: _text(dumper, repr(number)))


def as_yaml(category: str, ops: dict[str, Any], imports: dict[str, str] | None = None) -> str:
    document = {"category": category, **({"imports": imports} if imports else {}), "ops": ops}
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)

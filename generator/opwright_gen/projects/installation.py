"""Where this Opwright was installed from, as installers record it in `direct_url.json` (PEP 610)."""

from __future__ import annotations

import importlib.metadata
import json
from urllib.parse import quote, urlsplit, urlunsplit


def find_origin() -> str | None:
    """A URL from which pip can install this Opwright again, or `None` if its installer recorded none."""
    try:
        record = json.loads(importlib.metadata.distribution("opwright").read_text("direct_url.json") or "")
        url = _strip_credentials(record["url"])
        if repository := record.get("vcs_info"):
            url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
        options = {"sha256": record.get("archive_info", {}).get("hashes", {}).get("sha256")}
        options["subdirectory"] = record.get("subdirectory")
    except (importlib.metadata.PackageNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return None
    fragment = "&".join(f"{key}={value}" for key, value in options.items() if value)
    # Spaces, quotes and braces would mean something in a requirement, in TOML or to the build back end.
    return quote(f"{url}#{fragment}" if fragment else url, safe="%:/@#&=+[]")


def _strip_credentials(url: str) -> str:
    """The project will be committed, and a token may stand as the password, as the user's name or in the query."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    if parts.scheme == "ssh" and parts.username == "git":  # Everyone logs in to a Git host under this name.
        host = f"git@{host}"
    return urlunsplit((parts.scheme, host, parts.path, "", ""))

"""Definitions as they were at a git revision. The repository, its index and its work tree are only read."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from opwright_gen.settings import SettingsError

_SYMBOLIC_LINK = b"120000"


@contextlib.contextmanager
def check_out_definitions(revision: str, source_dir: Path) -> Iterator[tuple[Path, str]]:
    """A temporary copy of what `source_dir` held at a revision, and the name by which git knows that folder.

    `REF:PATH` names another folder, from the top of the repository.
    """
    ref, _, named_path = revision.partition(":")
    try:
        top = Path(os.fsdecode(_run_git(source_dir, "rev-parse", "--show-toplevel").removesuffix(b"\n")))
        tree = _run_git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode().strip()
    except (SettingsError, FileNotFoundError) as error:
        raise SettingsError(
            f"`{revision}` is neither a directory nor a git ref of the repository that holds {source_dir} ({error})"
        ) from None
    path = named_path or source_dir.resolve().relative_to(top.resolve()).as_posix()
    with tempfile.TemporaryDirectory() as folder:
        copy = _copy_definitions(top, tree, Path(folder))
        if not (copy / path).is_dir():
            raise SettingsError(f"{ref} has no definitions in {path}; if they were elsewhere, write `{ref}:PATH`")
        yield copy / path, f"{ref}:{path.rstrip('/')}"


def _copy_definitions(top: Path, tree: str, folder: Path) -> Path:
    """Copy the tree's YAML files and links, from everywhere, since a link may lead out of the definitions' folder."""
    index, copy = folder / "index", folder / "tree"
    _run_git(top, "read-tree", tree, index=index)
    entries = _run_git(top, "ls-files", "--stage", "-z", index=index).split(b"\0")
    wanted = [e for e in entries if e.startswith(_SYMBOLIC_LINK) or e.lower().endswith((b".yaml", b".yml"))]
    names = b"".join(entry.partition(b"\t")[2] + b"\0" for entry in wanted)
    _run_git(top, "checkout-index", f"--prefix={copy}/", "-z", "--stdin", index=index, text=names)
    return copy


def _run_git(folder: Path, *arguments: str, index: Path | None = None, text: bytes = b"") -> bytes:
    # A hook inherits variables that name the repository by paths relative to another folder.
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_INDEX_FILE")}
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    result = subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, input=text, capture_output=True, check=False
    )
    if result.returncode:
        raise SettingsError(f"git: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout

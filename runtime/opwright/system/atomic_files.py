"""Writing a file whole or not at all, so that only its content changes: its permissions and links to it stay."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opwright.core.errors import OpFileError

PARTIAL_SUFFIX = ".opwright-partial"


def follow_links(path: Path) -> Path:
    """The real location of `path`, which need not exist. A loop of symbolic links raises `OSError`."""
    _find_status(path)
    return Path(os.path.realpath(path))


def make_folder(path: Path) -> None:
    follow_links(path).mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def open_replacement(path: Path, like: Path | None = None) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, or of its target, only if the block ends without an error.

    It gets the permissions of `like`, which by default is the file that it replaces.
    """
    existing = _find_status(path)
    if existing and not stat.S_ISREG(existing.st_mode):
        # A pipe or a device has no content to protect, and a rename would put a plain file in its place.
        with path.open("wb") as file:
            yield file
        return
    target, model = follow_links(path), _find_status(like) if like else existing
    partial = target.with_name(f".{target.name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    # Whoever opens a file keeps access to it, so it must be private until it has its real permissions.
    mode = 0o600 if model else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            copy_permissions(like or target, partial)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | memoryview) -> None:
    """Write a file atomically. An error names `path`, and not the temporary file that is written first."""
    try:
        with open_replacement(path) as file:
            file.write(content)
    except OSError as error:
        raise OpFileError(f"cannot write {path}: {error.strerror}") from None


def move_file(source: Path, path: Path) -> None:
    """Rename `source` to `path`, or to its target, which may be on another file system."""
    try:
        source.replace(follow_links(path))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with open_replacement(path) as file:
            copy_content(source, file)
            file.flush()
            os.fsync(file.fileno())
        source.unlink()


def copy_content(source: Path, file: BinaryIO) -> None:
    import shutil  # It loads the compression libraries, which would slow every start.

    with source.open("rb") as original:
        shutil.copyfileobj(original, file)


def copy_permissions(model: Path, path: Path) -> None:
    """Give `path` the mode of `model`, if that exists, and as much of its ownership as this user may."""
    if (wanted := _find_status(model)) is None:
        return
    mode = wanted.st_mode & 0o777
    if sys.platform != "win32":
        for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
        if path.stat().st_gid != wanted.st_gid:
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # Another group gets no more than everyone had.
    if stat.S_IMODE(path.stat().st_mode) != mode:  # Some file systems have one fixed mode, and refuse `chmod`.
        path.chmod(mode)


def _find_status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None

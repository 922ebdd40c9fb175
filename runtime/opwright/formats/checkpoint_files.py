"""A checkpoint's files, and replacing several of them as if in one step.

A save first writes every file under a staged name, the index last. Once the staged index exists the new checkpoint is
the current one, whichever of its files have been renamed into place so far: a reader looks for it, and the next save
finishes the renames. Its name holds a checksum of the index that it replaces, so it is ignored if another program has
saved since.
"""

from __future__ import annotations

import contextlib
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from opwright.core.errors import OpFileError
from opwright.system.atomic_files import (
    PARTIAL_SUFFIX,
    copy_content,
    copy_permissions,
    follow_links,
    make_folder,
    move_file,
    open_replacement,
)
from opwright.system.folder_locks import lock_folder

Prefix = str | bytes | os.PathLike[str]

_STAGED = ".staged"
_DATA_SUFFIX = r"\.data-\d{5,}-of-\d{5,}"


class CheckpointFiles:
    def __init__(self, prefix: Prefix) -> None:
        self.prefix = os.fsdecode(prefix)
        if not self.prefix or "://" in self.prefix:
            raise OpFileError(f"a checkpoint's prefix is a local path, such as 'run/model'; got {self.prefix!r}")
        self.index = Path(f"{self.prefix}.index")
        self.directory = self.index.parent

    def shard(self, number: int, count: int) -> Path:
        return Path(f"{self.prefix}.data-{number:05}-of-{count:05}")

    def exists(self) -> bool:
        return self.index.is_file() or self._staged_index().is_file()

    def current(self) -> tuple[Path, Callable[[int, int], Path]]:
        """Where the index is, and a function like `shard` for where its data is."""
        if not self.exists():
            raise OpFileError(f"there is no checkpoint at {self.prefix!r}: {self._explain_absence()}")
        staged = self._staged_index()
        if not staged.is_file():
            return self.index, self.shard

        def shard(number: int, count: int) -> Path:
            path = self.shard(number, count)
            return _get_staged_path(path) if _get_staged_path(path).is_file() else path

        return staged, shard

    def _explain_absence(self) -> str:
        if found := re.fullmatch(rf"(.*)(\.index|\.meta|{_DATA_SUFFIX})", self.prefix):
            return f"give the prefix that its files share, {found[1]!r}"
        if os.path.isdir(self.prefix):
            inside = sorted([*Path(self.prefix).glob("*.index"), *Path(self.prefix).glob("variables/*.index")])
            if inside:
                return f"that is a folder; give a prefix in it, such as {str(inside[-1].with_suffix(''))!r}"
        return f"{self.index} does not exist"

    def locked(self, for_writing: bool = False) -> contextlib.AbstractContextManager[None]:
        """Keep out other threads and processes that save in this folder."""
        return lock_folder(self.directory, for_writing)

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """The block in which to stage shards and then `commit`. If it fails, the old checkpoint stays."""
        make_folder(self.directory)
        with self.locked(for_writing=True):
            self._finish_commit()
            try:
                yield
            finally:
                if not self._staged_index().exists():
                    self._remove_leftovers()

    @contextlib.contextmanager
    def staging(self, path: Path) -> Iterator[BinaryIO]:
        with open_replacement(_get_staged_path(path), like=self._find_predecessor(path)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def stage_link(self, source: Path, path: Path) -> None:
        try:
            os.link(follow_links(source), _get_staged_path(path))
        except OSError:  # on another device, or one without links
            with self.staging(path) as file:
                copy_content(source, file)
        else:
            copy_permissions(self._find_predecessor(path), _get_staged_path(path))

    def _find_predecessor(self, path: Path) -> Path:
        """The file whose permissions `path` takes. If the number of shards changes, that is an earlier shard."""
        if path.exists():
            return path
        is_shard = re.search(rf"{_DATA_SUFFIX}$", path.name)
        return min(self._find_matching(_DATA_SUFFIX), default=self.index) if is_shard else self.index

    def commit(self, index: bytes, shards: Sequence[Path]) -> None:
        self._check_links(shards)
        staged = self._staged_index()
        with self.staging(staged.with_suffix("")) as file:
            file.write(index)
        try:
            self._finish_commit()
        except OSError:
            if all(_get_staged_path(path).exists() for path in shards):  # nothing of the old checkpoint is lost yet
                staged.unlink()
            raise
        for path in set(self._find_matching(_DATA_SUFFIX)).difference(shards):
            path.unlink()

    def _check_links(self, shards: Sequence[Path]) -> None:
        """Refuse to write through links to only some files of another checkpoint, which would then be unreadable."""
        targets = {follow_links(path) for path in (self.index, *shards)}
        for link in filter(Path.is_symlink, (self.index, *shards)):
            if found := re.fullmatch(rf"(.*)(\.index|{_DATA_SUFFIX})", str(follow_links(link))):
                other = CheckpointFiles(found[1])
                wanted = {other.index, *(other.shard(number, len(shards)) for number in range(len(shards)))}
                if (
                    other.index.exists()
                    and other._find_matching(_DATA_SUFFIX)
                    and set(map(follow_links, wanted)) != targets
                ):
                    raise OpFileError(
                        f"{link} is a link into the checkpoint {other.prefix!r}, of which this save would replace "
                        "only a part; save to that prefix, or remove the link"
                    )

    def remove(self) -> None:
        self._finish_commit()
        for path in [self.index, *self._find_matching(_DATA_SUFFIX)]:
            path.unlink(missing_ok=True)

    def _staged_index(self) -> Path:
        replaced = self.index.read_bytes() if self.index.is_file() else b""
        return _get_staged_path(Path(f"{self.index}.{zlib.crc32(replaced):08x}"))

    def _finish_commit(self) -> None:
        index = self._staged_index()
        if index.is_file():
            for path in self._find_matching(_DATA_SUFFIX + re.escape(_STAGED)):
                move_file(path, path.with_suffix(""))
            move_file(index, self.index)
        self._remove_leftovers()

    def _remove_leftovers(self) -> None:
        staged = rf"({_DATA_SUFFIX}|\.index\.\w{{8}}){re.escape(_STAGED)}"
        for path in self._find_matching(staged) + self._find_matching(
            rf"{staged}\.\w+{re.escape(PARTIAL_SUFFIX)}", "."
        ):
            path.unlink(missing_ok=True)

    def _find_matching(self, suffix: str, start: str = "") -> list[Path]:
        pattern = re.compile(re.escape(start + self.index.name.removesuffix(".index")) + suffix)
        return [self.directory / name for name in os.listdir(self.directory) if pattern.fullmatch(name)]


def _get_staged_path(path: Path) -> Path:
    return path.with_name(path.name + _STAGED)

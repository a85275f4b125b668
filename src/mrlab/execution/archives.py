"""Lists what is in an untrusted folder, zip or tar file. Nothing is ever unpacked onto the disk."""

import contextlib
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

MOST_PACKED = 200 << 20
MOST_UNPACKED = 1 << 30
MOST_MEMBERS = 50_000
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError,
          RuntimeError, ValueError)  # fmt: skip


class Refusal(Exception):
    """What a student sent cannot be graded."""


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    read: Callable[[int], bytes]  # Up to that many bytes.


def matters(path: PurePosixPath) -> bool:
    """False for what editors, macOS and builds leave behind."""
    junk = (".", "__MACOSX", "cmake-build-")
    return not any(part.startswith(junk) or part in ("build", "CMakeFiles") for part in path.parts)


def is_archive(path: PurePosixPath) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def link(path: PurePosixPath) -> Member:
    """A link could lead to the reference solution, so one that would be read refuses the whole."""

    def refuse(_size: int) -> bytes:
        raise Refusal(f"{path} is a link or a special file. Send the file itself.")

    return Member(path, refuse)


def file_member(path: PurePosixPath, file: Path) -> Member:
    def read(size: int) -> bytes:
        with file.open("rb") as stream:
            return stream.read(size)

    return Member(path, read) if stat.S_ISREG(file.lstat().st_mode) else link(path)


@contextlib.contextmanager
def open_package(path: Path) -> Iterator[list[Member]]:
    if path.is_dir():
        yield list(walk(path))
    else:
        with open_archive(
            file_member(PurePosixPath(path.name), path.resolve(strict=True))
        ) as members:
            yield members


@contextlib.contextmanager
def open_archive(archive: Member) -> Iterator[list[Member]]:
    data = archive.read(MOST_PACKED + 1)
    if len(data) > MOST_PACKED:
        raise Refusal(f"The archive is larger than {MOST_PACKED >> 20} MiB.")
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as zipped:
                yield _checked(_zip_entries(zipped))
        else:
            with tarfile.open(fileobj=io.BytesIO(data)) as tarred:
                yield _checked(_tar_entries(tarred))
    except DAMAGE as error:  # It is all in memory, so even an OSError is the archive's fault.
        raise Refusal("It is not a folder, or a whole and unencrypted zip or tar file.") from error


def walk(top: Path) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(top, onerror=fail):  # It follows no links.
        inside = PurePosixPath(Path(folder).relative_to(top))
        subfolders[:] = [name for name in subfolders if matters(PurePosixPath(name))]
        for name in names:
            yield file_member(inside / name, Path(folder, name))


# A name, a size, and how to open it if it is a regular file.
Entry = tuple[str, int, Callable[[], IO[bytes] | None] | None]


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for info in archive.infolist():
        regular = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
        yield info.filename, info.file_size, partial(archive.open, info) if regular else None


def _tar_entries(archive: tarfile.TarFile) -> Iterator[Entry]:
    for info in archive:
        name = f"{info.name}/" if info.isdir() else info.name
        yield name, info.size, partial(archive.extractfile, info) if info.isfile() else None


def _checked(entries: Iterator[Entry]) -> list[Member]:
    def read(opener: Callable[[], IO[bytes] | None], size: int) -> bytes:
        stream = opener()
        return stream.read(size) if stream else b""

    members = []
    unpacked = 0
    for count, (written, size, opener) in enumerate(entries, 1):
        name = written.replace("\\", "/")  # As some Windows programs write it.
        path = PurePosixPath(name)
        unpacked += size
        if path.is_absolute() or ".." in path.parts:
            raise Refusal(f"The archive's member {written} would land outside its folder.")
        if len(os.fsencode(name)) > 1000 or any(
            len(os.fsencode(part)) > 255 for part in path.parts
        ):
            raise Refusal("The archive has a member whose name is too long.")
        if unpacked > MOST_UNPACKED or count > MOST_MEMBERS:
            raise Refusal(
                f"The archive holds more than {MOST_UNPACKED >> 30} GiB, or {MOST_MEMBERS} files."
            )
        if not name.endswith("/"):
            members.append(Member(path, partial(read, opener)) if opener else link(path))
    return members

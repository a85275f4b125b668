"""Reads a submission: the contents of src/mr, as a folder, a checkout, or an archive of either."""

import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from mrlab.causes import GraderError

SOURCE_SUFFIXES = {".cc", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".def"}
MOST_BYTES = 8 << 20

Member = tuple[PurePosixPath, Callable[[], bytes]]


@dataclass(frozen=True)
class Submission:
    """Source files in memory, so that what is graded cannot change under the grader."""

    name: str  # What messages call its folder.
    files: Mapping[str, bytes]

    @property
    def sources(self) -> list[str]:
        return sorted(name for name in self.files if name.endswith(".cc"))

    def first_stub(self) -> str | None:
        """Returns the remaining stub with the lowest checkpoint, and where it stands."""
        stubs = [
            (int(match[2]), f"{match[1].decode(errors='replace')} ({self.name}/{name}:{number})")
            for name in self.sources
            for number, line in enumerate(self.files[name].splitlines(), 1)
            if (match := re.search(rb'todo\("(checkpoint (\d{1,3}): [^"]*)"', line.split(b"//")[0]))
        ]
        return min(stubs, key=lambda stub: stub[0])[1] if stubs else None


def load(path: Path) -> Submission:
    try:
        if path.is_dir():
            folder = path / "src" / "mr" if (path / "src" / "mr").is_dir() else path
            return _collect(os.path.relpath(folder), list(_folder_members(folder)))
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return _collect(path.name, _own_folder(list(_zip_members(zipped))))
        with tarfile.open(path) as tarred:
            return _collect(path.name, _own_folder(list(_tar_members(tarred))))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, RuntimeError) as error:
        raise GraderError(f"{path} is not a folder, or a readable zip or tar file") from error
    except OSError as error:
        raise GraderError(f"cannot read {error.filename or path}: {error.strerror}") from error


def _is_source(path: PurePosixPath) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)  # Covers ".." too.
    tests = path.name.endswith("_test.cc")
    return path.suffix in SOURCE_SUFFIXES and not (hidden or tests or path.is_absolute())


def _folder_members(folder: Path) -> Iterator[Member]:
    def read(file: Path) -> bytes:
        with file.open("rb") as stream:
            return stream.read(MOST_BYTES + 1)

    for file in folder.rglob("*"):
        if file.is_file():
            yield PurePosixPath(file.relative_to(folder)), partial(read, file)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    def read(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as stream:
            return stream.read(MOST_BYTES + 1)

    for member in archive.infolist():
        if not member.is_dir():
            yield PurePosixPath(member.filename.replace("\\", "/")), partial(read, member)


def _tar_members(archive: tarfile.TarFile) -> Iterator[Member]:
    def read(member: tarfile.TarInfo) -> bytes:
        stream = archive.extractfile(member)
        return stream.read(MOST_BYTES + 1) if stream else b""

    for member in archive:
        if member.isfile():
            yield PurePosixPath(member.name), partial(read, member)


def _own_folder(members: list[Member]) -> list[Member]:
    """Keeps what is in an archive's topmost src/mr or, if it has none, its topmost sources."""
    sources = [path for path, _ in members if _is_source(path)]
    checkouts = [up for path in sources for up in path.parents if up.parts[-2:] == ("src", "mr")]
    folders = checkouts or [path.parent for path in sources]
    top = min(folders, key=lambda folder: len(folder.parts), default=PurePosixPath())
    return [(path.relative_to(top), read) for path, read in members if path.is_relative_to(top)]


def _collect(name: str, members: list[Member]) -> Submission:
    files = {}
    size = 0
    for path, read in members:
        if _is_source(path):
            files[str(path)] = read()
            size += len(files[str(path)])
            if size > MOST_BYTES:
                raise GraderError(f"{name} has more than {MOST_BYTES >> 20} MiB of source")
    return Submission(name, files)

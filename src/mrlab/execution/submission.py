"""A submission: the contents of src/mr, found in a folder, a checkout, or an archive of either."""

import os
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.text import printable
from mrlab.execution import archives, extras
from mrlab.execution.archives import Member, Refusal

# Which files count, for `make`, the grader and `submit` alike. See also counts, below.
SOURCE_SUFFIXES = (".cc", ".cpp", ".cxx")
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".def")
MOST_BYTES = 8 << 20
MOST_FILES = 200
INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<](?:mr/)?([\w.]+)[">]', re.MULTILINE)
REFUSAL_NOTE = "refused-by-mrlab.txt"  # All that the packed form of a refused submission holds.


@dataclass(frozen=True)
class Submission:
    """Source files in memory, so that what is graded cannot change under the grader."""

    name: str  # What messages call its folder.
    files: Mapping[str, bytes]
    refusal: str = ""  # Why it was not read, if it was not. That is the student's fault.
    origin: Path | None = field(default=None, compare=False)  # Its folder or archive, if known.
    # These two are packed with the files, but are in no program and not in the digest.
    tests: Mapping[str, bytes] = field(default_factory=dict, compare=False)
    notes: Mapping[str, bytes] = field(default_factory=dict, compare=False)

    @property
    def sources(self) -> list[str]:
        return sorted(name for name in self.files if name.endswith(SOURCE_SUFFIXES))

    @property
    def digest(self) -> str:
        """The same however the files were packed."""
        return digest([self.refusal, *(digest(item) for item in sorted(self.files.items()))])

    def first_stub(self) -> str | None:
        """Returns the remaining stub with the lowest checkpoint, and where it stands."""
        stubs = [
            (int(match[2]), f"{match[1].decode(errors='replace')} ({self.name}/{name}:{number})")
            for name in self.sources
            for number, line in enumerate(self.files[name].splitlines(), 1)
            if (match := re.search(rb'todo\("(checkpoint (\d{1,3}): [^"]*)"', line.split(b"//")[0]))
        ]
        return min(stubs, key=lambda stub: stub[0])[1] if stubs else None

    def with_headers_from(self, skeleton: "Submission") -> "Submission":
        """Adds each header that is included but was not sent, as unchanged ones often are not."""
        files = dict(self.files)
        sent = {PurePosixPath(name).name for name in files}
        waiting = list(files.values())
        while waiting:
            for match in INCLUDE.finditer(waiting.pop()):
                name = match[1].decode()
                if name in skeleton.files and name not in sent and name.endswith(HEADER_SUFFIXES):
                    sent.add(name)
                    files[name] = skeleton.files[name]
                    waiting.append(files[name])
        return replace(self, files=files)

    def pack(self, file: Path) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            if self.refusal:
                archive.writestr(REFUSAL_NOTE, self.refusal)
            for name, contents in sorted({**self.files, **self.tests, **self.notes}.items()):
                archive.writestr(f"src/mr/{name}", contents)

    def unpack(self, folder: Path) -> None:
        for name, contents in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)


def load(path: Path) -> Submission:
    """Raises only if we cannot read the path. What is wrong with its contents is a refusal."""
    name = os.path.relpath(path) if path.is_dir() else path.name
    try:
        with archives.open_package(path) as members:
            found = gather(name, members, is_folder=path.is_dir())
        return replace(found, origin=Path(found.name if path.is_dir() else path).resolve())
    except Refusal as refusal:
        return Submission(name, {}, printable(str(refusal)))
    except OSError as error:
        raise GraderError(f"cannot read {error.filename or path}: {error.strerror}") from error


def gather(name: str, members: list[Member], is_folder: bool = False) -> Submission:
    """Finds the student's folder among the members, and reads its sources."""
    if [str(member.path) for member in members] == [REFUSAL_NOTE]:
        raise Refusal(members[0].read(4096).decode(errors="replace"))
    members = [member for member in members if archives.matters(member.path)]
    sources = [member for member in members if counts(member.path)]
    packed = [member for member in members if archives.is_archive(member.path)]
    if not sources and len(packed) == 1 and is_folder:  # A zip in a folder, as Moodle gives it.
        with archives.open_archive(packed[0]) as inner:
            return gather(name, inner)

    top = _own_folder([member.path for member in sources])
    files: dict[str, bytes] = {}
    room = MOST_BYTES
    for member in sources:
        if member.path.is_relative_to(top):
            if not member.path.as_posix().isprintable() or "\\" in str(member.path):
                raise Refusal(f"The name {member.path} has a backslash, or is not printable UTF-8.")
            contents = files[str(member.path.relative_to(top))] = member.read(room + 1)
            room -= len(contents)
            if room < 0 or len(files) > MOST_FILES:
                raise Refusal(
                    f"It has more than {MOST_BYTES >> 20} MiB, or {MOST_FILES} files, of source."
                )
    for file in files:
        if any(str(folder) in files for folder in PurePosixPath(file).parents):
            raise Refusal(f"{file} is inside something that is also a file.")
    tests = {
        file: files.pop(file)
        for file in list(files)
        if file.endswith(SOURCE_SUFFIXES) and extras.is_test(file, files[file])
    }
    counted = {member.path for member in sources}
    others = [m for m in members if m.path.is_relative_to(top) and m.path not in counted]
    tests |= extras.read((m for m in others if m.path.suffix in SOURCE_SUFFIXES), top)
    notes = extras.read((m for m in others if extras.is_note(m.path)), top)
    name = os.path.normpath(f"{name}/{top}") if is_folder else name
    return Submission(name, files, tests=tests, notes=notes)


def counts(path: PurePosixPath) -> bool:
    """A student's own unit tests are no part of the programs."""
    is_source = path.suffix in SOURCE_SUFFIXES and not path.stem.endswith("_test")
    return is_source or path.suffix in HEADER_SUFFIXES


def _own_folder(sources: list[PurePosixPath]) -> PurePosixPath:
    """The topmost src/mr; or else the topmost mr, or folder with a source file."""
    named = {up for path in sources for up in path.parents if up.name == "mr"}
    compiled = [path for path in sources if path.suffix in SOURCE_SUFFIXES]
    # An editor's stray main.cpp, above the real files, does not show where they are.
    telling = [path for path in compiled if path.suffix == ".cc" or path.stem == "worker"]
    plain = {path.parent for path in telling or compiled}
    if PurePosixPath() in plain and not any(up.parent.name == "src" for up in named):
        return PurePosixPath()
    folders = {up for up in named if up.parent.name == "src"} or named or plain
    depth = min((len(folder.parts) for folder in folders), default=0)
    top, *rivals = sorted(f for f in folders if len(f.parts) == depth) or [PurePosixPath()]
    if rivals:
        raise Refusal(f"It has more than one solution: {top} and {rivals[0]}. Keep one.")
    return top

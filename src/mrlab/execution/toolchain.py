"""The compiler, flags and libraries for a submission. main/submission.cmake writes them down."""

import os
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.digests import digest

Word = str | Path  # In a command, a Path is a file of ours that the tool may read.


@dataclass(frozen=True)
class Toolchain:
    """How to compile in one flavour: plain, asan or tsan."""

    compiler: list[str]
    precompiled: Path | None  # kit/rpc.h, for exactly those flags.
    folders: list[Path]  # Where the libraries and their headers are.

    @staticmethod
    def read(build: Path, flavour: str) -> "Toolchain":
        text = (build / "grader" / f"{flavour}.toolchain").read_text()
        lines = (line.partition("=") for line in text.splitlines())
        lists = {key: [item for item in value.split(";") if item] for key, _, value in lines}
        folders = {*lists["folders"], *(str(Path(file).parent) for file in lists["libraries"])}
        return Toolchain(
            lists["compiler"],
            build / lists["precompiled"][0] if lists["precompiled"] else None,
            sorted(Path(folder) for folder in folders if Path(folder).is_dir()),
        )


@dataclass(frozen=True)
class LinkCommand:
    """How to link one program. The submission's objects go between the two parts."""

    linker: str
    arguments: list[Word]
    key: str  # Changes whenever an object or a library in `arguments` does.

    @staticmethod
    def read(build: Path, target: str) -> "LinkCommand":
        file = build / "grader" / f"{target}.command"
        linker, *words = file.read_text().splitlines()
        # The kit's own objects and libraries have paths from the build folder.
        arguments: list[Word] = [
            build / word if word.endswith((".o", ".a")) and not word.startswith("-") else word
            for word in words
        ]
        return LinkCommand(linker, arguments, digest([linker, *words, stamp(file)]))


def stamp(file: Path) -> str:
    """A text that changes when the file does."""
    try:
        facts = file.stat()
    except OSError:
        return "missing"
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ino}"


def toolchain_environment() -> dict[str, str]:
    """All that a compiler, or a program that it built, is told of our environment."""
    names = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "MR_TRACE")
    return {name: os.environ[name] for name in names if name in os.environ}

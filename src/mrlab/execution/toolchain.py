"""The compiler, flags and libraries that CMake found, which a submission is built with too."""

import os
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.digests import digest
from mrlab.base.paths import BUILD, KIT, ROOT


@dataclass(frozen=True)
class Toolchain:
    """How to compile and link in one flavour, as CMake found it."""

    compiler: list[str]
    mains: dict[str, str]
    libraries: list[str]
    link_flags: list[str]
    compile_key: str  # Changes with the flags and the kit's headers.
    folders: list[Path]  # Where the libraries and their headers are.

    @staticmethod
    def read(flavour: str) -> "Toolchain":
        text = (BUILD / "grader" / f"{flavour}.toolchain").read_text()
        lines = (line.partition("=") for line in text.splitlines())
        lists = {key: [item for item in value.split(";") if item] for key, _, value in lines}
        includes = [
            path
            for path in lists["includes"]
            if path not in [*lists["system_includes"], str(ROOT / "src")]
        ]
        compiler = [
            *lists["compiler"],
            *(f"-D{name}" for name in lists["defines"]),
            *(f"-I{path}" for path in (".", "mr", *dict.fromkeys(includes))),
        ]
        headers = sorted(KIT.rglob("*.h"))
        shared_folders = {str(Path(path).parent) for path in lists["shared"] if ".so" in path}
        flagged = [flag[2:] for flag in compiler if flag.startswith("-I/")]
        folders = {*flagged, *lists["system_includes"], *shared_folders, *lists["app_libraries"]}
        return Toolchain(
            compiler,
            {name: lists[name][0] for name in ("mrcoordinator", "mrworker")},
            [*lists["libraries"], *lists["shared"]],
            [
                *lists["link_flags"],
                *(f"-L{path}" for path in sorted(shared_folders)),
                *(f"-Wl,-rpath,{path}" for path in sorted(shared_folders)),
            ],
            digest([*compiler, *(header.read_bytes() for header in headers)]),
            sorted(Path(folder) for folder in folders if Path(folder).is_dir()),
        )


def toolchain_environment() -> dict[str, str]:
    """All that a compiler, or a program that it built, is told of our environment."""
    names = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "MR_TRACE")
    return {name: os.environ[name] for name in names if name in os.environ}

"""src/kit as it was handed out. The instructor builds against that, whatever a student changes."""

import io
import shutil
import subprocess
import zipfile
from pathlib import Path

KIT = "src/kit"
RECORD = ".ci/kit.zip"  # A handout has its own copy, since students commit their changes too.


def record(handout: Path) -> None:
    with zipfile.ZipFile(handout / RECORD, "w") as archive:
        for name, contents in sorted(_present(handout).items()):
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)


def changes(root: Path) -> list[str]:
    """The files that were changed, added or removed. None, if there is nothing to compare with."""
    given, present = _given(root), _present(root)
    names = given.keys() | present.keys() if given else set()
    return sorted(name for name in names if given.get(name) != present.get(name))


def copy_lab(root: Path, copy: Path) -> None:
    """Makes a copy of the lab that has the kit as it was handed out, and nothing built."""
    copy.mkdir()
    for name in (".ci", "main", "mrapps", "src"):
        shutil.copytree(root / name, copy / name, symlinks=True)
    for name in ("CMakeLists.txt", "Makefile"):
        shutil.copy(root / name, copy)
    shutil.rmtree(copy / KIT)
    for name, contents in _given(root).items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(contents)
    record(copy)


def _is_source(name: str) -> bool:
    return name.endswith((".cc", ".cpp", ".h", ".hpp", "CMakeLists.txt"))


def _present(root: Path) -> dict[str, bytes]:
    files = (file for file in (root / KIT).rglob("*") if file.is_file() and _is_source(file.name))
    return {str(file.relative_to(root)): file.read_bytes() for file in files}


def _given(root: Path) -> dict[str, bytes]:
    """From the handout's record. In a clone of the whole kit, from the last commit."""
    packed = b""
    if (root / RECORD).exists():
        packed = (root / RECORD).read_bytes()
    elif shutil.which("git"):
        command = ["git", "archive", "--format=zip", "HEAD", KIT]
        packed = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout
    if not zipfile.is_zipfile(io.BytesIO(packed)):
        return {}
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if _is_source(name)}

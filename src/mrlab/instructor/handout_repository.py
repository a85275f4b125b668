"""Updates the git repository of an earlier handout, by one commit that never touches src/mr.

Each handout lists its files in LIST. So we can tell what has changed in the kit since then from
what the instructor has added or edited in the repository. Their changes are never overwritten.
"""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import read_text, some
from mrlab.base.version import kit_version

LIST = ".ci/handout-files"
STUDENTS_OWN = "src/mr/"
CODE = ("src/", "main/", "mrapps/")

Hashes = dict[str, str]  # For each file, the name that git gives to its contents.


@dataclass
class Update:
    files: list[str]  # To be written or deleted.
    notes: list[str]


def list_files(handout: Path) -> None:
    lines = (f"{hashed} {name}\n" for name, hashed in _hashes(handout).items())
    (handout / LIST).write_text("".join(lines), encoding="utf-8")


class Repository:
    def __init__(self, folder: Path) -> None:
        """Raises unless we can commit here, so that this is known before the slow trial."""
        self._folder = folder
        self._is_empty = not self._git("rev-list", "--all", "--max-count=1")
        if (folder / "solutions").exists():
            raise GraderError(f"{folder} has solutions/, so it is no repository for students")
        if not self._is_empty and not (folder / "test-mr.sh").exists():
            raise GraderError(f"{folder} is neither empty nor a handout: it has no test-mr.sh")
        if changed := self._git("status", "--porcelain", "--untracked-files=no").splitlines():
            names = some(line[3:] for line in changed)
            raise GraderError(f"{folder} has changes that are not committed: {names}")
        self._git("var", "GIT_AUTHOR_IDENT")

    def plan(self, handout: Path) -> Update:
        """Changes nothing. Raises if both the kit and the instructor have changed one file."""
        new, old = _hashes(handout), {} if self._is_empty else self._as_handed_out(handout)
        update, conflicts, skeleton = Update([], []), [], []
        for name in sorted(new.keys() | old.keys()):
            before, present, after = old.get(name), _hash(self._folder / name), new.get(name)
            if present == after or (before == after and not self._is_empty):
                continue
            if name.startswith(STUDENTS_OWN) and not self._is_empty:
                skeleton.append(name)
            elif present == before or name == LIST:
                update.files.append(name)
            else:
                conflicts.append(name)
        if conflicts:
            raise GraderError(
                f"both the kit and {self._folder} have changed {some(conflicts, 10)}. Nothing was"
                " written. Make your change in the kit, undo it in that repository, and commit."
            )
        if self._is_empty:  # The files may be here already, waiting for their first commit.
            update.files = sorted(new)
        if skeleton:
            update.notes.append(
                f"The skeleton has changes in {some(skeleton)}. They are left out, since students"
                " have edited their src/mr. If they need the change, tell them what to do."
            )
        if update.files == [LIST]:
            update.files = []
        return update

    def commit(self, handout: Path, update: Update) -> str:
        for name in update.files:
            (self._folder / name).unlink(missing_ok=True)
            if (handout / name).exists():
                (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(handout / name, self._folder / name)
        self._git("update-index", "--add", "--remove", "--", *update.files)
        subject = f"{'Hand out' if self._is_empty else 'Update'} the lab"
        body = "" if self._is_empty else " Nothing in src/mr is changed."
        self._git("commit", "--quiet", "-m", subject, "-m", f"This is mrlab {kit_version()}.{body}")
        return self._git("rev-parse", "--short", "HEAD").strip()

    def _as_handed_out(self, handout: Path) -> Hashes:
        if (self._folder / LIST).exists():
            lines = (line.partition(" ") for line in read_text(self._folder / LIST).splitlines())
            return {name: hashed for hashed, _, name in lines}
        # Version 0.1 wrote no list. The commit that brought the lab in stands for it.
        added = self._git("log", "--diff-filter=A", "--format=%H", "--", "test-mr.sh").split()
        if not added:
            raise GraderError(
                f"{self._folder} has a handout that is not committed: commit it first"
            )
        entries = self._git("ls-tree", "-r", "-z", added[-1]).split("\0")[:-1]
        found = {entry.partition("\t")[2]: entry.split()[2] for entry in entries}
        # It may have the instructor's own files too, which must not count as ours to delete.
        return {n: h for n, h in found.items() if n.startswith(CODE) or (handout / n).exists()}

    def _git(self, *arguments: str) -> str:
        command = ["git", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, check=False)
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip()
            raise GraderError(f"in {self._folder}, git {arguments[0]} says: {said}")
        return done.stdout.decode(errors="surrogateescape")


def _hashes(folder: Path) -> Hashes:
    found = {str(file.relative_to(folder)): _hash(file) for file in sorted(folder.rglob("*"))}
    return {name: hashed for name, hashed in found.items() if hashed}


def _hash(file: Path) -> str | None:
    if not file.is_file():
        return None
    contents = file.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(contents) + contents).hexdigest()
